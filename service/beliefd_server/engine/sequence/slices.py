"""One step of a dynamic network and the interface of the step before, as a factor graph."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from beliefd_server.engine.factors.graph import factor_graph, logarithms
from beliefd_server.engine.factors.lowering import lower
from beliefd_server.engine.sequence.sweep import AT_START, IN_LOGS
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network, NoisyMax, Table
from beliefd_server.network.tables import full_table


class TwoSlices:
    """The network's variables keep their indices. Helpers follow, and then `previous`.

    A sequence's first step has the same graph, with tables that ignore the previous states.
    """

    def __init__(self, network: Network, largest_noisy_table: float) -> None:
        self.network = network
        within = lower(_without_chains_in_transitions(network), largest_noisy_table)
        cardinality, count = within.graph.cardinality, len(within.graph.cardinality)
        transitions = {
            index: variable.transition
            for index, variable in enumerate(network.variables)
            if variable.transition
        }
        carried = {network.index[name] for each in transitions.values() for name in each.previous}
        self.interface: Integers = np.array(sorted(carried), np.int64)
        self.previous: Integers = count + np.arange(len(carried))
        """What stands for each variable of the interface in the step before."""
        self.lengths: Integers = cardinality[self.interface]

        earlier = dict(zip(self.interface.tolist(), self.previous.tolist(), strict=True))
        families = np.split(within.graph.families, within.graph.family_start[1:-1])
        self.parents: list[list[int]] = [family[:-1].tolist() for family in families]
        for index, transition in transitions.items():
            self.parents[index][:0] = [earlier[network.index[each]] for each in transition.previous]
        self.parents += [[] for _ in carried]
        self.graph = factor_graph([*cardinality.tolist(), *self.lengths.tolist()], self.parents)
        self.graph.cut[self.previous] = True

        first = np.split(within.tables, within.graph.table_start[1:-1])
        later = [
            transitions[index].probabilities if index in transitions else table
            for index, table in enumerate(first)
        ]
        self._fill(np.ones((4, self.graph.table_start[-1])), dict(enumerate(first)), later)

    def with_tables(self, first: Mapping[int, Floats], later: Sequence[Floats]) -> Self:
        """Other numbers for the variables in `first`; `later` has theirs in the same order."""
        derived = copy.copy(self)
        derived._fill(self.tables.copy(), first, later)
        return derived

    def intervened(self, states: Mapping[int, int]) -> Self:
        """These variables are in these states at every step, whatever their parents."""
        masses = {
            index: (np.arange(self.graph.cardinality[index]) == state).astype(float)
            for index, state in states.items()
        }
        return self.with_tables(masses, list(masses.values())) if states else self

    def no_roles(self) -> Integers:
        return np.zeros(len(self.graph.cardinality), np.int64)

    def table_of(self, index: int, tables: Floats) -> Floats:
        """One variable's part of an array that is laid out like the tables."""
        return tables[self.graph.table_start[index] : self.graph.table_start[index + 1]]

    def _fill(self, tables: Floats, first: Mapping[int, Floats], later: Sequence[Floats]) -> None:
        """A table that lacks leading axes is repeated along them."""
        for line, given in ((AT_START, first.values()), (0, later)):
            for index, table in zip(first, given, strict=True):
                self.table_of(index, tables[line]).reshape(-1, table.size)[:] = table.ravel()
            tables[line + IN_LOGS] = logarithms(tables[line])
        logs = tables[IN_LOGS::AT_START]
        possible = logs.min(axis=0, where=logs > -np.inf, initial=0)
        self.tables = tables
        self.log_floors: Floats = np.minimum.reduceat(possible, self.graph.table_start[:-1])
        """ln of each table's smallest entry above zero."""


def _without_chains_in_transitions(network: Network) -> Network:
    """A transition is a full table anyway, and the first step must fit its shape."""
    expanded = [
        replace(variable, distribution=Table(full_table(network, index)))
        for index, variable in enumerate(network.variables)
        if variable.transition and isinstance(variable.distribution, NoisyMax)
    ]
    return network.replacing(expanded) if expanded else network
