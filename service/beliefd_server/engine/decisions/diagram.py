"""An influence diagram as the solver sees it: a compiled model, its decisions and its utilities."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from math import prod

import numpy as np

from beliefd_server.engine.factors.graph import family_of
from beliefd_server.engine.factors.tables import join_tables
from beliefd_server.engine.model.compiled import Model
from beliefd_server.network import Decision, Utility

Arcs = Sequence[Sequence[int]]
"""For each variable, its parents or its children."""


class Diagram:
    """In `parents` and `children` an arc is a probability's, so decisions are roots."""

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, model.network
        kinds = list(enumerate(each.distribution for each in model.network.variables))
        self.decisions = [at for at, kind in kinds if isinstance(kind, Decision)]
        self.utilities = {at: kind.values for at, kind in kinds if isinstance(kind, Utility)}
        self.worths = join_tables(list(self.utilities.values()))
        """The utilities' tables, end to end."""
        self.forbids = bool(np.isinf(self.worths).any())
        self.finest_worth = float(np.abs(self.worths).min(where=self.worths != 0, initial=1.0))

        self.lengths: list[int] = model.graph.cardinality.tolist()
        self.parents = [
            [] if is_cut else family_of(model.graph, variable)[:-1]
            for variable, is_cut in enumerate(model.graph.cut.tolist())
        ]
        self.children: list[list[int]] = [[] for _ in self.parents]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                self.children[parent].append(child)

    @cached_property
    def depths(self) -> dict[int, int]:
        """Each variable's position in an order that has parents first."""
        order = TopologicalSorter(dict(enumerate(self.parents))).static_order()
        return {variable: depth for depth, variable in enumerate(order)}

    def entries(self, variables: Iterable[int]) -> int:
        """Of a table over these."""
        return prod(self.lengths[variable] for variable in variables)

    def name(self, variable: int) -> str:
        return self.network.variables[variable].name


def spread(marks: dict[int, int], mark: int, starts: Iterable[int], arcs: Arcs) -> None:
    """Give `mark` to these variables and all that the arcs lead to, unless they have one."""
    pending = list(starts)
    while pending:
        if (variable := pending.pop()) not in marks:
            marks[variable] = mark
            pending += arcs[variable]
