"""Posteriors, joints and P(evidence): a circuit, a plan as it is, or a schedule for a heavy one."""

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.summation import seconds_allowed, too_slow
from beliefd_server.engine.ordering.orders import Order, refined_order
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, Problem, prune_and_slice
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.engine.routing.plans import circuit_or_plan
from beliefd_server.engine.scheduling.recomputation import recomputing
from beliefd_server.engine.scheduling.schedule import Schedule, in_order
from beliefd_server.engine.scheduling.slices import UNSLICED, best_to_fix, fix, order_of
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job, format_bytes

HEAVY_NS = 1.5e6  # from here on, a schedule's rescaling and threads pay for setting it up

_MEMORY_SHARE = 7 / 8  # the rest stays free for short queries
_REAL_TIME = 1.5  # a large plan waits for memory, and so takes longer than its guess
_REUSED_BYTES = 224 * 2**20  # a worker keeps an arena of this size for the next query
_PER_SLICE, _PER_FRESH_BYTE = 100_000.0, 0.25  # nanoseconds
_LITTLE_REPEATED = 1.5  # recomputation that costs no more than this is not worth slicing away
_SURE_SECONDS = 1.0  # a shorter plan that fits is just run, whatever the deadline

_SEARCH_SHARE = 0.1  # of the predicted time may go into orders that suit the slices
_WORTH_A_SEARCH, _LONGEST_SEARCH, _SEARCH_IF_LATE = 0.1, 20.0, 0.5  # seconds
_BEYOND_A_SEARCH = 30  # times the time allowed


def for_marginals(
    model: Model, observed: Integers, roles: Integers, job: Job
) -> CompiledCircuit | Plan | Schedule:
    route = circuit_or_plan(model, observed, roles, job)
    if isinstance(route, CompiledCircuit):
        return route
    if plan := _as_it_is(route, job, 0):
        return plan
    return scheduled(prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0), route, job)


def for_sums(model: Model, problem: Problem, job: Job, reserved: int = 0) -> Plan | Schedule:
    """Never a circuit. The lease also counts `reserved` entries, which the caller keeps."""
    plan = find_plan(problem, model.orders, job)
    return _as_it_is(plan, job, reserved) or scheduled(problem, plan, job, reserved)


def scheduled(problem: Problem, plan: Plan, job: Job, reserved: int = 0) -> Schedule:
    """The quickest way found to run a plan in the job's memory. Refuses if that is too slow."""
    if plan.estimated_ns == np.inf:
        size = plan.operations if plan.operations < np.inf else plan.entries
        raise too_slow(size / 1e9, job)
    room = _MEMORY_SHARE * job.room() - 8 * reserved
    schedule = in_order(recycled(plan))
    fits = schedule.cost.bytes <= room
    if not fits or schedule.cost.bytes > _REUSED_BYTES:
        schedule = _trading_time(problem, plan, schedule if fits else None, room, job)
    if _seconds(schedule) > max(seconds_allowed(job), _SURE_SECONDS * fits):
        job.check()
        raise too_slow(_seconds(schedule), job)
    return schedule._replace(reserved=reserved)


def _as_it_is(plan: Plan, job: Job, reserved: int) -> Plan | None:
    if plan.estimated_ns >= HEAVY_NS:
        return None
    plan = recycled(plan)
    if reserved:
        plan = plan._replace(entries=plan.entries + reserved)
    return plan if job.fits(cost_of(plan)) else None


def _trading_time(
    problem: Problem, plan: Plan, whole: Schedule | None, room: float, job: Job
) -> Schedule:
    """Slice under the plan's own order, and then, if there is time to gain, under better ones.

    Even a plan that fits is often quicker in less memory, and leaves more to other queries.
    """
    rooms = {min(room, _REUSED_BYTES)} if whole else {min(room, _REUSED_BYTES), room}
    options = [(whole, room), *((_sliced(problem, plan, each, 0, job), each) for each in rooms)]
    found = [(schedule, each) for schedule, each in options if schedule]
    if not found:
        raise QueryTooLargeError(
            f"the exact answer cannot be cut to fit the limit of {format_bytes(job.memory.limit)} "
            "of memory; ask for fewer variables, or raise the server's --query-memory"
        )
    best, room = min(found, key=lambda option: _seconds(option[0]))
    seconds, allowed = _seconds(best), seconds_allowed(job)
    search = _SEARCH_IF_LATE if seconds > allowed else min(_SEARCH_SHARE * seconds, _LONGEST_SEARCH)
    if search < _WORTH_A_SEARCH or seconds > _BEYOND_A_SEARCH * allowed:
        return best
    each = min(search, _SEARCH_SHARE * allowed) / (len(best.slices.lengths) + 1)
    return min(best, _sliced(problem, plan, room, each, job) or best, key=_seconds)


def _sliced(problem: Problem, plan: Plan, room: float, seconds: float, job: Job) -> Schedule | None:
    """Fix one variable after another, while fewer recomputations may make up for more slices.

    After each, the order gets a local search of so many seconds.
    """
    best, slices = None, UNSLICED
    while True:
        if seconds:
            plan = _reordered(problem, plan, seconds, job)
        if best and slices.number * plan.estimated_ns > best.estimated_ns:
            return best
        schedule = recomputing(plan, room, job.stop)
        job.check()
        if schedule:
            schedule = schedule._replace(slices=slices)
            best = min(best or schedule, schedule, key=_seconds)
            if schedule.plan.estimated_ns < _LITTLE_REPEATED * plan.estimated_ns:
                return best
        variable = best_to_fix(problem, plan)
        if variable is None or (not best and _is_past_slicing(plan, room)):
            return best
        problem, slices = fix(problem, slices, variable)
        plan = build_plan(problem, order_of(plan, problem.stage), False)


def _is_past_slicing(plan: Plan, room: float) -> bool:
    """Slices shrink the largest tables, and these are no longer what fills the memory."""
    return bool(8 * plan.largest_table < room / 4096 or 8 * len(plan.tensors) > room)


def _reordered(problem: Problem, plan: Plan, seconds: float, job: Job) -> Plan:
    order = refined_order(
        problem, Order(order_of(plan, problem.stage), plan.operations, False), seconds, job.stop
    )
    other = build_plan(problem, order.variables, False)
    return min(plan, other, key=lambda each: each.estimated_ns)


def _seconds(schedule: Schedule) -> float:
    size = schedule.cost.bytes
    fresh_pages = _PER_FRESH_BYTE * size * (size > _REUSED_BYTES)
    slices = _REAL_TIME * schedule.estimated_ns + _PER_SLICE * schedule.slices.number
    return (fresh_pages + slices) / 1e9
