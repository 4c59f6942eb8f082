"""Positivity: whether a learned model's data showed the cases that an intervention brings about.

Where no row showed a combination of a variable's parents, its table holds only pseudo-counts. Each
such table gets a flag, a child of those parents, and the flag's posterior is the share of the
cases in question that the data says nothing about.
"""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import cached_property

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, NotIdentifiableError, QueryTooLargeError
from beliefd_server.analysis.causal.flags import combinations, with_flags
from beliefd_server.data.evidence import EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.chance_network import ALLOWED, decided_at_random
from beliefd_server.engine.mixed import engine_of
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Network, Utility
from beliefd_server.network.causal.graph import Gap
from beliefd_server.network.causal.identification import graph_of
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

NEGLIGIBLE = 0.05
"""Up to this share of cases may be unseen. Any finite sample misses some."""


def unseen_error(network: Network, gap: Gap, example: str = "") -> NotIdentifiableError:
    name = quote(network.variables[gap.variable].name)
    setter = "set_transition" if gap.in_transition else "set_table"
    return NotIdentifiableError(
        f"the model does not determine this effect: in over {NEGLIGIBLE:.0%} of the cases in "
        f"question, {name} has a combination of causes that no row of its data showed"
        f"{example and f', such as {example}'}. Learn from data that has such cases, narrow the "
        f"question with evidence, or give {name} those rows yourself with {setter}"
    )


class Positivity:
    """The check on one intervention. `engine` is the model's own.

    The best strategy of a diagram weighs every allowed option, so the cases in question are those
    in which each open decision is taken at random, and nothing forbidden happens.
    """

    def __init__(self, engine: Engine, do: Findings, job: Job) -> None:
        self._engine, self._network, self._do, self._job = engine, engine.network, do, job

    @cached_property
    def flagged(self) -> Engine:
        """After the intervention. The model's own variables keep their numbers in it."""

        def build() -> Engine:
            network = self._network
            if network.is_diagram:
                network = decided_at_random(self._engine.solver().diagram.network)
            return engine_of(with_flags(network), NoOrders())

        return self._engine.relative(Positivity, build).intervened(self._do)

    def flags(self, gaps: Iterable[Gap]) -> list[int]:
        ordered = enumerate(sorted(graph_of(self._network).gaps), len(self._network.variables))
        by_gap = {gap: flag for flag, gap in ordered}
        return [by_gap[gap] for gap in gaps]

    def require(self, gaps: Set[Gap], evidence: Findings) -> None:
        if not (ordered := sorted(gaps)):
            return
        allowed = (self._network.variables[at].name for at in self._utilities)
        evidence = {**evidence, **dict.fromkeys(allowed, ALLOWED)}
        with suppress(ImpossibleEvidenceError):  # the query itself says so, in the model's names
            shares = self._shares(ordered, evidence)
            if shares.max() > NEGLIGIBLE:
                worst = ordered[shares.argmax()]
                raise unseen_error(self._network, worst, self._example(worst, evidence))

    def refuse_rows(
        self, groups: Sequence[tuple[Set[Gap], list[int]]], rows: EvidenceMatrix
    ) -> dict[int, NotIdentifiableError]:
        """Each group is some gaps, and the rows whose answers rest on those."""
        if not (ordered := sorted({gap for gaps, _ in groups for gap in gaps})):
            return {}
        allowed = np.ones((len(self._utilities), rows.codes.shape[1]), rows.codes.dtype)
        rows = rows._replace(
            variables=[*rows.variables, *self._utilities], codes=np.vstack([rows.codes, allowed])
        )
        batch = posterior_rows(self.flagged, self._names(ordered), rows, self._job)
        are_unseen = dict(zip(ordered, batch.probabilities.T[1::2] > NEGLIGIBLE, strict=True))
        errors: dict[int, NotIdentifiableError] = {}
        for gaps, members in groups:
            for gap in sorted(gaps):
                refused = np.compress(are_unseen[gap][members], members).tolist()
                errors |= dict.fromkeys(refused, unseen_error(self._network, gap))
        return errors

    @cached_property
    def _utilities(self) -> list[int]:
        variables = enumerate(self._network.variables)
        return [at for at, each in variables if isinstance(each.distribution, Utility)]

    def _names(self, gaps: Iterable[Gap]) -> list[str]:
        return [self.flagged.network.variables[flag].name for flag in self.flags(gaps)]

    def _shares(self, gaps: list[Gap], evidence: Findings) -> Floats:
        """A question that is only ever estimated has its flags estimated too."""
        engine, names = self.flagged, self._names(gaps)
        try:
            posterior = engine.posterior(names, evidence, job=self._job)
        except QueryTooLargeError:
            from beliefd_server.engine.sampling.importance import DEFAULT_SAMPLES, estimate

            if engine.network.other_types:
                raise
            found = estimate(
                engine.static_model(), self.flags(gaps), evidence, DEFAULT_SAMPLES, 0, self._job
            )
            return np.array(found.probabilities)[:, 1]
        return np.array([posterior[name][1] for name in names])

    def _example(self, gap: Gap, evidence: Findings) -> str:
        """The likeliest of its unseen combinations."""
        parents, unseen = combinations(self._network, gap)
        with suppress(QueryTooLargeError):
            joint = self.flagged.joint([each.name for each in parents], evidence, job=self._job)
            states = np.unravel_index((joint.table * unseen).argmax(), unseen.shape)
            pairs = zip(parents, states, strict=True)
            return " with ".join(f"{quote(it.name)} = {quote(it.states[at])}" for it, at in pairs)
        return ""
