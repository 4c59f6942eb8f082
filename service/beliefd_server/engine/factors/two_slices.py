"""A dynamic network as a two-slice graph: one step, and the interface of the step before."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph, factor_graph, family_of, table_of
from beliefd_server.engine.factors.lowering import Factors, Interface, lower
from beliefd_server.engine.factors.tables import Tables
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Network, Table
from beliefd_server.network.tables import full_table


def lower_two_slices(network: Network, largest_noisy_table: float) -> Factors:
    """The network's variables keep their indices. Helpers follow, and then the previous states."""
    variables = enumerate(network.variables)
    transitions = {index: each.transition for index, each in variables if each.transition}
    # A transition is a full table anyway, and the first step must fit its shape.
    expanded = [
        replace(network.variables[index], distribution=Table(full_table(network, index)))
        for index in transitions
        if not isinstance(network.variables[index].distribution, Table)
    ]
    step = lower(network.replacing(expanded) if expanded else network, largest_noisy_table)
    cardinality, count = step.graph.cardinality, len(step.graph.cardinality)
    names = {name for each in transitions.values() for name in each.previous}
    carried = np.array(sorted(map(network.index.__getitem__, names)), np.int64)
    interface = Interface(carried, count + np.arange(len(carried)), cardinality[carried])

    earlier = dict(zip(carried.tolist(), interface.previous.tolist(), strict=True))
    parents = [family_of(step.graph, index)[:-1] for index in range(count)] + [[]] * len(carried)
    for index, transition in transitions.items():
        parents[index][:0] = [earlier[network.index[name]] for name in transition.previous]
    graph = factor_graph([*cardinality.tolist(), *interface.lengths.tolist()], parents)
    graph.cut[interface.previous] = True

    first = {index: table_of(step.graph, index, step.tables.values) for index in range(count)}
    later = first | {index: each.probabilities for index, each in transitions.items()}
    ones = np.ones(graph.table_start[-1])
    tables = Tables(overwritten(graph, ones, later), overwritten(graph, ones, first))
    return Factors(graph, tables, step.helpers, interface)


def overwritten(graph: FactorGraph, flat: Floats, tables: Mapping[int, Floats]) -> Floats:
    """A copy with these variables' tables. One that lacks leading axes is repeated along them."""
    flat = flat.copy()
    for index, table in tables.items():
        table_of(graph, index, flat).reshape(-1, table.size)[:] = table.ravel()
    return flat
