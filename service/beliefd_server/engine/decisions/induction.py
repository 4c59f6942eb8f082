"""Running a schedule: backward induction, from the last decision to the next one."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.decisions.schedule import (
    GAINS,
    LOSSES,
    PLAIN_CHANNELS,
    RISK,
    Schedule,
)
from beliefd_server.engine.dense.passes import forward
from beliefd_server.engine.dense.semiring import fill
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Record, Records, Stop
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

ROUNDING = 1e-13
"""Options that differ by this share of their worth tie, and the first wins."""


class _Stage(NamedTuple):
    """One stage's tables in the workspace."""

    sums: Pointer
    best: Pointer
    flags: Pointer
    """For each sum: while they grow, whether it cannot occur; then, whether it is a best one."""
    options: int
    situations: int


@kernel
def induct(
    schedule: Schedule,
    space: Floats,
    tables: Floats,
    observed: Integers,
    likelihoods: Floats,
    in_logs: bool,
    policies: NDArray[np.uint16],
    stop: Stop,
) -> Floats:
    """The best expected utility, and then that of each option of the next decision.

    `policies` gets whether each of `schedule.known` matters, and then each stage's choices.
    """
    _copy(pointer(space, 0), likelihoods)
    _copy(pointer(space, len(likelihoods)), schedule.worths)
    shifts = np.zeros(len(schedule.tensors), np.int64)
    for each in schedule.slices:
        shifts[each.tensor] += observed[each.variable] * each.stride

    flags = space.view(np.uint8)
    for step in schedule.stages:
        sums, best = pointer(space, step.sums), pointer(space, step.best)
        stage = _Stage(sums, best, pointer(flags, 8 * step.flags), step.options, step.situations)
        for at in range(step.options * step.situations):
            sums[at], stage.flags[at] = 0.0, 0
        for term in schedule.terms[step.first_term : step.end_term]:
            _split(schedule.channels, term, space, pointer(space, step.channels), in_logs)
            own = shifts[term.first_tensor : term.end_tensor]
            forward(
                _plan(schedule, term), space[term.arena :], tables, space, in_logs, False, stop, own
            )
            if is_stopped(stop):
                return np.zeros(0)
            result = pointer(space, term.result)
            _divide(schedule.channels, result, term.result_entries, in_logs)
            _add(stage, result, schedule.runs, term)
        _maximise(stage, schedule.tie)
        _choose(stage, step, schedule.known, policies, stop)

    values = np.empty(len(schedule.outputs) - 1)
    for at in range(len(values)):
        values[at] = space[schedule.outputs[0]] + space[schedule.outputs[at + 1]]
    return values


@allocating
def _plan(schedule: Schedule, term: Record) -> Plan:
    """With just what a forward pass reads."""
    tensors = schedule.tensors[term.first_tensor : term.end_tensor]
    steps = schedule.steps[term.first_step : term.end_step]
    axes = schedule.axes[term.first_axis : term.end_axis]
    return Plan(tensors, steps, axes, schedule.known[:0], 0, 0, 0, 0.0, 0.0)


@inlined
def _copy(into: Pointer, numbers: Floats) -> None:
    for at in range(len(numbers)):
        into[at] = numbers[at]


@routine
def _split(channels: int, term: Record, space: Floats, into: Pointer, in_logs: bool) -> None:
    """Lay a utility out in channels. Logarithms need signs apart, and 0 * inf is no number."""
    utility, count = pointer(space, term.utility), term.utility_entries
    fill(into, 1.0, count)
    if channels == PLAIN_CHANNELS:
        for at in range(count):
            into[GAINS * count + at] = utility[at]
        return
    for at in range(count):
        is_forbidden = utility[at] == -np.inf
        into[GAINS * count + at] = max(utility[at], 0.0)
        into[LOSSES * count + at] = 0.0 if is_forbidden else max(-utility[at], 0.0)
        into[RISK * count + at] = 1.0 if is_forbidden else 0.0
    for at in range(channels * count if in_logs else 0):
        into[at] = math.log(into[at]) if into[at] else -np.inf


@routine
def _divide(channels: int, result: Pointer, count: int, in_logs: bool) -> None:
    """Leave the conditional expectation in the first channel, or NaN where there is none."""
    if channels == PLAIN_CHANNELS:
        for at in range(count):
            result[at] = result[GAINS * count + at] / result[at] if result[at] else np.nan
        return
    never = -np.inf if in_logs else 0.0
    for at in range(count):
        gains, losses = result[GAINS * count + at], result[LOSSES * count + at]
        if result[at] == never:
            result[at] = np.nan
        elif result[RISK * count + at] > never:
            result[at] = -np.inf
        elif in_logs:
            result[at] = math.exp(gains - result[at]) - math.exp(losses - result[at])
        else:
            result[at] = (gains - losses) / result[at]


@routine
def _add(stage: _Stage, expected: Pointer, runs: Records, term: Record) -> None:
    """Add a term to the sums, repeated along the axes that it lacks."""
    inner = runs[term.end_run - 1].length
    for outer in range(stage.options * stage.situations // inner):
        start, rest = 0, outer
        for at in range(term.end_run - 2, term.first_run - 1, -1):
            start += rest % runs[at].length * runs[at].stride
            rest //= runs[at].length
        sums, flags = pointer(stage.sums, outer * inner), pointer(stage.flags, outer * inner)
        if runs[term.end_run - 1].stride:
            for at in range(inner):
                _add_one(sums, flags, at, expected[start + at])
        else:
            value = expected[start]
            for at in range(inner):
                _add_one(sums, flags, at, value)


@inlined
def _add_one(sums: Pointer, flags: Pointer, at: int, value: float) -> None:
    is_impossible = math.isnan(value)
    sums[at] += 0.0 if is_impossible else value
    flags[at] |= is_impossible


@routine
def _maximise(stage: _Stage, tie: float) -> None:
    """In a situation that cannot occur, every option counts as a best one."""
    count, best, cannot_occur = stage.situations, stage.best, stage.flags
    fill(best, -np.inf, count)
    for option in range(stage.options):
        sums, flags = pointer(stage.sums, option * count), pointer(stage.flags, option * count)
        for at in range(count):
            best[at] = sums[at] if sums[at] > best[at] else best[at]
        for at in range(count if option else 0):
            cannot_occur[at] &= flags[at]
    for option in range(stage.options - 1, -1, -1):  # the first option's flags are read to the end
        sums, flags = pointer(stage.sums, option * count), pointer(stage.flags, option * count)
        for at in range(count):
            flags[at] = cannot_occur[at] | (sums[at] >= best[at] - (ROUNDING * abs(best[at]) + tie))


@routine
def _choose(
    stage: _Stage, step: Record, known: Integers, policies: NDArray[np.uint16], stop: Stop
) -> None:
    """Drop each axis along which one option is always a best one, and take the first best."""
    outer, inner = 1, stage.situations
    for axis in range(step.first_known, step.end_known):
        length = known[axis]
        inner //= length
        policies[axis] = is_stopped(stop) or _matters(stage, outer, length, inner)
        if policies[axis]:
            outer *= length
        else:
            _drop(stage, outer, length, inner)
    choices = pointer(policies, step.first_choice)
    for option in range(stage.options - 1, -1, -1):
        flags = pointer(stage.flags, option * stage.situations)
        for at in range(outer):
            choices[at] = option if flags[at] else choices[at]


@inlined
def _matters(stage: _Stage, outer: int, length: int, inner: int) -> bool:
    for block in range(outer):
        for at in range(block * length * inner, (block * length + 1) * inner):
            option = 0
            while not _is_always_best(stage, option * stage.situations + at, length, inner):
                option += 1
                if option == stage.options:
                    return True
    return False


@inlined
def _drop(stage: _Stage, outer: int, length: int, inner: int) -> None:
    for first in range(0, stage.options * stage.situations, stage.situations):
        for block in range(outer):
            for at in range(inner):
                stage.flags[first + block * inner + at] = _is_always_best(
                    stage, first + block * length * inner + at, length, inner
                )


@inlined
def _is_always_best(stage: _Stage, start: int, length: int, stride: int) -> bool:
    is_best = True
    for state in range(length):
        is_best &= stage.flags[start + state * stride] != 0
    return is_best
