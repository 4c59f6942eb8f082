"""Running weighted mini-bucket elimination (Liu and Ihler), in logarithms.

A bucket's parts are first made to agree on the variables that they share (moment matching), which
leaves their product alone and tightens the bound. A sum is split by Hölder's inequality, with
equal weights. Each part's table has the bucket's variable as its first axis.
"""

from typing import NamedTuple, cast

import numpy as np

from beliefd_server.engine.dense.contraction import extend_offsets
from beliefd_server.engine.dense.semiring import LOG_MAX, LOG_SUM, add_scaled, fill, plus
from beliefd_server.engine.dense.sources import Sources, values_of
from beliefd_server.engine.minibuckets.layout import NONE, Buckets
from beliefd_server.jit.arrays import Integers, Pointer, Record, Records, Stop
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import integers, is_stopped, pointer

_MATCHED_WITH = 3  # each part is matched with so many of those before it
_LONG_RUN = 32
_MULTIPLY = cast(int, np.int64(-1))
"""What a sweep does unless it projects in a semiring. A literal would get its own compilation."""


class _Scratch(NamedTuple):
    """Scratch space for one bucket."""

    axes: Records
    strides: Integers
    """For each variable, its stride in the smaller table of a sweep; 0 between sweeps."""
    first_marginal: Pointer
    second_marginal: Pointer
    offsets: Pointer
    tables: Pointer


@kernel
def fill_buckets(layout: Buckets, sources: Sources, stop: Stop) -> float:
    """Compute every message, and return ln of an upper bound on the problem's value."""
    strides = np.zeros(len(layout.buckets), np.int64)
    table_start = np.empty(len(layout.factors), np.int64)
    free, room = pointer(sources.arena, layout.messages), layout.largest_table + 1
    offsets, tables = integers(pointer(free, 2 * room)), pointer(free, 3 * room)
    scratch = _Scratch(layout.axes, strides, free, pointer(free, room), offsets, tables)
    for variable in layout.order:
        if is_stopped(stop):
            return -np.inf
        _multiply_parts(layout.factors, sources, scratch, layout.buckets[variable], table_start)
        _send_messages(layout.factors, sources, scratch, layout.buckets[variable], table_start)

    log_bound, index = 0.0, layout.buckets[-1].first_factor
    while index != NONE:
        log_bound += values_of(sources, layout.factors[index])[0]
        index = layout.factors[index].following
    return log_bound


@inlined
def score_states(
    layout: Buckets, sources: Sources, variable: int, states: Integers, into: Pointer
) -> None:
    """ln of a bucket's product for each of its states, given those of the later variables."""
    bucket = layout.buckets[variable]
    fill(into, 0.0, bucket.length)
    index = bucket.first_factor
    while index != NONE:
        factor, offset, stride = layout.factors[index], 0, 0
        for at in range(np.uint64(factor.first_axis), np.uint64(factor.end_axis)):
            axis = layout.axes[at]
            if axis.variable == variable:
                stride = axis.stride
            else:
                offset += axis.stride * states[np.uint64(axis.variable)]
        values = pointer(values_of(sources, factor), offset)
        for state in range(bucket.length):
            into[state] += values[state * stride]
        index = factor.following


@inlined
def promised(layout: Buckets, sources: Sources, variable: int, states: Integers) -> float:
    """ln of the product of a bucket's messages, at the states of the later variables."""
    bucket, total = layout.buckets[variable], 0.0
    for index in range(bucket.first_message, bucket.end_message):
        message, offset = layout.factors[index], 0
        for at in range(np.uint64(message.first_axis), np.uint64(message.end_axis)):
            offset += layout.axes[at].stride * states[np.uint64(layout.axes[at].variable)]
        total += pointer(sources.arena, message.source_start)[offset]
    return total


@routine
def _multiply_parts(
    factors: Records, sources: Sources, scratch: _Scratch, bucket: Record, table_start: Integers
) -> None:
    used = 0
    for index in range(bucket.first_message, bucket.end_message):
        table_start[index] = used
        used += factors[index].entries * bucket.length
    fill(scratch.tables, 0.0, used)
    index = bucket.first_factor
    while index != NONE:
        factor = factors[index]
        for at in range(factor.first_axis, factor.end_axis):
            scratch.strides[scratch.axes[at].variable] = scratch.axes[at].stride
        table = pointer(scratch.tables, table_start[factor.consumer])
        _sweep(_MULTIPLY, scratch, factors[factor.consumer], table, values_of(sources, factor))
        _clear_strides(scratch, factor.first_axis, factor.end_axis)
        index = factor.following


@routine
def _send_messages(
    factors: Records, sources: Sources, scratch: _Scratch, bucket: Record, table_start: Integers
) -> None:
    first, end = bucket.first_message, bucket.end_message
    semiring, power = (LOG_MAX, 1) if bucket.maximises else (LOG_SUM, end - first)
    for index in range(first, end):
        part, table = factors[index], pointer(scratch.tables, table_start[index])
        _raise(table, power, part.entries * bucket.length)
        for other in range(max(first, index - _MATCHED_WITH), index):
            other_table = pointer(scratch.tables, table_start[other])
            _match(semiring, scratch, part, table, factors[other], other_table)
    for index in range(first, end):
        entries, message = factors[index].entries, values_of(sources, factors[index])
        fill(message, -np.inf, entries)
        for state in range(bucket.length):
            block = pointer(scratch.tables, table_start[index] + state * entries)
            if bucket.maximises:
                add_scaled(LOG_MAX, message, block, 0.0, entries)
            else:
                add_scaled(LOG_SUM, message, block, 0.0, entries)
        _raise(message, 1 / power, entries)


@routine
def _match(
    semiring: int,
    scratch: _Scratch,
    one: Record,
    table: Pointer,
    other: Record,
    other_table: Pointer,
) -> None:
    """Move weight between two parts until their marginals on what they share are equal."""
    entries = 1
    for at in range(one.end_axis - 1, one.first_axis - 2, -1):
        for other_at in range(other.first_axis - 1, other.end_axis):
            if scratch.axes[at].variable == scratch.axes[other_at].variable:
                scratch.strides[scratch.axes[at].variable] = entries
                entries *= scratch.axes[at].length
    first, second = scratch.first_marginal, scratch.second_marginal
    fill(first, -np.inf, entries)
    fill(second, -np.inf, entries)
    _sweep(semiring, scratch, one, table, first)
    _sweep(semiring, scratch, other, other_table, second)
    for at in range(entries):
        if first[at] == -np.inf or second[at] == -np.inf:
            first[at] = second[at] = -np.inf
        else:
            shift = (second[at] - first[at]) / 2
            first[at], second[at] = shift, -shift
    _sweep(_MULTIPLY, scratch, one, table, first)
    _sweep(_MULTIPLY, scratch, other, other_table, second)
    _clear_strides(scratch, one.first_axis - 1, one.end_axis)


@routine
def _sweep(
    operation: int, scratch: _Scratch, part: Record, table: Pointer, smaller: Pointer
) -> None:
    """Multiply a part's table by a smaller one, or project it onto that."""
    split, run = part.end_axis, 1
    while split >= part.first_axis and run < _LONG_RUN:
        split -= 1
        run *= scratch.axes[split].length
    inner, outer = scratch.offsets, pointer(scratch.offsets, run)
    _list_offsets(scratch, inner, split, part.end_axis)
    for block in range(_list_offsets(scratch, outer, part.first_axis - 1, split)):
        own, theirs = pointer(table, block * run), pointer(smaller, outer[block])
        if operation == _MULTIPLY:
            for at in range(run):
                own[at] += theirs[inner[at]]
        elif operation == LOG_MAX:
            for at in range(run):
                theirs[inner[at]] = plus(LOG_MAX, theirs[inner[at]], own[at])
        else:
            for at in range(run):
                theirs[inner[at]] = plus(LOG_SUM, theirs[inner[at]], own[at])


@inlined
def _list_offsets(scratch: _Scratch, offsets: Pointer, first_axis: int, end_axis: int) -> int:
    offsets[0], count = np.int64(0), 1
    for at in range(end_axis - 1, first_axis - 1, -1):
        length, stride = scratch.axes[at].length, scratch.strides[scratch.axes[at].variable]
        count = extend_offsets(offsets, count, length, stride)
    return count


@inlined
def _clear_strides(scratch: _Scratch, first_axis: int, end_axis: int) -> None:
    for at in range(first_axis, end_axis):
        scratch.strides[scratch.axes[at].variable] = 0


@inlined
def _raise(logarithms: Pointer, power: float, count: int) -> None:
    if power != 1:
        for at in range(count):
            logarithms[at] *= power
