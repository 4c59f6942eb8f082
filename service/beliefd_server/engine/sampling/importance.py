"""Posteriors by self-normalised importance sampling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.engine.minibuckets.layout import Buckets
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import (
    Findings,
    read_findings,
)
from beliefd_server.engine.ordering.policy import repeatable_order
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.queries.impossible_evidence import (
    describe_conflict,
    find_conflict,
    impossible,
)
from beliefd_server.engine.sampling.mixture import Mixture
from beliefd_server.engine.sampling.plans import from_tables, parents_first
from beliefd_server.engine.sampling.proposals import (
    Proposal,
    by_buckets,
    by_propagation,
    largest_buckets,
)
from beliefd_server.engine.sampling.sampler import MOST_ROOM
from beliefd_server.engine.sampling.scouts import Scout, missed_share, send_scouts
from beliefd_server.engine.sampling.tally import Tally
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

DEFAULT_SAMPLES = 100_000
FEWEST_SAMPLES = 25
_TRIAL_SAMPLES = 1_000
_LOOSEST_BOUND = 50  # times P(evidence)
_MOST_MISSED = 0.01  # of the posterior, unless the estimate's own error is larger

# Nanoseconds.
_NS_PER_STATE = 20.0  # to draw it, and to weigh it for each proposal
_LEAST_NS, _MOST_NS = 2e7, 5e8  # on the first mini-buckets
_SECOND_TRY = 20  # times as long


@dataclass(frozen=True)
class Estimate:
    probabilities: list[Floats]
    """P(target | evidence), for each target."""
    standard_errors: list[Floats]
    log_evidence: float
    effective_samples: float


class _Attempt(NamedTuple):
    tally: Tally
    missed: float
    """The share of the posterior that scouts found, and that the tally lacks."""


def estimate(
    model: Model, targets: list[int], findings: Findings, count: int, seed: int, job: Job
) -> Estimate:
    """Refuses where the standard errors could not be trusted: uneven weights, or a missed mode."""
    if count < FEWEST_SAMPLES:
        raise InvalidQueryError(f"{count} samples are too few: ask for at least {FEWEST_SAMPLES}")
    evidence = read_findings(model, findings)
    run = _Run(model, evidence, np.array(targets, np.int64), count, seed, job)
    # With heavy tails the effective size grows more slowly than the draws, and is no guide.
    needed, effective = max(FEWEST_SAMPLES, math.isqrt(count)), 0.0
    try:
        for attempt in run.attempts():
            effective, missed = attempt.tally.effective_samples, attempt.missed
            if round(effective) >= needed and missed <= max(_MOST_MISSED, 2 / math.sqrt(effective)):
                return run.summarise(attempt)
    except ZeroTotalError:
        raise impossible(model, evidence, job) from None
    if round(effective) >= needed:
        raise QueryTooLargeError(
            f"the samples miss about {missed:.0%} of the posterior, which independent ones found: "
            "the evidence has explanations too far apart for sampling; ask for an exact answer, "
            "or raise the server's --query-memory"
        )
    if not effective:
        _refuse_known_conflict(model, evidence, job)
    raise QueryTooLargeError(
        f"{count:,} samples are worth only {effective:,.0f} independent ones, and an estimate "
        f"needs {needed:,}: the evidence is too unlikely for sampling, or impossible; ask for "
        "more samples, or raise the server's --query-memory"
    )


def _refuse_known_conflict(model: Model, evidence: Evidence, job: Job) -> None:
    """The search keeps every finding, unless it proves that fewer of them clash."""
    conflict = find_conflict(model, evidence, job)
    if len(conflict) < len(find_conflict(model, evidence, job, seconds=0)):
        raise describe_conflict(model, evidence, conflict)


class _Run:
    def __init__(
        self,
        model: Model,
        evidence: Evidence,
        targets: Integers,
        count: int,
        seed: int,
        job: Job,
    ) -> None:
        self._model, self._evidence, self._targets = model, evidence, targets
        self._count, self._seed, self._job = count, seed, job
        self._graph, self._ranks = model.graph, parents_first(model)
        no_roles = model.roles()
        self._problem = prune_and_slice(self._graph, evidence.observed, no_roles, NOTHING_KEPT, 0)
        self._order = repeatable_order(self._problem, job).variables
        self._budget_ns = min(max(_NS_PER_STATE * count * len(self._order), _LEAST_NS), _MOST_NS)

    def attempts(self) -> Iterator[_Attempt]:
        """With mini-buckets that cost about as much as the draws, then with larger ones, and last
        in the order of the scout that found the most."""
        problem, job = self._problem, self._job
        first = largest_buckets(problem, self._order, self._budget_ns, job)
        yield (attempt := self._attempt(first))
        second = largest_buckets(problem, self._order, self._budget_ns * _SECOND_TRY, job)
        if first and second and second.estimated_ns > first.estimated_ns:
            yield (attempt := self._attempt(second))
        if attempt.missed > _MOST_MISSED:
            best = max(self._scouts, key=lambda scout: np.logaddexp.reduce(scout.log_masses))
            yield self._attempt(largest_buckets(problem, best.order, self._budget_ns, job))

    def summarise(self, attempt: _Attempt) -> Estimate:
        tally, missed = attempt
        probabilities, errors = tally.probabilities(), np.hypot(tally.standard_errors(), missed)
        observed, starts = self._evidence.observed, self._model.state_start
        spans = [slice(starts[target], starts[target + 1]) for target in self._targets.tolist()]
        for state, own in zip(observed[self._targets].tolist(), spans, strict=True):
            if state >= 0 or own.stop - own.start == 1:
                probabilities[own.start + max(state, 0)], errors[own] = 1.0, 0.0
        return Estimate(
            [probabilities[own] for own in spans],
            [errors[own] for own in spans],
            tally.log_mean_weight,
            tally.effective_samples,
        )

    @cached_property
    def _scouts(self) -> list[Scout]:
        model, evidence, job = self._model, self._evidence, self._job
        return list(send_scouts(model, evidence, self._problem, self._budget_ns, self._seed, job))

    def _attempt(self, layout: Buckets | None) -> _Attempt:
        scouts = [] if layout and layout.is_exact else self._scouts
        model, evidence, job = self._model, self._evidence, self._job
        kept, filling = (layout.messages, layout.entries) if layout else (0, 0)
        room = min(self._count * model.state_start[-1], MOST_ROOM, job.memory.limit // 8 - kept)
        budget_ns = _NS_PER_STATE * self._count * model.count + (
            layout.estimated_ns if layout else 0
        )
        with job.lease(Cost(budget_ns, 8.0 * max(filling, kept + room))) as arena:
            free = arena[kept : kept + room]
            proposals = [by_buckets(model, evidence, layout, arena, job)] if layout else []
            if not (layout and (layout.is_exact or self._is_close(proposals[0], free))):
                proposals += by_propagation(model, evidence, self._problem, self._ranks, job)
            mixture = Mixture(list(map(self._completed, proposals)), self._graph, job)
            tally = mixture.tally(self._targets, self._count, self._seed, free)
            found = scouts if tally.effective_samples else []
            return _Attempt(
                tally, max((missed_share(each, mixture, tally) for each in found), default=0.0)
            )

    def _is_close(self, buckets: Proposal, room: Floats) -> bool:
        """Whether this proposal alone will do. Its bound caps the weights that a trial misses."""
        mixture = Mixture([buckets], self._graph, self._job)
        trial = mixture.tally(self._targets[:0], _TRIAL_SAMPLES, self._seed ^ 1, room)
        is_tight = buckets.log_scale - trial.log_mean_weight < math.log(_LOOSEST_BOUND)
        return is_tight and trial.effective_samples > _TRIAL_SAMPLES / 2

    def _completed(self, proposal: Proposal) -> Proposal:
        """Extended by ancestral sampling, for targets that have no evidence below them."""
        above, observed = proposal.plan, self._evidence.observed
        below = from_tables(self._graph, observed, self._ranks, self._targets, above.order)
        return proposal._replace(plan=above.then(below))
