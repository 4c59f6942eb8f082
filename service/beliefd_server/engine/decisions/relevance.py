"""The tables and observations that are requisite for a utility's expectation, at each stage."""

from collections.abc import Sequence
from typing import NamedTuple

from beliefd_server.engine.decisions.diagram import Diagram, spread
from beliefd_server.engine.decisions.sequencing import Informed
from beliefd_server.engine.planning.problem import FREE

OUTSET = -1
"""The stage before the first open decision, at which only the evidence is known."""


class Requisites(NamedTuple):
    tables: list[int]
    """The variables whose tables are needed."""
    hidden: set[int]
    """Those of them that are summed out."""
    known: set[int]
    """The observations and open decisions on which the expectation depends."""


class Relevance:
    """Stages are numbered as the open decisions are, first to last."""

    def __init__(
        self, diagram: Diagram, order: Sequence[int], informed: Informed, observed: Sequence[int]
    ) -> None:
        self._diagram, self._observed = diagram, observed
        self.open: list[int] = []
        self.known_from: dict[int, int] = {}
        """The stage at which each variable becomes known, in that order."""
        for decision in order:
            for variable in informed[decision]:
                self.known_from.setdefault(variable, len(self.open))
            if observed[decision] < 0:
                self.known_from[decision] = OUTSET  # it is never summed out
                self.open.append(decision)

        # A variable below which nothing is known is barren: its table sums to one.
        self._fertile_from: dict[int, int] = {}
        findings = (at for at, state in enumerate(observed) if state != FREE)
        spread(self._fertile_from, OUTSET, findings, diagram.parents)
        for variable, stage in self.known_from.items():
            spread(self._fertile_from, stage, [variable], diagram.parents)

        self.last_cause: dict[int, int] = {}
        """For each consequence of an open decision, the stage of the last such decision."""
        for stage in reversed(range(len(self.open))):
            spread(self.last_cause, stage, [self.open[stage]], diagram.children)

    def stage_of(self, parents: Sequence[int]) -> int:
        """That of the last decision which can change a utility with these parents."""
        return max((self.last_cause.get(parent, OUTSET) for parent in parents), default=OUTSET)

    def last_barren(self, parents: Sequence[int], stage: int) -> int | None:
        """The last of the parents with nothing known at or below it, and so no other below it."""
        never = len(self.open)
        barren = (at for at in parents if self._fertile_from.get(at, never) > stage)
        return max(barren, key=self._diagram.depths.__getitem__, default=None)

    def given_parents(self, variable: int, parents: Sequence[int]) -> Requisites:
        """For averaging one barren variable out of a utility with these parents."""
        others = {*parents, *self._diagram.parents[variable]} - {variable}
        known = {at for at in others if self._observed[at] < 0 and self._diagram.lengths[at] > 1}
        return Requisites([variable], {variable}, known)

    def requisites(self, parents: Sequence[int], stage: int) -> Requisites:
        """Whatever hidden variables connect to these parents of a utility, in the moral graph."""
        diagram, never = self._diagram, len(self.open)
        tables: dict[int, None] = {}
        hidden: set[int] = set()
        known: set[int] = set()
        pending = list(parents)
        while pending:
            variable = pending.pop()
            if self._observed[variable] >= 0 or variable in hidden:
                continue
            if self.known_from.get(variable, never) <= stage:
                known.add(variable)
                continue
            hidden.add(variable)
            children = diagram.children[variable]
            fertile = (each for each in children if self._fertile_from.get(each, never) <= stage)
            for owner in (variable, *fertile):
                if owner not in tables:
                    tables[owner] = None
                    pending += (owner, *diagram.parents[owner])
        return Requisites(list(tables), hidden, {at for at in known if diagram.lengths[at] > 1})
