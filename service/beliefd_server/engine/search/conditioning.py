"""Marginal MAP where sums are too wide: branch and bound on a relaxed plan's early variables."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from beliefd_server.engine.dense.passes import forward
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.engine.search.ranking import TIE
from beliefd_server.engine.search.relaxation import Relaxation, relax, unconstrained_order
from beliefd_server.engine.search.top_k import rank_plan
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Cost

# Nanoseconds.
_FIRST_NS_PER_AXIS = 40_000.0
_PER_CALL = 10_000.0

_FIRST_TABLE = 2048
_TABLE_GROWTH, _TIME_GROWTH = 2, 4
_SHARPNESS = 4


def conditioning_attempts(query: MapQuery, problem: Problem, best: BestSoFar) -> Iterator[Attempt]:
    """These suit problems that would be narrow if only sums did not have to come first."""
    find_order = cache(partial(unconstrained_order, query, problem))

    def run(budget_ns: float, most_entries: int) -> Ranked | None:
        order, least_ns = find_order()
        while most_entries and least_ns < budget_ns:
            relaxation = relax(query, problem, order, most_entries)
            passes = int(budget_ns / (relaxation.plan.estimated_ns + _PER_CALL))
            # Every early state is tried once to order the variables, and once on the way down.
            fewest = 2 * query.model.graph.cardinality[relaxation.early].sum()
            if passes > fewest and query.job.fits(cost_of(relaxation.plan)):
                return _search(query, relaxation, budget_ns, passes, best)
            if budget_ns / (least_ns + _PER_CALL) < fewest:
                break
            most_entries //= 8
        return None

    budget_ns, most_entries = _FIRST_NS_PER_AXIS * (len(problem.axes) + 1), _FIRST_TABLE
    while True:
        yield Attempt(budget_ns, partial(run, budget_ns, most_entries))
        budget_ns, most_entries = budget_ns * _TIME_GROWTH, most_entries * _TABLE_GROWTH


def _search(
    query: MapQuery, relaxation: Relaxation, budget_ns: float, passes: int, best: BestSoFar
) -> Ranked | None:
    cost = cost_of(relaxation.plan)
    with query.job.lease(Cost(budget_ns, cost.bytes, cost.largest_table)) as arena:
        ranked = _Search(query, relaxation, arena, in_logs=False).run(passes, best)
        if ranked and not query.trusts(ranked):
            ranked = _Search(query, relaxation, arena, in_logs=True).run(passes, best)
    return ranked


class _Search:
    """Depth first: the most decided variable first, and its most promising state first."""

    def __init__(
        self, query: MapQuery, relaxation: Relaxation, arena: Floats, in_logs: bool
    ) -> None:
        model, evidence = query.model, query.evidence
        self._query, self._relaxation = query, relaxation
        self._arena, self._in_logs = arena, in_logs
        self._tables = model.tables.logs if in_logs else model.tables.values
        self._likelihoods = evidence.log_likelihoods if in_logs else evidence.likelihoods
        self._conditioned = self._likelihoods.copy()
        self._path: list[tuple[int, int]] = []  # variables and their states
        self._passes = 0
        self._found = query.nothing()

    def run(self, most_passes: int, best: BestSoFar) -> Ranked | None:
        log_bound = self._bound()
        if log_bound == -math.inf:
            return self._found
        best.bound(log_bound)
        early = sorted(self._relaxation.early, key=partial(self._live_branches, log_bound))
        pending = self._expand(early)
        while pending and self._passes <= most_passes:
            log_bound, depth, state = pending.pop()
            if log_bound > self._to_beat() + TIE:
                self._retreat(depth)
                self._assign(early[depth], state)
                pending += self._expand(early)
        best.add(self._found)
        return None if pending else self._found

    def _live_branches(self, log_bound: float, variable: int) -> float:
        """A guess at how many of a variable's states the search would have to follow."""
        return sum(math.exp(_SHARPNESS * (each - log_bound)) for each in self._bounds(variable))

    def _expand(self, early: list[int]) -> list[tuple[float, int, int]]:
        """The bound, depth and state of each way to extend the path, the best last."""
        depth = len(self._path)
        if depth == len(early):
            self._complete()
            return []
        return sorted((each, depth, state) for state, each in enumerate(self._bounds(early[depth])))

    def _bounds(self, variable: int) -> Iterator[float]:
        for state in range(self._query.model.graph.cardinality[variable]):
            self._assign(variable, state)
            yield self._bound()
            self._retreat(len(self._path) - 1)

    def _assign(self, variable: int, state: int) -> None:
        start, end = self._query.model.state_start[variable : variable + 2]
        self._conditioned[start:end] = -math.inf if self._in_logs else 0.0
        self._conditioned[start + state] = self._likelihoods[start + state]
        self._path.append((variable, state))

    def _retreat(self, depth: int) -> None:
        while len(self._path) > depth:
            variable, _ = self._path.pop()
            start, end = self._query.model.state_start[variable : variable + 2]
            self._conditioned[start:end] = self._likelihoods[start:end]

    def _bound(self) -> float:
        job, again = self._query.job, self._passes > 0
        self._passes += 1
        inputs = self._relaxation.plan, self._arena, self._tables, self._conditioned
        log_total = forward(*inputs, self._in_logs, again, job.stop)
        job.check()
        return log_total + self._query.evidence.log_scale

    def _complete(self) -> None:
        """The bound is exact now, and the other variables can be traced back."""
        log_total, query = self._bound(), self._query
        if log_total == -math.inf:
            return
        states, losses = query.blank()
        for variable, state in self._path:
            states[0, variable] = state
        rest, stop = self._relaxation.rest, query.job.stop
        count = rank_plan(rest, self._arena, self._in_logs, states, losses, stop)
        log_joints = np.concatenate([self._found.log_joints, log_total - losses[:count]])
        best = np.argsort(-log_joints, kind="stable")[: query.top]
        states = np.concatenate([self._found.states, states[:count]])
        self._found = Ranked(states[best], log_joints[best])

    def _to_beat(self) -> float:
        log_joints = self._found.log_joints
        return float(log_joints[-1]) if len(log_joints) == self._query.top else -math.inf
