"""Planning mini-bucket elimination (Dechter and Rish): bucket elimination with small tables.

A bucket whose product would be too large is split, and each part sends its own message. The
result is a bound, and every message bounds what its part of the network can still contribute.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.planning.plan import HOPELESS_ENTRIES
from beliefd_server.engine.planning.problem import (
    AXIS,
    FROM_STEP,
    MAX_STAGE,
    SUM_STAGE,
    TENSOR,
    Problem,
)
from beliefd_server.jit.arrays import Integers, Record, Records, Stop, record
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

NONE = -1

BUCKET = record(
    length=np.int64,  # its variable's states; 0 if the problem does not have it
    position=np.int64,  # in the order
    maximises=np.bool_,
    first_factor=np.int64,
    first_message=np.int64,  # one message for each mini-bucket
    end_message=np.int64,
    covered_by=np.int64,  # the last message whose mini-bucket had this variable
)

_MOST_AXES = 41

# Nanoseconds.
_PER_FACTOR, _PER_ENTRY, _PER_LOGARITHM = 60.0, 0.6, 15.0
_SWEEPS_TO_MATCH = 8


class Buckets(NamedTuple):
    buckets: Records
    """One for each variable, and a last one for the factors that have none."""
    factors: Records
    """The problem's tensors, then the messages.

    A message's axes follow that of the variable which it eliminates.
    """
    axes: Records
    order: Integers
    """The variables as eliminated: first the summed ones, then the maximised."""
    messages: int
    """The entries of all messages, with which the arena starts."""
    largest_table: int
    entries: int
    """The size of the arena."""
    estimated_ns: float
    """A guess at the nanoseconds that filling takes. If infinite, nothing else here is valid."""
    is_exact: bool
    """Whether no bucket was split."""


@kernel
def lay_out_buckets(
    problem: Problem, order: Integers, most_entries: int, splits_sums: bool, stop: Stop
) -> Buckets:
    """`order` has at least the problem's variables, of which none may be kept.

    A mini-bucket passes `most_entries` only if one factor does, or if sums are not to be split.
    """
    buckets, order = _open_buckets(problem, order)
    factors = np.empty(len(problem.tensors) + len(problem.axes), TENSOR)
    axes = np.empty(len(problem.axes) * (1 + min(_MOST_AXES, len(order))), AXIS)
    for at in range(len(problem.axes)):
        axes[at] = problem.axes[at]
    for index, tensor in enumerate(problem.tensors):
        factors[index] = tensor
        _put_in_bucket(buckets, factors, axes, index)

    made, end_axis, messages = len(problem.tensors), len(problem.axes), 0
    largest, widest, estimated_ns, is_exact = 1, 1, 0.0, True
    for variable in order:
        bucket = buckets[variable]
        most = float(most_entries) if bucket.maximises or splits_sums else np.inf
        bucket.first_message, waiting, width = made, True, 0
        while waiting and estimated_ns < np.inf:
            message = factors[made]
            message.first_axis, message.source, message.source_start = (
                end_axis + 1,
                FROM_STEP,
                messages,
            )
            members, waiting = _gather(buckets, factors, axes, variable, made, most)
            _set_strides(axes, message)
            _put_in_bucket(buckets, factors, axes, made)
            table = message.entries * bucket.length
            is_split = waiting or made > bucket.first_message
            estimated_ns += _estimate_ns(table, members, is_split, bucket.maximises)
            if table > HOPELESS_ENTRIES or is_stopped(stop):
                estimated_ns = np.inf
            made, end_axis, messages = made + 1, message.end_axis, messages + message.entries
            largest, width, is_exact = max(largest, table), width + table, is_exact and not is_split
        bucket.end_message, widest = made, max(widest, width)
    # After the messages: two marginals, a list of offsets, and the tables of one bucket.
    entries = messages + 3 * (largest + 1) + widest
    return Buckets(
        buckets, factors[:made], axes, order, messages, largest, entries, estimated_ns, is_exact
    )


@allocating
def _open_buckets(problem: Problem, order: Integers) -> tuple[Records, Integers]:
    buckets = np.zeros(len(problem.stage), BUCKET)
    for index, bucket in enumerate(buckets):
        bucket.first_factor = bucket.covered_by = NONE
        bucket.position, bucket.maximises = len(order), problem.stage[index] == MAX_STAGE
    for axis in problem.axes:
        buckets[axis.variable].length = axis.length
    staged, count = np.empty(len(order), np.int64), 0
    for stage in (SUM_STAGE, MAX_STAGE):
        for variable in order:
            if buckets[variable].length and problem.stage[variable] == stage:
                staged[count], buckets[variable].position = variable, count
                count += 1
    return buckets, staged[:count]


@inlined
def _put_in_bucket(buckets: Records, factors: Records, axes: Records, index: int) -> None:
    """That of the first of its variables to be eliminated."""
    factor, first = factors[index], len(buckets) - 1
    for at in range(factor.first_axis, factor.end_axis):
        if buckets[axes[at].variable].position < buckets[first].position:
            first = axes[at].variable
    factor.consumer = NONE
    factor.following, buckets[first].first_factor = buckets[first].first_factor, index


@routine
def _gather(
    buckets: Records, factors: Records, axes: Records, variable: int, made: int, most: float
) -> tuple[int, bool]:
    """Form one mini-bucket, largest factors first. Return their number, and whether any is left."""
    message, bucket = factors[made], buckets[variable]
    own = axes[message.first_axis - 1]
    own.variable, own.length, bucket.covered_by = variable, bucket.length, made
    message.end_axis, message.entries, members = message.first_axis, 1, 0
    while True:
        largest, waiting, index = NONE, False, bucket.first_factor
        while index != NONE:
            factor = factors[index]
            if factor.consumer == NONE:
                growth = _growth(buckets, axes, factor, made)
                if growth == 1:
                    factor.consumer, members = made, members + 1
                else:
                    waiting = True
                    fits = message.entries == 1 or growth * message.entries * bucket.length <= most
                    if fits and (largest == NONE or factor.entries > factors[largest].entries):
                        largest = index
            index = factor.following
        if largest == NONE:
            return members, waiting
        if _growth(buckets, axes, factors[largest], made) * message.entries > HOPELESS_ENTRIES:
            message.entries = HOPELESS_ENTRIES
            return members, False
        _cover(buckets, axes, factors[largest], message, made)


@inlined
def _growth(buckets: Records, axes: Records, factor: Record, made: int) -> float:
    growth = 1.0
    for at in range(factor.first_axis, factor.end_axis):
        if buckets[axes[at].variable].covered_by != made:
            growth *= axes[at].length
    return growth


@inlined
def _cover(buckets: Records, axes: Records, factor: Record, message: Record, made: int) -> None:
    """Give the message the factor's variables, keeping its axes in elimination order."""
    for new in range(factor.first_axis, factor.end_axis):
        bucket = buckets[axes[new].variable]
        if bucket.covered_by != made:
            at = message.end_axis
            while buckets[axes[at - 1].variable].position > bucket.position:
                axes[at] = axes[at - 1]
                at -= 1
            axes[at], bucket.covered_by = axes[new], made
            message.end_axis += 1
            message.entries *= bucket.length


@inlined
def _set_strides(axes: Records, message: Record) -> None:
    stride = 1
    for at in range(message.end_axis - 1, message.first_axis - 2, -1):
        axes[at].stride = stride
        stride *= axes[at].length


@inlined
def _estimate_ns(table: int, members: int, is_split: bool, maximises: bool) -> float:
    sweeps = 1 + members + is_split * _SWEEPS_TO_MATCH
    logarithms = 0 if maximises else 1 + is_split * _SWEEPS_TO_MATCH // 2
    return _PER_FACTOR * sweeps + table * (_PER_ENTRY * sweeps + _PER_LOGARITHM * logarithms)
