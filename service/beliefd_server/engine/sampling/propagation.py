"""Loopy belief propagation. Its messages only guide a sampler, whose weights undo their errors."""

import math
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.sources import Sources, values_of
from beliefd_server.jit.arrays import Floats, Integers, Record, Records, Stop
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

# Any positive message is a valid guide, and these floors keep every quotient finite.
_FAINTEST_INCOMING, _FAINTEST_OUTGOING = 1e-30, 1e-300


class _Messages(NamedTuple):
    """Between each tensor and the variable of each of its axes, with an entry for each state."""

    start: Integers
    """For each axis."""
    log_sent: Floats
    """From the tensor, as last sent."""
    incoming: Floats
    outgoing: Floats
    log_beliefs: Floats
    """The sum of all that a variable has been sent, with an entry for every state of the model."""
    state_start: Integers


@kernel
def propagate(
    schedule: Records,
    axes: Records,
    sources: Sources,
    state_start: Integers,
    message_start: Integers,
    stop: Stop,
) -> Floats:
    """ln of each axis's message to its variable, once the scheduled tensors have sent in turn."""
    size, beliefs = message_start[-1], np.zeros(state_start[-1])
    messages = _Messages(
        message_start, np.zeros(size), np.empty(size), np.empty(size), beliefs, state_start
    )
    cursors = np.empty(len(axes), np.int64)
    for tensor in schedule:
        if is_stopped(stop):
            break
        for at in range(tensor.first_axis, tensor.end_axis):
            _listen(messages, axes[at], message_start[at])
        _multiply(messages, tensor, axes, sources, cursors)
        for at in range(tensor.first_axis, tensor.end_axis):
            _send(messages, axes[at], message_start[at])
    return messages.log_sent


@routine
def _listen(messages: _Messages, axis: Record, start: int) -> None:
    """What a variable believes, apart from what this tensor has told it."""
    beliefs, largest = messages.state_start[axis.variable] - start, -np.inf
    for at in range(start, start + axis.length):
        messages.incoming[at] = messages.log_beliefs[beliefs + at] - messages.log_sent[at]
        largest = max(largest, messages.incoming[at])
    for at in range(start, start + axis.length):
        messages.incoming[at] = max(math.exp(messages.incoming[at] - largest), _FAINTEST_INCOMING)
        messages.outgoing[at] = 0.0


@routine
def _multiply(
    messages: _Messages, tensor: Record, axes: Records, sources: Sources, cursors: Integers
) -> None:
    """Sum the tensor times all that comes in onto each axis. `cursors` count through its states."""
    values, offset = values_of(sources, tensor), 0
    for at in range(tensor.first_axis, tensor.end_axis):
        cursors[at] = messages.start[at]
    for _ in range(tensor.entries):
        if values[offset] > 0:
            _spread(messages, tensor, cursors, values[offset])
        offset += _advance(messages.start, tensor, axes, cursors)


@inlined
def _spread(messages: _Messages, tensor: Record, cursors: Integers, term: float) -> None:
    for at in range(tensor.first_axis, tensor.end_axis):
        term *= messages.incoming[cursors[at]]
    for at in range(tensor.first_axis, tensor.end_axis):
        messages.outgoing[cursors[at]] += term


@inlined
def _advance(start: Integers, tensor: Record, axes: Records, cursors: Integers) -> int:
    """Go to the next entry, and return how far off it lies."""
    distance = 0
    for at in range(tensor.end_axis - 1, tensor.first_axis - 1, -1):
        cursors[at] += 1
        distance += axes[at].stride
        if cursors[at] < start[at + 1]:
            break
        cursors[at] = start[at]
        distance -= axes[at].stride * axes[at].length
    return distance


@routine
def _send(messages: _Messages, axis: Record, start: int) -> None:
    beliefs, largest = messages.state_start[axis.variable] - start, _FAINTEST_OUTGOING
    for at in range(start, start + axis.length):
        messages.outgoing[at] /= messages.incoming[at]
        largest = max(largest, messages.outgoing[at])
    for at in range(start, start + axis.length):
        log_message = math.log(max(messages.outgoing[at] / largest, _FAINTEST_OUTGOING))
        messages.log_beliefs[beliefs + at] += log_message - messages.log_sent[at]
        messages.log_sent[at] = log_message
