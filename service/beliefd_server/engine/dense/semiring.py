"""The four semirings (sum or max, plain or in logs), and the three loops that make a step."""

import math

import numpy as np

from beliefd_server.jit.arrays import Pointer
from beliefd_server.jit.compiler import inlined
from beliefd_server.jit.intrinsics import pointer

# Two bits: whether "plus" is the maximum, and whether numbers are logarithms.
SUM, MAX, LOG_SUM, LOG_MAX = range(4)

SMALLEST_TRUSTED = 1e-270
"""Plain numbers are never rescaled; a total below this sends the query to logarithms instead.

No entry and no derivative of the total exceeds one, because tables are conditional distributions
and likelihoods are scaled to at most one. So an underflow anywhere costs the total at most 1e-308,
and all of them together are far below the last digit of a total that passes.
"""


@inlined
def semiring_of(maximises: bool, in_logs: bool) -> int:
    return maximises * MAX + in_logs * LOG_SUM


@inlined
def zero(semiring: int) -> float:
    return -np.inf if semiring & LOG_SUM else 0.0


@inlined
def times(semiring: int, first: float, second: float) -> float:
    return first + second if semiring & LOG_SUM else first * second


@inlined
def plus(semiring: int, first: float, second: float) -> float:
    if semiring == SUM:
        return first + second
    larger = first if first > second else second
    if semiring & MAX:
        return larger
    smaller = second if first > second else first
    return larger + math.log1p(math.exp(smaller - larger)) if smaller > larger - 50 else larger


@inlined
def fill(into: Pointer, value: float, count: int) -> None:
    for at in range(count):
        into[at] = value


@inlined
def add_scaled(semiring: int, into: Pointer, vector: Pointer, scale: float, count: int) -> None:
    for at in range(count):
        into[at] = plus(semiring, into[at], times(semiring, vector[at], scale))


@inlined
def add_rows(
    semiring: int, into: Pointer, rows: Pointer, scales: Pointer, count: int, width: int
) -> None:
    """`add_scaled` for each row. Four go at once, since the wait is for `into` to be stored."""
    nothing = zero(semiring)
    for row in range(0, count - 3, 4):
        a, b, c, d = scales[row], scales[row + 1], scales[row + 2], scales[row + 3]
        if (a == nothing) & (b == nothing) & (c == nothing) & (d == nothing):
            continue
        first, second = pointer(rows, row * width), pointer(rows, (row + 1) * width)
        third, fourth = pointer(second, width), pointer(second, 2 * width)
        for at in range(width):
            front = plus(semiring, times(semiring, first[at], a), times(semiring, second[at], b))
            back = plus(semiring, times(semiring, third[at], c), times(semiring, fourth[at], d))
            into[at] = plus(semiring, into[at], plus(semiring, front, back))
    for row in range(count & -4, count):
        if scales[row] != nothing:
            add_scaled(semiring, into, pointer(rows, row * width), scales[row], width)


@inlined
def add_products(semiring: int, into: Pointer, first: Pointer, second: Pointer, count: int) -> None:
    for at in range(count):
        into[at] = plus(semiring, into[at], times(semiring, first[at], second[at]))


@inlined
def add_dot(semiring: int, into: Pointer, first: Pointer, second: Pointer, count: int) -> None:
    """A maximum does not vectorise, so its terms go in pairs, which halves the wait for `total`."""
    total, paired = into[0], count & -2 if semiring & MAX else 0
    for at in range(0, paired, 2):
        even = times(semiring, first[at], second[at])
        odd = times(semiring, first[at + 1], second[at + 1])
        total = plus(semiring, plus(semiring, even, odd), total)
    for at in range(paired, count):
        total = plus(semiring, total, times(semiring, first[at], second[at]))
    into[0] = total
