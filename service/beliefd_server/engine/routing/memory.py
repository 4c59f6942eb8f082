"""Time for memory: how a heavy plan is sliced, how much it recomputes, and when it is refused."""

import math
from dataclasses import dataclass, replace

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.summation import seconds_allowed, too_slow
from beliefd_server.engine.ordering.orders import Order, refined_order
from beliefd_server.engine.ordering.policy import searched_plan
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.engine.scheduling.components import split
from beliefd_server.engine.scheduling.recomputation import recomputing
from beliefd_server.engine.scheduling.schedule import Schedule, in_order
from beliefd_server.engine.scheduling.slices import UNSLICED, best_to_fix, fix, order_of
from beliefd_server.resources.job import Job, format_bytes

_MEMORY_SHARE = 7 / 8  # the rest stays free for short queries
_REUSED_BYTES = 224 * 2**20  # a worker keeps an arena of this size for the next query
_TABLES_AT_ONCE = 8  # a part whose largest table fits so many times needs no slices
_SMALLEST_SLICED = 2**-12  # of the memory; smaller tables are not what fills it

_REAL_TIME = 1.5  # a large plan waits for memory, and so takes longer than its guess
_IN_MAIN_MEMORY = 1.25  # and longer still where its tables pass every cache
_PER_SLICE, _PER_FRESH_BYTE = 100_000.0, 0.25  # nanoseconds
_LITTLE_REPEATED = 1.5  # times the plan's time; such recomputation is not worth slicing away
_MUCH_REPEATED = 8  # then another kind of order may slice better

# Seconds.
_SURE_TO_RUN = 1.0  # a shorter plan that fits is run whatever the deadline
_SHORTEST_SEARCH, _FRESH_SEARCH, _LONGEST_SEARCH = 0.01, 0.5, 20.0

_SEARCH_SHARE = 0.1  # of the predicted time may go into orders that suit the slices
_BEYOND_A_SEARCH = 1e6  # times the time allowed


def scheduled(
    model: Model, problem: Problem, plan: Plan, job: Job, reserved: int = 0
) -> list[Schedule]:
    """The quickest way found to run a plan in the job's memory, for each part that it falls into.

    It refuses if that is too slow. A lease also counts `reserved` entries.
    """
    if plan.estimated_ns == math.inf:
        raise too_slow((plan.operations if plan.operations < math.inf else plan.entries) / 1e9, job)
    room, whole = _MEMORY_SHARE * job.room() - 8 * reserved, in_order(recycled(plan))
    fits, small = whole.cost.bytes <= room, min(room, _REUSED_BYTES)
    if whole.cost.bytes <= small:
        schedules = [whole]
    elif fits:
        # It is often quicker in less memory, and then leaves more to other queries too.
        schedules = [_quickest(whole, _Slicing(problem, plan, small, job).search())]
    else:
        schedules, order = [], order_of(plan, problem.stage)
        parts = split(problem, plan, room / 8 / _TABLES_AT_ONCE)
        for part in parts:
            own_plan = build_plan(part, order, False) if len(parts) > 1 else plan
            schedules.append(_fitted(model, _Slicing(part, own_plan, room, job)))
    seconds = sum(map(_seconds, schedules))
    if seconds > max(seconds_allowed(job), _SURE_TO_RUN * fits):
        job.check()
        raise too_slow(seconds, job)
    return [schedule._replace(reserved=reserved) for schedule in schedules]


@dataclass(frozen=True)
class _Slicing:
    problem: Problem
    plan: Plan
    room: float
    job: Job

    def search(self, seconds: float = 0) -> Schedule | None:
        """Fix one variable after another, while fewer recomputations may make up for more slices.

        After each, the order gets a local search of so many seconds.
        """
        problem, plan, slices, best = self.problem, self.plan, UNSLICED, None
        while plan.estimated_ns < math.inf:
            if seconds:
                plan = _reordered(problem, plan, seconds, self.job)
            if best and slices.number * plan.estimated_ns > best.estimated_ns:
                break
            schedule = recomputing(plan, self.room, self.job.stop)
            self.job.check()
            if schedule:
                best = _quickest(schedule._replace(slices=slices), best)
                if schedule.plan.estimated_ns < _LITTLE_REPEATED * plan.estimated_ns:
                    break
            variable = best_to_fix(problem, plan)
            if variable is None or self._is_futile(plan, slices.number):
                break
            problem, slices = fix(problem, slices, variable)
            plan = build_plan(problem, order_of(plan, problem.stage), False)
        return best

    def _is_futile(self, plan: Plan, slices: int) -> bool:
        is_small = 8 * plan.largest_table < _SMALLEST_SLICED * self.room
        return is_small or 8 * len(plan.tensors) > self.room or slices > 1e200


def _fitted(model: Model, slicing: _Slicing) -> Schedule:
    """Slice under the plan's own order, and then, if there is time to gain, under better ones."""
    problem, job = slicing.problem, slicing.job
    rooms = {min(slicing.room, _REUSED_BYTES), slicing.room}
    best, slicing = _best_of(*(replace(slicing, room=room) for room in rooms))
    is_slow = _seconds(best) > 2 * _FRESH_SEARCH
    if is_slow and (not best or best.estimated_ns > _MUCH_REPEATED * slicing.plan.estimated_ns):
        # A sweep is wide everywhere, and a greedy order only in a few places.
        seconds = min(_SEARCH_SHARE * _seconds(best), _FRESH_SEARCH)
        other = replace(slicing, plan=searched_plan(problem, model.orders.cache, seconds, job))
        if _seconds(schedule := other.search()) < _seconds(best):
            best, slicing = schedule, other
    if best is None:
        raise QueryTooLargeError(
            f"the exact answer cannot be cut to fit the limit of {format_bytes(job.memory.limit)} "
            "of memory; ask for fewer variables, or raise the server's --query-memory"
        )
    return _improved(best, slicing)


def _improved(best: Schedule, slicing: _Slicing) -> Schedule:
    """An order that is refined as the slices are chosen can need a thousand times fewer."""
    searched, allowed = 0.0, seconds_allowed(slicing.job)
    while (seconds := _seconds(best)) < _BEYOND_A_SEARCH * allowed:
        most = min(max(4 * searched, _FRESH_SEARCH), _LONGEST_SEARCH)
        search = min(_SEARCH_SHARE * min(seconds, allowed), most)
        is_lean = best.estimated_ns < _LITTLE_REPEATED * slicing.plan.estimated_ns
        if search < max(2 * searched, _FRESH_SEARCH if is_lean else _SHORTEST_SEARCH):
            break
        if searched and seconds > allowed:
            break
        best = _quickest(best, slicing.search(search / (len(best.slices.lengths) + 1)))
        searched = search
    return best


def _best_of(*slicings: _Slicing) -> tuple[Schedule | None, _Slicing]:
    return min(((each.search(), each) for each in slicings), key=lambda pair: _seconds(pair[0]))


def _reordered(problem: Problem, plan: Plan, seconds: float, job: Job) -> Plan:
    order = Order(order_of(plan, problem.stage), plan.operations, is_final=False)
    other = build_plan(problem, refined_order(problem, order, seconds, job.stop).variables, False)
    return min(plan, other, key=lambda each: each.estimated_ns)


def _quickest(schedule: Schedule, other: Schedule | None) -> Schedule:
    return other if other and _seconds(other) < _seconds(schedule) else schedule


def _seconds(schedule: Schedule | None) -> float:
    if schedule is None:
        return math.inf
    size = schedule.cost.bytes
    nanoseconds = _REAL_TIME * schedule.estimated_ns + _PER_SLICE * schedule.slices.number
    if size > _REUSED_BYTES:
        nanoseconds = _IN_MAIN_MEMORY * nanoseconds + _PER_FRESH_BYTE * size
    return nanoseconds / 1e9
