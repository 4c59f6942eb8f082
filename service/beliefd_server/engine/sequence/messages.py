"""Arithmetic on messages, which lose no entry however small it gets.

An entry that is not negative is a probability, and a negative one is the logarithm of a
probability below SMALLEST_TRUSTED. So the usual message is plain numbers, and a state that has
been all but ruled out for a million steps can still turn out to be the true one.
"""

import math

import numpy as np

from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.jit.arrays import Pointer
from beliefd_server.jit.compiler import inlined, routine

LOG_SMALLEST_TRUSTED = math.log(SMALLEST_TRUSTED)


@inlined
def log_of(entry: float) -> float:
    return entry if entry < 0 else math.log(entry)


@inlined
def any_between(entries: Pointer, count: int, low: float, high: float) -> bool:
    """Counts them all, because a loop with an early exit would not vectorise."""
    found = 0
    for at in range(count):
        found += (low < entries[at]) & (entries[at] < high)
    return found > 0


@inlined
def has_logs(message: Pointer, count: int) -> bool:
    return any_between(message, count, -np.inf, 0.0)


@inlined
def normalise(plain: Pointer, into: Pointer, count: int) -> float:
    """Scale to a sum of one, and return the sum. With a sum of zero, `into` stays as it was."""
    total = 0.0
    for at in range(count):
        total += plain[at]
    if total > 0:
        scale = 1 / total
        for at in range(count):
            into[at] = plain[at] * scale
    return total


@routine
def normalise_logs(logs: Pointer, into: Pointer, count: int, smallest_plain: float) -> float:
    """`normalise` for logarithms. Those below `smallest_plain` stay logarithms."""
    largest = largest_of(logs, count)
    if largest == -np.inf:
        return largest
    total = 0.0
    for at in range(count):
        total += math.exp(logs[at] - largest)
    log_total = math.log(total)
    for at in range(count):
        entry = logs[at] - largest
        into[at] = entry - log_total
        if not -np.inf < into[at] < smallest_plain:
            into[at] = math.exp(entry) / total
    return largest + log_total


@inlined
def subtract_largest(logs: Pointer, into: Pointer, count: int) -> float:
    largest = largest_of(logs, count)
    for at in range(count):
        into[at] = logs[at] - largest
    return largest


@inlined
def largest_of(entries: Pointer, count: int) -> float:
    largest = -np.inf
    for at in range(count):
        largest = entries[at] if entries[at] > largest else largest
    return largest


@inlined
def combine(belief: Pointer, beta: Pointer, into: Pointer, count: int) -> bool:
    """The interface's posterior, in plain numbers. Returns whether there is one."""
    if not (has_logs(belief, count) or has_logs(beta, count)):
        for at in range(count):
            into[at] = belief[at] * beta[at]
        if normalise(into, into, count) >= SMALLEST_TRUSTED:
            return True
    for at in range(count):
        into[at] = log_of(belief[at]) + log_of(beta[at])
    return normalise_logs(into, into, count, -np.inf) > -np.inf
