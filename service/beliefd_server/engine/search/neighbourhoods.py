"""Large neighbourhood search: free some variables of the best explanation, and solve for them."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.dense.traceback import trace_best
from beliefd_server.engine.model.elimination import eliminate
from beliefd_server.engine.model.findings import observing
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.problem import (
    FROM_TABLES,
    MAX_STAGE,
    NOTHING_KEPT,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.engine.search.soft_arcs import FIRST_NS_PER_AXIS
from beliefd_server.engine.search.upper_bounds import relaxed_bound
from beliefd_server.engine.search.wcsp.branching import EXHAUSTED
from beliefd_server.engine.search.wcsp.solver import minimise_costs
from beliefd_server.jit.arrays import Floats, Integers

_TIME_GROWTH = 3
_FIRST_FREED = 8
_MORE, _FEWER = 1.1, 0.8

# Nanoseconds.
_ANY_MOVE, _MOVE_PER_AXIS = 1e6, 300.0  # that a move's plan may take
_START_NS, _LONG_MOVE = 1e7, 1e8

Mask = NDArray[np.bool_]


def neighbourhood_attempts(query: MapQuery, problem: Problem, best: BestSoFar) -> Iterator[Attempt]:
    """They find good explanations early, and prove one only if it meets a bound."""
    search, budget_ns = _Search(query, problem, best), FIRST_NS_PER_AXIS * (len(problem.axes) + 1)
    yield Attempt(0, partial(search.start, _START_NS))
    while True:
        yield Attempt(budget_ns, partial(search.improve, budget_ns))
        budget_ns *= _TIME_GROWTH


class _Search:
    def __init__(self, query: MapQuery, problem: Problem, best: BestSoFar) -> None:
        self._query, self._problem, self._best = query, problem, best
        uses = np.bincount(problem.axes["variable"], minlength=len(problem.stage))[:-1]
        is_maximised = problem.stage[:-1] == MAX_STAGE
        self._sums = bool((uses[~is_maximised] > 0).any())
        self._may_tighten = True
        self._explained = is_maximised & (query.evidence.observed < 0)
        self._leaves = self._explained & (uses == 1)  # freeing one couples no others
        whole = query.model.orders.whole
        leaves_first = whole.variables[np.argsort(~self._leaves[whole.variables], kind="stable")]
        self._orders = query.model.orders._replace(
            whole=replace(whole, variables=leaves_first), cache=None
        )
        self._freed, self._random = float(_FIRST_FREED), np.random.default_rng(0)
        self._move_ns = _ANY_MOVE + _MOVE_PER_AXIS * len(problem.axes)

    def start(self, budget_ns: float) -> Ranked | None:
        """From a good joint state of all variables, the summed ones too, but for the leaves."""
        query = self._query._replace(top=1)
        graph, observed, roles = query.model.graph, query.evidence.observed, query.roles
        problem = prune_and_slice(graph, observed, roles * ~self._leaves, NOTHING_KEPT, 0)
        status, found, _ = minimise_costs(query, problem, query.nothing(), budget_ns)
        if len(found.states):
            self._solve(found.states[0], self._leaves, max(budget_ns, self._move_ns, _LONG_MOVE))
        elif status == EXHAUSTED:
            return found
        return None

    def improve(self, budget_ns: float) -> Ranked | None:
        end, best = time.monotonic() + budget_ns / 1e9, self._best
        if not len(best.found.states) and (found := self.start(budget_ns)):
            return found
        if self._may_tighten and len(best.found.states):
            log_bound, self._may_tighten = relaxed_bound(self._query, budget_ns)
            best.bound(log_bound)
        candidates = np.flatnonzero(self._explained & ~self._leaves)
        while len(best.found.states) and not best.is_proved and time.monotonic() < end:
            states, free = best.found.states[0], self._leaves.copy()
            weights = self._weights(states, candidates)
            waits = self._random.exponential(size=len(weights)) / weights
            free[candidates[np.argsort(waits)[: math.ceil(self._freed)]]] = True
            is_solved = self._solve(states, free, self._move_ns)
            self._freed = min(self._freed * (_MORE if is_solved else _FEWER), len(candidates))
        return best.found if best.is_proved else None

    def _weights(self, states: Integers, candidates: Integers) -> Floats:
        """Half of the draws go by how unlikely each variable's state is, given its parents'."""
        tensors, axes = self._problem.tensors, self._problem.axes
        is_summed = self._problem.stage[axes["variable"]] != MAX_STAGE

        def per_tensor(terms: Integers | Mask) -> Integers:
            before = np.append(0, np.cumsum(terms))
            sums: Integers = before[tensors["end_axis"]] - before[tensors["first_axis"]]
            return sums

        is_known = (per_tensor(is_summed) == 0) & (tensors["entries"] > 1)
        is_known &= tensors["source"] == FROM_TABLES
        entries = tensors["source_start"] + per_tensor(axes["stride"] * states[axes["variable"]])
        owners = axes["variable"][tensors["end_axis"][is_known] - 1]
        logs = self._query.model.tables.logs[entries[is_known]]
        surprises = np.bincount(owners, -logs, len(states))[candidates].astype(np.float64)
        return surprises + (float(surprises.sum()) + 1) / (len(candidates) + 1)

    def _solve(self, states: Integers, free: Mask, most_ns: float) -> bool:
        """Offer the best explanation that differs only where free. False if that is too costly."""
        model, evidence, roles, _, job = self._query
        fixed = np.flatnonzero(self._explained & ~free)
        given = observing(model, evidence, fixed, states[fixed])
        problem = prune_and_slice(model.graph, given.observed, roles, NOTHING_KEPT, 0)
        plan = find_plan(problem, self._orders, job, min(most_ns, _LONG_MOVE))
        job.check()
        if plan.estimated_ns > most_ns or not job.fits(cost_of(plan)):
            return False
        better = np.maximum(given.observed, 0)
        with eliminate(model, plan, given, job, not self._sums) as (arena, in_logs, log_joint):
            trace_best(plan, arena, in_logs, better)
        log_joint += evidence.log_likelihoods[model.graph.state_start[fixed] + states[fixed]].sum()
        self._best.add(Ranked(better[None], np.array([log_joint])))
        return True
