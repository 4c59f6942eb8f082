"""Positivity: whether a learned model's data showed the cases that an intervention brings about.

Where no row showed a combination of a variable's parents, its table holds only pseudo-counts. Each
such table gets a flag, a child of those parents, and the flag's posterior is the share of the
cases in question that the data says nothing about. The shares of several tables are added up.
"""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, NotIdentifiableError, QueryTooLargeError
from beliefd_server.analysis.causal.flags import combinations, with_flags
from beliefd_server.data.evidence import EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.chance_network import ALLOWANCE, ALLOWED, decided_at_random
from beliefd_server.engine.mixed import engine_of
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Decision, Network, Utility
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


class Reliance(NamedTuple):
    """The gaps that some answers rest on."""

    together: Set[Gap]
    apart: Iterable[Set[Gap]]
    """For each answer. These take long to find, so they are read only if `together` is too much."""


class Positivity:
    """The check on one intervention. `engine` is the model's own.

    In a diagram, the cases are those in which each open decision is taken at random, and nothing
    forbidden happens.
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

    def require(self, reliance: Reliance, evidence: Findings) -> None:
        if not (ordered := sorted(reliance.together)):
            return
        evidence = self._allowed(evidence)
        with suppress(ImpossibleEvidenceError):  # the query itself says so, in the model's names
            for gap in _too_much(reliance, ordered, self._shares(ordered, evidence)[None]).values():
                raise self._refusal(gap, evidence)

    def require_for_every_option(
        self, gaps: Set[Gap], situation: Sequence[int], evidence: Findings, *, each_rule: bool
    ) -> None:
        """A strategy may pick just the option that no row tried, so the worst one counts.

        The `situation` is a decision and what it knows. With `each_rule`, the worst of those counts
        too, however rare.
        """
        variables = [self._network.variables[at] for at in situation]
        names, evidence = [each.name for each in variables], self._allowed(evidence)
        choices = tuple(
            axis for axis, each in enumerate(variables) if isinstance(each.distribution, Decision)
        )
        shares = {}
        for gap, flag in zip(gaps, self._names(gaps), strict=True):
            table = self.flagged.joint([*names, flag], evidence, job=self._job).table
            chances = table.sum(axis=-1)
            worst = (table[..., 1] / np.where(chances, chances, 1)).max(axis=choices)
            shares[gap] = worst.max() if each_rule else (worst * chances.sum(axis=choices)).sum()
        if sum(shares.values()) > NEGLIGIBLE:
            raise self._refusal(max(shares, key=shares.__getitem__), evidence)

    def refuse_rows(
        self, groups: Sequence[tuple[Reliance, list[int]]], rows: EvidenceMatrix
    ) -> dict[int, NotIdentifiableError]:
        """Each group is what some rows' answers rest on, and those rows."""
        if not (ordered := sorted({gap for each, _ in groups for gap in each.together})):
            return {}
        allowed = np.full((len(self._utilities), rows.codes.shape[1]), ALLOWED, rows.codes.dtype)
        rows = rows._replace(
            variables=[*rows.variables, *self._utilities], codes=np.vstack([rows.codes, allowed])
        )
        batch = posterior_rows(self.flagged, self._names(ordered), rows, self._job)
        shares = batch.probabilities[:, 1::2]
        refusals = {gap: unseen_error(self._network, gap) for gap in ordered}
        return {
            members[row]: refusals[gap]
            for reliance, members in groups
            for row, gap in _too_much(reliance, ordered, shares[members]).items()
        }

    @cached_property
    def _utilities(self) -> list[int]:
        variables = enumerate(self._network.variables)
        return [at for at, each in variables if isinstance(each.distribution, Utility)]

    def _allowed(self, evidence: Findings) -> Findings:
        utilities = (self._network.variables[at].name for at in self._utilities)
        return {**evidence, **dict.fromkeys(utilities, ALLOWANCE[ALLOWED])}

    def _refusal(self, gap: Gap, evidence: Findings) -> NotIdentifiableError:
        return unseen_error(self._network, gap, self._example(gap, evidence))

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


def _too_much(reliance: Reliance, gaps: Sequence[Gap], shares: Floats) -> dict[int, Gap]:
    """By row of `shares`, the largest gap of an answer whose gaps are not negligible."""

    def over(some: Set[Gap]) -> dict[int, Gap]:
        own = shares * [gap in some for gap in gaps]
        rows = np.flatnonzero(own.sum(axis=1) > NEGLIGIBLE).tolist()
        return {row: gaps[own[row].argmax()] for row in rows}

    apart = set(map(frozenset, reliance.apart)) if over(reliance.together) else ()
    return {row: gap for some in sorted(apart, key=sorted) for row, gap in over(some).items()}
