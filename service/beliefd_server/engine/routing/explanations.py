"""Explanations: a circuit, a plan, or one of the searches."""

import heapq
import math
from collections.abc import Iterator
from operator import attrgetter

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import (
    NOTHING_KEPT,
    SUM_STAGE,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.routing.plans import circuit_or_plan
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.resources.job import format_bytes

# Nanoseconds.
_ANY_SEARCH, _SEARCH_PER_AXIS = 100_000.0, 600.0
LONGEST_ATTEMPT_NS = 4e9  # budgets grow so fast that all earlier attempts together take less
_PLAN_SHARE = 0.7  # a plan takes longer than its guess, and most attempts end well within theirs
_REPLAN = 8  # look for a better order again once an attempt's budget has grown by this factor

_TINY_TABLES = 3  # entries for each axis; soft arc consistency is then so quick that it goes first


def for_explanation(
    query: MapQuery, sums: bool, best: BestSoFar | None = None
) -> CompiledCircuit | Plan | Ranked:
    """A circuit or a plan to run, or the finished answer of a branch and bound search.

    `sums` says that some variables are summed out (marginal MAP), which a circuit cannot do.
    With `best`, searches go on until the job's deadline, and leave there what they have found.
    """
    model, evidence, roles, _, job = query
    if not sums and model.circuit and model.circuit.cost.bytes <= job.memory.limit:
        return circuit_or_plan(model, evidence.observed, roles, job)
    return _search_or_plan(query, best)


def _search_or_plan(query: MapQuery, best: BestSoFar | None) -> Ranked | Plan:
    """A plan's cost is known beforehand, and a search's is not.

    So searches are tried with rising budgets, while the plan would take longer than the next.
    """
    model, evidence, roles, _, job = query

    def beats(plan: Plan, nanoseconds: float) -> bool:
        return plan.estimated_ns <= nanoseconds and job.fits(cost_of(plan))

    problem = prune_and_slice(model.graph, evidence.observed, roles, NOTHING_KEPT, 0)
    stakes = _ANY_SEARCH + _SEARCH_PER_AXIS * len(problem.axes)
    plan = find_plan(problem, model.orders, job, stakes)
    if beats(plan, stakes):
        return plan

    longest_ns = math.inf if best and job.deadline < math.inf else LONGEST_ATTEMPT_NS
    for attempt in _attempts(query, problem, best):
        if attempt.budget_ns > longest_ns:
            break
        if attempt.budget_ns > _REPLAN * stakes:
            stakes = attempt.budget_ns
            plan = find_plan(problem, model.orders, job, stakes)
        if beats(plan, _PLAN_SHARE * attempt.budget_ns):
            break
        if ranked := attempt.run():
            return ranked
        job.check()

    if not beats(plan, 2 * stakes):
        plan = find_plan(problem, model.orders, job)
    if not job.fits(cost := cost_of(plan)):
        raise QueryTooLargeError(
            f"the exact explanation needs about {format_bytes(cost.bytes)} of memory and "
            f"{cost.operations:.1e} operations, the limit is {format_bytes(job.memory.limit)}, "
            "and a search with bounds could not prove any the best; explain fewer variables, "
            'observe more, raise the server\'s --query-memory, or take method="auto" for the best '
            "that can be found in time"
        )
    return plan


def _attempts(query: MapQuery, problem: Problem, best: BestSoFar | None) -> Iterator[Attempt]:
    """By rising budget. Few queries get here, so start-up does not pay for these imports."""
    from beliefd_server.engine.search.and_or import and_or_attempts
    from beliefd_server.engine.search.conditioning import conditioning_attempts
    from beliefd_server.engine.search.neighbourhoods import neighbourhood_attempts
    from beliefd_server.engine.search.soft_arcs import soft_arc_attempts

    shared = best or BestSoFar(query)
    sums = (problem.stage[problem.axes["variable"]] == SUM_STAGE).any()
    other = (conditioning_attempts if sums else soft_arc_attempts)(query, problem, shared)
    if not sums and problem.tensors["entries"].sum() < _TINY_TABLES * len(problem.axes):
        yield next(other)
    kinds = [and_or_attempts(query, problem, shared), other]
    if best:
        kinds.append(neighbourhood_attempts(query, problem, best))
        yield next(kinds[-1])  # an answer in hand, before the others take time to lay theirs out
    yield from heapq.merge(*kinds, key=attrgetter("budget_ns"))
