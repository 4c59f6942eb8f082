"""How hard to look for a query's elimination order: for as long as a better one may pay."""

import time
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.ordering.greedy import greedy_order
from beliefd_server.engine.ordering.orders import (
    HOPELESS_SIZE,
    NEVER_STOP,
    Order,
    OrderCache,
    SharedOrder,
    improved_order,
    quick_order,
)
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.engine.ordering.sweep import sweep_order
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    FREE,
    NOTHING_KEPT,
    TARGET,
    Problem,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job

# Nanoseconds.
_ANY_ATTEMPT, _ATTEMPT_PER_AXIS = 5_000, 280  # one greedy pass and its plan
_HOPELESS_PER_PAIR, _FEW_PAIRS = 10_000, 50_000
_LONGEST_SEARCH = 0.5e9
_WORTH_SHARING = 1e8  # a plan this slow gets a real search, whose result is cached
_WORTH_A_SWEEP = 2e7

_FAR_BEHIND = 100  # no search makes up for a greedy order that is so many times larger
_SEARCH_SHARE = 0.25  # of a plan's time may go into looking for a better one
_DEADLINE_SHARE = 0.05
_MOST_ATTEMPTS = 16
_FAR_TOO_LARGE = 1e20
_ENTRIES_PER_MOVE = 200  # for each axis: a move then takes a fraction of the elimination's time
_MOST_MOVED_AXES = 500_000
_WORTH_A_PROBE = 50_000  # axes
_PROBES = 64, 16  # one variable in so many, with its ancestors


class KnownOrders(NamedTuple):
    """What earlier searches have found."""

    whole: Order
    """An order for the whole model, and so a good start for any query on it."""
    cache: OrderCache | None
    arrivals: Integers
    """Each variable's rank in a sweep across the model."""


def find_plan(
    problem: Problem, known: KnownOrders | None, job: Job, fallback: float = np.inf, runs: int = 1
) -> Plan:
    """Start from the known order, try a sweep and greedy ones, and refine that of a costly plan.

    `fallback` is the nanoseconds that the caller's alternative takes, and `runs` how often the plan
    will run. Without `known` the result is repeatable: it depends on no cache and no clock.
    """
    start = known.whole if known else repeatable_order(problem, job)
    first = best = build_plan(problem, start.variables, False)
    if first.estimated_ns == np.inf and fallback < _slowest_attempt_ns(problem):
        return first
    attempt_ns = _ANY_ATTEMPT + _ATTEMPT_PER_AXIS * len(problem.axes)
    bound, rivals = np.inf, 0  # greedy orders within the bound
    if known and min(best.estimated_ns, fallback) * runs > _WORTH_A_SWEEP + attempt_ns:
        variables, size = sweep_order(problem, known.arrivals)
        swept = _sized(build_plan(problem, variables, False), size)
        best, bound = _cheaper(best, swept, job), _FAR_BEHIND * size
    for attempt in range(_MOST_ATTEMPTS):
        gave_up = best.estimated_ns == np.inf
        is_spent = (attempt + 1) * attempt_ns > _affordable(best, fallback, runs)
        if is_spent and (attempt or not gave_up or fallback < np.inf):
            break
        if attempt >= 2 and not rivals and best.estimated_ns < np.inf:
            return best  # every greedy order is far behind the sweep
        if known and attempt >= 2 and best is first:
            break  # the model's order came from a long search, and still suits
        variables, size = greedy_order(problem, attempt, bound, job.stop)
        if _FAR_TOO_LARGE < size < np.inf and gave_up:
            return _sized(best, min(size, best.operations))
        if size < bound:
            bound, rivals = size, rivals + 1
            best = _cheaper(best, build_plan(problem, variables, False), job)
    is_last_resort = fallback == np.inf and not job.fits(cost_of(best))
    if known and (min(best.estimated_ns, fallback) * runs > _WORTH_SHARING or is_last_resort):
        seconds = _affordable(best, fallback, runs) / 1e9
        best = _cheaper(best, searched_plan(problem, known.cache, seconds, job), job)
    return best


def first_order(graph: FactorGraph, own: int, whole: Problem, arrivals: Integers) -> Order:
    """For a whole model. Greedy orders are slowest where they are hopeless, so try a part first."""
    for stride in _PROBES if len(whole.axes) > _WORTH_A_PROBE else ():
        roles = np.zeros(len(graph.cardinality), np.int64)
        roles[:own:stride] = TARGET
        part = prune_and_slice(graph, np.full(len(roles), FREE), roles, NOTHING_KEPT, 0)
        is_small = 4 * len(part.axes) < len(whole.axes)
        if is_small and greedy_order(part, 0, HOPELESS_SIZE, NEVER_STOP)[1] == np.inf:
            return Order(*sweep_order(whole, arrivals), is_final=True)
    return quick_order(whole)


def repeatable_order(problem: Problem, job: Job) -> Order:
    """A search that counts moves instead of seconds, so that a seed always gives the same draws."""
    order = quick_order(problem, job.stop)
    moves = min(order.size / _ENTRIES_PER_MOVE, _MOST_MOVED_AXES) // (len(problem.axes) or 1)
    if order.size < HOPELESS_SIZE and moves:
        variables, size = refine_order(problem, order.variables, 0, int(moves), job.stop)
        if size < order.size:
            order = Order(variables, size, order.is_final)
    job.check()
    return order


def searched_plan(problem: Problem, cache: OrderCache | None, seconds: float, job: Job) -> Plan:
    """By greedy orders and local search alone, or from the cache of an earlier one."""
    shared = SharedOrder(problem, cache)
    order = shared.load()
    if order is None:
        order = quick_order(problem, job.stop)
        job.check()
        allowed = _DEADLINE_SHARE * (job.deadline - time.monotonic())
        order = improved_order(problem, order, min(seconds, allowed), job.stop)
        job.check()
        if seconds <= allowed:  # a hurried search must not stand in for a later, full one
            shared.save(order)
    return _sized(build_plan(problem, order.variables, False), order.size)


def _sized(plan: Plan, size: float) -> Plan:
    """Where planning gave up early, the refusal should still tell the size."""
    if plan.estimated_ns < np.inf:
        return plan
    entries = max(int(size), plan.entries)
    return plan._replace(entries=entries, largest_table=entries, operations=size)


def _slowest_attempt_ns(problem: Problem) -> float:
    """A greedy pass is far slower than usual on a large problem that turns out to be hopeless."""
    counts = problem.tensors["end_axis"] - problem.tensors["first_axis"]
    return _HOPELESS_PER_PAIR * float(counts @ (counts - 1) // 2 - _FEW_PAIRS)


def _affordable(plan: Plan, fallback: float, runs: int) -> float:
    return min(min(plan.estimated_ns, fallback) * runs * _SEARCH_SHARE, _LONGEST_SEARCH)


def _cheaper(first: Plan, second: Plan, job: Job) -> Plan:
    def rank(plan: Plan) -> tuple[bool, float, float]:
        return not job.fits(cost_of(plan)), plan.estimated_ns, plan.operations

    return min(first, second, key=rank)
