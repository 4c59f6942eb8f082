"""Choosing between elimination and search.

What a plan will cost is known beforehand, and what a search will cost is not. So searches are tried
with rising effort, for as long as the plan would take longer than the next of them.
"""

import heapq
from collections.abc import Iterable
from operator import attrgetter

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.model.compiled import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, SUM_STAGE, Problem, prune_and_slice
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.resources.job import format_bytes

# Nanoseconds.
_ANY_SEARCH, _SEARCH_PER_AXIS = 100_000.0, 600.0
_MOST_EFFORT = 4e9  # of one attempt; all before it take less together

_PLAN_SHARE = 0.7  # a plan takes longer than its guess, and most attempts end well within theirs
_REPLAN = 8  # look for a better order again when the stakes have risen so many times


def search_or_plan(question: MapQuery) -> Ranked | Plan:
    """The answer of a search, or else a plan that fits the job."""
    model, evidence, roles, _, job = question
    problem = prune_and_slice(model.graph, evidence.observed, roles, NOTHING_KEPT, 0)
    least = _ANY_SEARCH + _SEARCH_PER_AXIS * len(problem.axes)
    plan = model.plan(problem, job, least)
    if _beats(question, plan, least):
        return plan

    for attempt in _attempts(question, problem):
        if attempt.effort > _MOST_EFFORT:
            break
        if attempt.effort > _REPLAN * least:
            plan, least = model.plan(problem, job, attempt.effort), attempt.effort
        if _beats(question, plan, _PLAN_SHARE * attempt.effort):
            break
        if ranked := attempt.run():
            return ranked

    if not _beats(question, plan, 2 * least):
        plan = model.plan(problem, job)
    if not job.fits(cost := cost_of(plan)):
        raise QueryTooLargeError(
            f"the exact explanation needs about {format_bytes(cost.bytes)} of memory and "
            f"{cost.operations:.1e} operations, the limit is {format_bytes(job.memory.limit)}, "
            "and a search with bounds could not prove any the best; explain fewer variables, "
            "observe more, or raise the server's --query-memory"
        )
    return plan


def _beats(question: MapQuery, plan: Plan, effort: float) -> bool:
    return plan.effort <= effort and question.job.fits(cost_of(plan))


def _attempts(question: MapQuery, problem: Problem) -> Iterable[Attempt]:
    """By rising effort. Few queries get here, so start-up does not pay for these imports."""
    from beliefd_server.engine.search.and_or import bounded_attempts
    from beliefd_server.engine.search.conditioning import conditioning_attempts

    kinds = [bounded_attempts(question, problem)]
    if (problem.stage[problem.axes["variable"]] == SUM_STAGE).any():
        kinds.append(conditioning_attempts(question, problem))
    return heapq.merge(*kinds, key=attrgetter("effort"))
