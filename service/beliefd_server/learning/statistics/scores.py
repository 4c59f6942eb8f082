"""How much one variable tells about another, given some more: the basis of scores and tests.

Each function reads the table in `cases.counts`, whose axes are (first, stratum, second). A stratum
is one configuration of the given variables.
"""

from math import lgamma, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Integers
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer
from beliefd_server.learning.counting import Cases, count_against, set_context


class Shape(NamedTuple):
    first: int
    strata: int
    second: int


@routine
def information(cases: Cases, shape: Shape) -> tuple[float, float]:
    """The gain in log-likelihood from letting the two depend, which is G²/2; and the cases."""
    gain, rows = 0.0, 0
    for stratum in range(shape.strata):
        total = _sum_margins(cases, shape, stratum)
        if total == 0:
            continue
        rows += total
        gain += _n_log_n(cases, total)
        for margin in range(shape.first + shape.second):
            gain -= _n_log_n(cases, cases.margins[margin])
        for first in range(shape.first):
            counts = _line(cases, shape, first, stratum)
            for second in range(shape.second):
                gain += _n_log_n(cases, counts[second])
    return gain * cases.unit, rows * cases.unit


@routine
def bayes_factor(cases: Cases, shape: Shape, prior_rows: float) -> tuple[float, float]:
    """The gain in the second's BDeu score from having the first as a parent; and the cases."""
    coarse = prior_rows / shape.strata
    fine = coarse / shape.first
    gain, rows = 0.0, 0
    for stratum in range(shape.strata):
        total = _sum_margins(cases, shape, stratum)
        if total == 0:
            continue
        rows += total
        gain -= _log_marginal(
            cases.unit, pointer(cases.margins, shape.first), shape.second, total, coarse
        )
        for first in range(shape.first):
            counts = _line(cases, shape, first, stratum)
            gain += _log_marginal(cases.unit, counts, shape.second, cases.margins[first], fine)
    return gain, rows * cases.unit


@kernel
def run_tests(
    cases: Cases, tests: Integers, is_pearson: bool, results: NDArray[np.float64], stop: Any
) -> None:
    """For each test (*given, y, x): its statistic, degrees of freedom and cases.

    Consecutive tests that differ only in x share their context.
    """
    cells = 0
    for number in range(len(tests)):
        if is_stopped(stop):
            return
        context, x = tests[number, :-1], tests[number, -1]
        is_new = number == 0
        for position in range(len(context)):
            is_new |= context[position] != tests[number - 1, position]
        if is_new:
            cells = set_context(cases, context)
        count_against(cases, context, x)
        y_size = cases.sizes[context[-1]]
        shape = Shape(cases.sizes[x], cells // y_size, y_size)
        gain, rows = information(cases, shape)
        results[number, 0] = _pearson(cases, shape) if is_pearson else max(2 * gain, 0.0)
        results[number, 1] = _degrees_of_freedom(cases, shape)
        results[number, 2] = rows


@inlined
def _pearson(cases: Cases, shape: Shape) -> float:
    statistic = 0.0
    for stratum in range(shape.strata):
        total = max(_sum_margins(cases, shape, stratum), 1)
        for first in range(shape.first):
            counts = _line(cases, shape, first, stratum)
            for second in range(shape.second):
                expected = cases.margins[first] / total * cases.margins[shape.first + second]
                if expected > 0:
                    statistic += (counts[second] - expected) ** 2 / expected
    return statistic * cases.unit


@inlined
def _degrees_of_freedom(cases: Cases, shape: Shape) -> int:
    """A state that a stratum never shows adds no freedom to it."""
    freedom = 0
    for stratum in range(shape.strata):
        if _sum_margins(cases, shape, stratum):
            firsts = seconds = 0
            for first in range(shape.first):
                firsts += cases.margins[first] > 0
            for second in range(shape.second):
                seconds += cases.margins[shape.first + second] > 0
            freedom += (firsts - 1) * (seconds - 1)
    return freedom


@inlined
def _sum_margins(cases: Cases, shape: Shape, stratum: int) -> int:
    """Puts a stratum's totals by first, then by second, in `cases.margins`; returns their sum."""
    by_second = pointer(cases.margins, shape.first)
    for second in range(shape.second):
        by_second[second] = 0
    total = 0
    for first in range(shape.first):
        counts, subtotal = _line(cases, shape, first, stratum), 0
        for second in range(shape.second):
            by_second[second] += counts[second]
            subtotal += counts[second]
        cases.margins[first] = subtotal
        total += subtotal
    return total


@inlined
def _log_marginal(unit: float, counts: Any, size: int, total: int, weight: float) -> float:
    """ln P(counts) under a symmetric Dirichlet prior whose parameters sum to `weight`."""
    if total == 0:
        return 0.0
    each = weight / size
    result = lgamma(weight) - lgamma(weight + total * unit)
    for state in range(size):
        if counts[state]:
            result += lgamma(each + counts[state] * unit) - lgamma(each)
    return result


@inlined
def _line(cases: Cases, shape: Shape, first: int, stratum: int) -> Any:
    return pointer(cases.counts, (first * shape.strata + stratum) * shape.second)


@inlined
def _n_log_n(cases: Cases, n: int) -> Any:
    return pointer(cases.n_log_n, 0)[n] if n < len(cases.n_log_n) else n * log(n)
