"""Attempts at branch and bound with soft arc consistency, each with more time than the last."""

import math
from collections.abc import Iterator
from functools import partial

from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.engine.search.wcsp.branching import EXHAUSTED
from beliefd_server.engine.search.wcsp.solver import minimise_costs

FIRST_NS_PER_AXIS = 3_000.0
_ENTRIES_PER_AXIS, _MOST_ENTRIES_COUNTED = 5, 10**6
_TIME_GROWTH = 4
_WHEN_BEHIND = 1 / 8


def soft_arc_attempts(query: MapQuery, problem: Problem, best: BestSoFar) -> Iterator[Attempt]:
    """For problems without sums. They suit those that are wide, but have few likely states."""
    own_bound = -math.inf

    def run(budget_ns: float) -> Ranked | None:
        nonlocal own_bound
        # Where mini-buckets bound the problem more tightly, their search nearly always wins.
        share = _WHEN_BEHIND if best.log_bound < own_bound else 1
        status, found, own_bound = minimise_costs(query, problem, best.found, share * budget_ns)
        if status == EXHAUSTED:
            return found
        best.add(found)
        best.bound(max([own_bound, *found.log_joints[:1]]))
        return None

    # Every sweep reads all the tables, so where those are large the other searches go first.
    entries = min(int(problem.tensors["entries"].sum()), _MOST_ENTRIES_COUNTED)
    budget_ns = FIRST_NS_PER_AXIS * (len(problem.axes) + 1 + entries / _ENTRIES_PER_AXIS)
    while True:
        yield Attempt(budget_ns, partial(run, budget_ns))
        budget_ns *= _TIME_GROWTH
