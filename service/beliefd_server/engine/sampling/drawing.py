"""The one sampler: each variable in turn, in proportion to the product of its factors.

A step works on many draws at once, as lanes. Its distribution for one setting of the earlier
variables is a row: each state's cumulative probability and then, if the step weighs, ln of each
state's weight.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.dense.sources import Sources, values_of
from beliefd_server.engine.planning.problem import AXIS
from beliefd_server.jit.arrays import (
    Floats,
    Integers,
    Pointer,
    Record,
    Records,
    Stop,
    record,
)
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

States = NDArray[np.uint16]
"""With axes (line, draw). Each variable has a line, and axes name lines where they run."""

STEP = record(
    variable=np.int64,
    line=np.int64,
    length=np.int64,
    width=np.int64,  # of a row
    weighs=np.bool_,
    log_floor=np.float64,  # if it weighs: a possible state's least chance, over the likeliest's
    first_factor=np.int64,
    end_factor=np.int64,
    first_axis=np.int64,  # in the scopes: the earlier variables that its factors have
    end_axis=np.int64,
    entries=np.float64,  # of all its rows
    table=np.int64,  # where those lie in the room, or UNTABULATED
)
UNTABULATED = -1

_MOST_LANES = 256
_ROW_ENTRIES = 2**14
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Program(NamedTuple):
    steps: Records
    factors: Records
    axes: Records
    scopes: Records
    sources: Sources
    """Only logarithms give weights."""
    room: Floats
    """The rows of the steps that have few. The others work theirs out for each draw."""


class _Lanes(NamedTuple):
    """Scratch space, with an entry or a row for each lane."""

    offsets: Integers
    places: Integers
    numbers: Floats
    rows: Floats


@kernel
def find_scopes(steps: Records, factors: Records, axes: Records, lines: int) -> Records:
    scopes = np.empty((factors["end_axis"] - factors["first_axis"]).sum(), AXIS)
    seen_by, made = np.full(lines, -1), 0
    for step in steps:
        seen_by[step.line], step.first_axis, step.entries = step.line, made, step.width
        for factor in factors[step.first_factor : step.end_factor]:
            for axis in axes[factor.first_axis : factor.end_axis]:
                if seen_by[axis.variable] != step.line:
                    seen_by[axis.variable], scopes[made] = step.line, axis
                    scopes[made].stride = min(step.entries, 2.0**62)
                    step.entries *= axis.length
                    made += 1
        step.end_axis = made
    return scopes


@kernel
def tabulate(program: Program, lines: int, stop: Stop) -> None:
    lanes = _open_lanes(program.steps, _MOST_LANES)
    states = np.empty((lines, len(lanes.offsets)), np.uint16)
    for step in program.steps:
        if step.table == UNTABULATED or is_stopped(stop):
            continue
        rows = int(step.entries) // step.width
        for first in range(0, rows, len(lanes.offsets)):
            count = min(len(lanes.offsets), rows - first)
            for axis in program.scopes[step.first_axis : step.end_axis]:
                for lane in range(count):
                    entry = (first + lane) * step.width
                    states[axis.variable, lane] = entry // axis.stride % axis.length
            into = pointer(program.room, step.table + first * step.width)
            _fill_rows(program, step, states, np.int64(0), count, lanes, into)


@kernel
def draw(
    program: Program, seed: int, first_draw: int, states: States, log_weights: Floats, stop: Stop
) -> None:
    """Fill the steps' lines of `states`, and add to each draw's weight."""
    lanes = _open_lanes(program.steps, len(log_weights))
    for first in range(0, len(log_weights), len(lanes.offsets)):
        if is_stopped(stop):
            return
        count = min(len(lanes.offsets), len(log_weights) - first)
        for step in program.steps:
            rows = _find_rows(program, step, states, first, count, lanes)
            _randomise(pointer(lanes.numbers, 0), seed, step.variable, first_draw + first, count)
            drawn = _line(states, step.line, first)
            _pick(rows, step.length, lanes, drawn, count)
            if step.weighs:
                _add_weights(rows, step.length, lanes, drawn, pointer(log_weights, first), count)


@kernel
def weigh(program: Program, states: States, log_weights: Floats, stop: Stop) -> None:
    """Add the weight that each draw would have, had this program made it."""
    lanes = _open_lanes(program.steps, len(log_weights))
    for first in range(0, len(log_weights), len(lanes.offsets)):
        count = min(len(lanes.offsets), len(log_weights) - first)
        for step in program.steps:
            if step.weighs and not is_stopped(stop):
                rows = _find_rows(program, step, states, first, count, lanes)
                drawn = _line(states, step.line, first)
                _add_weights(rows, step.length, lanes, drawn, pointer(log_weights, first), count)


@allocating
def _open_lanes(steps: Records, draws: int) -> _Lanes:
    longest = 1
    for step in steps:
        longest = max(longest, step.width)
    count = max(min(_MOST_LANES, _ROW_ENTRIES // longest, draws), 1)
    offsets, places = np.empty(count, np.int64), np.empty(count, np.int64)
    return _Lanes(offsets, places, np.empty(count), np.empty(count * longest))


@inlined
def _line(states: States, line: int, first: int | np.int64) -> Pointer:
    return pointer(states, line * states.shape[1] + first)


@inlined
def _find_rows(
    program: Program, step: Record, states: States, first: int, count: int, lanes: _Lanes
) -> Pointer:
    """Each lane's row lies at its offset from the result."""
    if step.table != UNTABULATED:
        _locate(program.scopes, step, step.line, states, first, count, pointer(lanes.offsets, 0))
        return pointer(program.room, step.table)
    _fill_rows(program, step, states, first, count, lanes, pointer(lanes.rows, 0))
    for lane in range(count):
        lanes.offsets[lane] = lane * step.width
    return pointer(lanes.rows, 0)


@inlined
def _locate(
    axes: Records,
    table: Record,
    own: int,
    states: States,
    first: int | np.int64,
    count: int,
    offsets: Pointer,
) -> int:
    """Find each lane's place in a table, and return the stride of the line that is left open."""
    own_stride = 0
    for lane in range(count):
        offsets[lane] = 0
    for at in range(table.first_axis, table.end_axis):
        stride, drawn = axes[at].stride, _line(states, axes[at].variable, first)
        if axes[at].variable == own:
            own_stride = stride
        else:
            for lane in range(count):
                offsets[lane] += stride * drawn[lane]
    return own_stride


@routine
def _fill_rows(
    program: Program,
    step: Record,
    states: States,
    first: int | np.int64,
    count: int,
    lanes: _Lanes,
    rows: Pointer,
) -> None:
    length, width, in_logs = step.length, step.width, program.sources.in_logs
    offsets, promised = pointer(lanes.offsets, 0), pointer(lanes.numbers, 0)
    for at in range(count * width):
        rows[at] = 0.0 if in_logs else 1.0
    for lane in range(count):
        promised[lane] = 0.0
    for index in range(step.first_factor, step.end_factor):
        factor = program.factors[index]
        stride = _locate(program.axes, factor, step.line, states, first, count, offsets)
        values = values_of(program.sources, factor)
        if factor.divides:
            for lane in range(count):
                promised[lane] += values[offsets[lane]]
            continue
        for state in range(length):
            for lane in range(count):
                at, value = lane * width + state, values[offsets[lane] + state * stride]
                rows[at] = rows[at] + value if in_logs else rows[at] * value
    for lane in range(count):
        row = pointer(rows, lane * width)
        if step.weighs:
            _finish_guess(row, length, step.log_floor, promised[lane])
        else:
            if in_logs:
                _exponentiate(row, length, _largest(row, length))
            _accumulate(row, length)


@inlined
def _finish_guess(row: Pointer, length: int, log_floor: float, promised: float) -> None:
    """Raise the faint states to the floor, and let their weights make up for it."""
    largest, log_weights = _largest(row, length), pointer(row, length)
    least, is_dead_end = largest + log_floor, min(largest, promised) == -np.inf
    for state in range(length):
        if -np.inf < row[state] < least:
            row[state], log_weights[state] = least, row[state] - least
    _exponentiate(row, length, largest)
    log_total = largest + math.log(_accumulate(row, length))
    for state in range(length):
        log_weights[state] += -np.inf if is_dead_end else log_total - promised


@inlined
def _largest(row: Pointer, length: int) -> float:
    largest = -np.inf
    for state in range(length):
        largest = max(largest, row[state])
    return largest


@inlined
def _exponentiate(row: Pointer, length: int, largest: float) -> None:
    for state in range(length):
        row[state] = 1.0 if row[state] == largest else math.exp(row[state] - largest)


@inlined
def _accumulate(row: Pointer, length: int) -> float:
    """Dividing by the last sum gives an impossible last state exactly no share."""
    for state in range(1, length):
        row[state] += row[state - 1]
    total: float = row[length - 1]
    for state in range(length - 1):
        row[state] /= total
    return total


@inlined
def _add_weights(
    rows: Pointer, length: int, lanes: _Lanes, drawn: Pointer, into: Pointer, count: int
) -> None:
    offsets = pointer(lanes.offsets, 0)
    for lane in range(count):
        into[lane] += rows[offsets[lane] + length + drawn[lane]]


@inlined
def _randomise(uniforms: Pointer, seed: int, variable: int, first_draw: int, count: int) -> None:
    """SplitMix64, read by position: a number depends on the seed, variable and draw alone."""
    stream = _mix(_mix(np.uint64(seed)) + np.uint64(variable + 1) * _GOLDEN)
    for lane in range(count):
        bits = _mix(stream + np.uint64(first_draw + lane) * _GOLDEN)
        uniforms[lane] = np.int64(bits >> np.uint64(11)) * 2.0**-53


@inlined
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _pick(rows: Pointer, length: int, lanes: _Lanes, drawn: Pointer, count: int) -> None:
    """A binary search for each lane's number in its row, without branches."""
    offsets, places = pointer(lanes.offsets, 0), pointer(lanes.places, 0)
    uniforms = pointer(lanes.numbers, 0)
    for lane in range(count):
        places[lane] = offsets[lane]
    while length > 1:
        half = length // 2
        for lane in range(count):
            places[lane] += half * (rows[places[lane] + half - 1] <= uniforms[lane])
        length -= half
    for lane in range(count):
        drawn[lane] = places[lane] - offsets[lane]
