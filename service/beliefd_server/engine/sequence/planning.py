"""Planning the step that a loop repeats."""

import math
from enum import Enum, auto

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.ordering.greedy import HEURISTICS, greedy_order
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    ALL_ONES,
    AXIS,
    FREE,
    FROM_TABLES,
    FROM_WEIGHTS,
    MAXIMISED,
    NOTHING_KEPT,
    TENSOR,
    WEIGHTED,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.sequence.messages import LOG_SMALLEST_TRUSTED
from beliefd_server.engine.sequence.slices import TwoSlices
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK, LINE, SHIFT, Sweep
from beliefd_server.jit.arrays import Integers, Records
from beliefd_server.resources.job import Cost, Job, format_bytes

NEEDED = 8
"""A role that only keeps a variable from being pruned."""

_MESSAGES_AT_ONCE = 6  # two in the workspace, and those that the caller keeps
_MOST_ATTEMPTS = 4 * HEURISTICS
_WORTH_AN_ATTEMPT = 2_000  # nanoseconds of running, for each axis of the problem


class PassKind(Enum):
    """What a step receives, and what it makes of it."""

    BELIEF = auto()
    """From the belief before it, the belief after it."""
    FUTURE = auto()
    """From the future after it, the future before it."""
    CHOICE = auto()
    """From the future after it and the states before it, its own states."""
    BLIND_CHOICE = auto()
    """The same, where there is no evidence and so no future."""


def plan_sweep(
    slices: TwoSlices,
    steps: Steps,
    course: PassKind,
    roles: Integers,
    known: Integers,
    sliced: Integers,
    job: Job,
) -> Sweep:
    """`known` is the interface before the first step: BLANK, or a state if every step has one.

    The plan is for steps where all of `sliced` have states. It reads only those parts of tables.
    """
    graph, is_open = slices.graph, known == BLANK
    before, after = slices.previous[is_open], slices.interface[is_open]
    size = math.prod(slices.lengths[is_open].tolist()) if course != PassKind.BLIND_CHOICE else 0
    _require_room(slices, after, _MESSAGES_AT_ONCE * size, job)

    observed = np.full(len(graph.cardinality), FREE)
    observed[steps.variables] = WEIGHTED
    observed[sliced] = 0
    observed[after[observed[after] == 0]] = WEIGHTED  # the message has an axis for it
    chooses = course in (PassKind.CHOICE, PassKind.BLIND_CHOICE)
    observed[slices.previous if chooses else slices.previous[~is_open]] = 0
    roles = roles.copy()
    roles[slices.interface] |= NEEDED
    kept = NOTHING_KEPT if chooses else after if course == PassKind.BELIEF else before
    problem = prune_and_slice(graph, observed, roles, kept, 0)
    tensors = np.flatnonzero(problem.tensors["source"] == FROM_TABLES)
    owners = graph.table_start.searchsorted(problem.tensors["source_start"][tensors])
    shifts = _list_shifts(slices, tensors, owners, observed)
    problem.tensors["varies"][shifts["tensor"]] = True
    if size:
        sender = before if course == PassKind.BELIEF else after
        problem = _with_input(problem, slices, sender, FROM_WEIGHTS)
    for variable in sorted(set(kept.tolist()) - set(problem.axes["variable"].tolist())):
        problem = _with_input(problem, slices, np.array([variable]), ALL_ONES)

    plan = _best_plan(problem, len(steps), job)
    _require_room(slices, after, _MESSAGES_AT_ONCE * size + plan.entries, job)
    states = np.zeros(len(observed) + 1, np.int64)
    states[slices.previous] = known.clip(0)
    log_floor = steps.log_floor + slices.log_floors[owners].sum()
    return Sweep(
        plan=plan,
        tables=slices.tables,
        codes=steps.codes,
        likelihoods=np.array([np.exp(steps.log_likelihoods), steps.log_likelihoods]),
        starts=steps.starts,
        lines=_list_lines(slices, steps, known),
        shifts=shifts,
        is_sliced=observed >= 0,
        states=states,
        received=size,
        sent=0 if chooses else size,
        maximises=bool((roles & MAXIMISED).any()),
        safe_entry=math.exp(min(LOG_SMALLEST_TRUSTED - log_floor, 1)),
    )


def known_throughout(slices: TwoSlices, steps: Steps, known: Integers | int = 0) -> Integers:
    """Of the interface's states before the steps, those of variables that stay in sight."""
    is_seen = np.zeros(len(slices.graph.cardinality), np.bool_)
    is_seen[steps.always_seen] = True
    return np.where(is_seen[slices.interface], known, BLANK)


def strides_of(lengths: Integers) -> Integers:
    """Of a row-major table."""
    return np.cumprod(lengths[::-1])[::-1] // lengths


def _require_room(slices: TwoSlices, carried: Integers, entries: int, job: Job) -> None:
    if entries > job.memory.limit or not job.fits(Cost(0, 8.0 * entries)):
        digits = np.log10(slices.graph.cardinality[carried]).sum()
        raise QueryTooLargeError(
            f"one step needs at least {format_bytes(8 * min(entries, 2**60))} of memory, and the "
            f"limit is {format_bytes(job.memory.limit)}. Steps are linked by {len(carried):,} "
            f"hidden variables with about 10^{digits:.1f} joint states; observe more variables "
            "at every step, or raise the server's --query-memory"
        )


def _with_input(problem: Problem, slices: TwoSlices, variables: Integers, source: int) -> Problem:
    """The problem with one more factor. Its numbers, if it has any, follow the likelihoods."""
    variables = variables[slices.graph.cardinality[variables] > 1]
    axes, tensor = np.zeros(len(variables), AXIS), np.zeros(1, TENSOR)
    axes["variable"], axes["length"] = variables, slices.graph.cardinality[variables]
    axes["stride"] = strides_of(axes["length"])
    tensor["first_axis"], tensor["end_axis"] = len(problem.axes), len(problem.axes) + len(axes)
    tensor["entries"], tensor["varies"] = axes["length"].prod(), source == FROM_WEIGHTS
    tensor["source"], tensor["source_start"] = source, slices.graph.state_start[-1]
    return problem._replace(
        tensors=np.concatenate([problem.tensors, tensor], dtype=TENSOR),
        axes=np.concatenate([problem.axes, axes], dtype=AXIS),
    )


def _list_shifts(
    slices: TwoSlices, tensors: Integers, owners: Integers, observed: Integers
) -> Records:
    shifts = []
    lengths, is_sliced = slices.graph.cardinality.tolist(), (observed >= 0).tolist()
    for tensor, owner in zip(tensors.tolist(), owners.tolist(), strict=True):
        stride = 1
        for member in (owner, *reversed(slices.parents[owner])):
            if is_sliced[member]:
                shifts.append((tensor, slices.graph.table_start[owner], member, stride))
            stride *= lengths[member]
    return np.array(shifts, SHIFT)


def _list_lines(slices: TwoSlices, steps: Steps, known: Integers) -> Records:
    row_of = np.zeros(len(slices.graph.cardinality), np.int64)
    row_of[steps.variables] = np.arange(len(steps.variables))
    row_of[slices.previous] = row_of[slices.interface]
    variables = np.append(steps.variables, slices.previous[known != BLANK])
    lines = np.zeros(len(variables), LINE)
    lines["variable"], lines["row"] = variables, row_of[variables]
    lines["lag"][len(steps.variables) :] = 1
    lines["first_weight"] = slices.graph.state_start[variables]
    lines["length"] = slices.graph.cardinality[variables]
    return lines


def _best_plan(problem: Problem, runs: int, job: Job) -> Plan:
    """The search does not look at the clock, so a seed always gives the same samples."""

    def attempt(number: int) -> Plan:
        order, _ = greedy_order(problem, number, np.inf, job.stop)
        job.check()
        return build_plan(problem, order, False)

    best = attempt(0)
    for number in range(1, _MOST_ATTEMPTS if best.effort < np.inf else HEURISTICS):
        if best.effort * runs < number * _WORTH_AN_ATTEMPT * (len(problem.axes) + 20):
            break
        best = min(best, attempt(number), key=lambda plan: plan.effort)
    return best
