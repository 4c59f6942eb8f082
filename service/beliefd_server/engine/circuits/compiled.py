"""A circuit together with its values before any evidence, for one set of tables."""

from dataclasses import dataclass

import numpy as np

from beliefd_server.engine.circuits.circuit import Circuit, arena_entries, evaluate
from beliefd_server.engine.circuits.listing import list_rows, number_entries
from beliefd_server.engine.dense.passes import backward, forward
from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.factors.tables import Tables, logarithms
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    COUNTED,
    MAXIMISED,
    NOTHING_KEPT,
    SOFT,
    TARGET,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost

# Past these sizes a plan made for the query wins anyway.
_MOST_ENTRIES = 8_000_000
_MOST_ROWS = 1_000_000
_MOST_ROWS_PER_VARIABLE = 50  # planning costs more than this, however many variables there are


@dataclass(frozen=True)
class CompiledCircuit:
    arrays: Circuit
    sums: Floats
    log_maxima: Floats
    entries: int
    """The size of a query's arena."""
    cost: Cost
    """Of a query that visits every row in both passes."""

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.arrays, self.sums, self.log_maxima))


def compile_circuit(graph: FactorGraph, tables: Tables, order: Integers) -> CompiledCircuit | None:
    """None for a dynamic network, or if the circuit would be too large to pay."""
    if tables.at_start is not None:
        return None
    count, states = len(graph.cardinality), int(graph.state_start[-1])
    everything = np.full(count, TARGET | COUNTED | MAXIMISED)
    plan = build_plan(
        prune_and_slice(graph, np.full(count, SOFT), everything, NOTHING_KEPT, 0), order, False
    )
    if plan.entries > max(_MOST_ENTRIES, 3 * _MOST_ROWS_PER_VARIABLE * count) or not count:
        return None

    # Maxima of logarithms cannot underflow, so only what is truly zero gets dropped.
    arena, stop = np.empty(plan.entries), np.zeros(1, np.int32)
    forward(plan, arena, logarithms(tables.values), np.zeros(states), True, False, stop)
    backward(plan, arena, True, 1.0, stop)
    values = np.ones(plan.entries)
    owners = np.repeat(np.arange(count), graph.cardinality)
    nodes = number_entries(plan, arena, owners, tables.values, values, stop)
    most = max(_MOST_ROWS, _MOST_ROWS_PER_VARIABLE * count)
    circuit = list_rows(plan, arena, nodes, most, stop)
    if len(circuit.rows) == most:
        return None

    circuit = Circuit(nodes, circuit.groups.copy(), circuit.rows.copy())
    sums = values[: nodes["end"].max()].copy()
    log_maxima = logarithms(sums)
    evaluate(circuit, sums, False)
    evaluate(circuit, log_maxima, True)
    entries = arena_entries(circuit, sums)
    return CompiledCircuit(
        circuit, sums, log_maxima, entries, Cost(2.0 * len(circuit.rows), 8.0 * entries)
    )
