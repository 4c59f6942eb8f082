"""Likelihood ratios of conditional Gaussian models: the scores and tests on continuous columns."""

from math import log
from typing import NamedTuple

import numpy as np

from beliefd_server.jit.arrays import Floats, Integers, Pointer, Stop, integer
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer
from beliefd_server.learning.amounts import Amounts, Columns, cached, tabulate

_COLLINEAR = 1e-11  # a column that the earlier ones explain this far adds nothing


class Dependence(NamedTuple):
    gain: float
    """In log-likelihood. Minus infinity where the table would be too large."""
    rows: float
    parameters: int
    """How many more a regression takes for it."""
    freedom: int
    """The same, counting only the cells that have rows."""
    fitted: float
    """About how many rows the larger model uses up."""


class _Cells(NamedTuple):
    """Cells of `Amounts.products` to pool."""

    first: int
    step: int
    number: int


@routine
def dependence(amounts: Amounts, columns: Columns, variables: Integers) -> Dependence:
    """Of the last two variables, given the rest. If one of the two is continuous, the last is."""
    cells, lines = tabulate(amounts, columns, variables)
    if cells == 0:
        return Dependence(-np.inf, 0.0, 0, 0, np.inf)
    x, y = variables[-2], variables[-1]
    if amounts.line_of[y]:
        return _of_regression(amounts, cells, lines, columns.sizes[x], amounts.line_of[x] > 0)
    return _of_states(amounts, cells, lines, columns.sizes[x], columns.sizes[y])


@inlined
def _of_regression(
    amounts: Amounts, cells: int, lines: int, xs: int, is_amount: bool
) -> Dependence:
    """The last line's regression with x and without. A continuous x is the line before it."""
    gain = rows = 0.0
    seen = strata_seen = 0
    for first in range(0, cells, xs):
        for cell in range(first, first + xs):
            count = _pool(amounts, _Cells(cell, 1, 1), lines)
            gain += _log_likelihood(amounts, lines, lines - 1, integer(-1))
            seen += count > 0
        count = _pool(amounts, _Cells(first, 1, xs), lines)
        gain -= _log_likelihood(amounts, lines, lines - 1, lines - 2 if is_amount else -1)
        rows, strata_seen = rows + count, strata_seen + (count > 0)
    parameters = cells if is_amount else (cells - cells // xs) * lines
    freedom = seen if is_amount else (seen - strata_seen) * lines
    return Dependence(gain, rows, parameters, freedom, seen * (lines - 0.5))


@inlined
def _of_states(amounts: Amounts, cells: int, lines: int, xs: int, ys: int) -> Dependence:
    """Two discrete variables given continuous ones (Andrews, Ramsey and Cooper).

    The gain is ln P(x, y, given) - ln P(x, given) - ln P(y, given) + ln P(given).
    """
    gain = rows = 0.0
    freedom = 0
    for first in range(0, cells, xs * ys):
        seen_x = seen_y = -1
        for cell in range(first, first + xs * ys):
            gain += _joint(amounts, _Cells(cell, 1, 1), lines)[0]
        for x in range(xs):
            fit, count = _joint(amounts, _Cells(first + x * ys, 1, ys), lines)
            gain, seen_x = gain - fit, seen_x + (count > 0)
        for y in range(ys):
            fit, count = _joint(amounts, _Cells(first + y, ys, xs), lines)
            gain, seen_y = gain - fit, seen_y + (count > 0)
        fit, count = _joint(amounts, _Cells(first, 1, xs * ys), lines)
        gain, rows = gain + fit, rows + count
        freedom += max(seen_x, 0) * max(seen_y, 0) * lines * (lines + 1) // 2
    return Dependence(gain, rows, freedom, freedom, 0.0)


@routine
def _joint(amounts: Amounts, cells: _Cells, lines: int) -> tuple[float, float]:
    count = _pool(amounts, cells, lines)
    fit = _log_likelihood(amounts, lines, integer(1), integer(-1))
    return fit + (count * log(count) if count > 0 else 0.0), count


@routine
def _pool(amounts: Amounts, cells: _Cells, lines: int) -> float:
    """Sums them into `factor`, and returns their rows."""
    size, pooled = lines * lines, pointer(amounts.factor, 0)
    for at in range(size):
        pooled[at] = 0.0
    for cell in range(cells.number):
        own = pointer(amounts.products, (cells.first + cell * cells.step) * size)
        for at in range(size):
            pooled[at] += own[at]
    return float(pooled[0])


@routine
def _log_likelihood(amounts: Amounts, lines: int, first: int, left_out: int) -> float:
    """Of the lines from `first` on, each given those before it, less a constant for each row."""
    pooled, total = pointer(amounts.factor, 0), 0.0
    rows, sizes = pooled[0], pointer(pooled, lines * lines)
    for line in range(lines):
        sizes[line] = pooled[line * lines + line]
    for line in range(lines):
        pivot = pointer(pooled, line * lines)
        if line >= first:
            floor, parameters = amounts.floors[amounts.lines[line]], line + (left_out < 0)
            total += _fit(rows, pivot[line], floor, parameters)
        if line != left_out and pivot[line] > _COLLINEAR * sizes[line]:
            for later in range(line + 1, lines):
                own, share = pointer(pooled, later * lines), pivot[later] / pivot[line]
                for column in range(later, lines):
                    own[column] -= share * pivot[column]
    return total


@inlined
def _fit(rows: float, squares: float, floor: float, parameters: int) -> float:
    """A cell with fewer rows than parameters explains nothing."""
    return -rows / 2 * log(max(squares / rows, floor)) if rows >= parameters else 0.0


@routine
def gains_of_amounts(amounts: Amounts, columns: Columns, family: Integers) -> int:
    """Fills `gains` for each line as one more parent of the family's last. Line 0 gets the rows.

    It eliminates the family's lines from all others at once, so it is right only for columns
    without blanks. Returns the family's cells, or 0 where there is no table over all columns.
    """
    for variable in family:
        if amounts.line_of[variable] and not columns.is_complete[variable]:
            return 0
    cells, lines = tabulate(amounts, columns, family)
    width, switches = len(amounts.values), amounts.switches[: len(family) - lines + 1]
    place = cached(amounts, columns, switches) if cells else -1
    if place < 0 or (lines + 1) * width > len(amounts.products):
        return 0
    if cells * (lines + 1) ** 2 > len(amounts.products):  # one more could never be scored again
        return 0
    child, gains = amounts.lines[lines - 1], amounts.gains
    for line in range(width):
        gains[line] = 0.0
    for cell in range(cells):
        whole = pointer(amounts.cache, place + cell * width * width)
        _eliminate(amounts, whole, lines)
        shared = pointer(amounts.products, (lines - 1) * width)
        left, floor = pointer(shared, width), amounts.floors[child]
        before = _fit(whole[0], shared[child], floor, lines)
        gains[0] += whole[0]
        for line in range(1, width):
            is_new = left[line] > _COLLINEAR * whole[line * width + line]
            squares = shared[child] - (shared[line] ** 2 / left[line] if is_new else 0.0)
            gains[line] += _fit(whole[0], squares, floor, lines + 1) - before
    return cells


@inlined
def _eliminate(amounts: Amounts, whole: Pointer, lines: int) -> None:
    """`products` gets the family's rows of one cell, and then the diagonal, less the parents."""
    width = len(amounts.values)
    left = pointer(amounts.products, lines * width)
    for column in range(width):
        left[column] = whole[column * width + column]
    for at in range(lines):
        own, given = (
            pointer(amounts.products, at * width),
            pointer(whole, amounts.lines[at] * width),
        )
        for column in range(width):
            own[column] = given[column]
    for at in range(lines - 1):
        pivot, line = pointer(amounts.products, at * width), amounts.lines[at]
        if pivot[line] <= _COLLINEAR * whole[line * width + line]:
            continue
        scale = 1 / pivot[line]
        for column in range(width):
            left[column] -= scale * pivot[column] ** 2
        for later in range(at + 1, lines):
            own = pointer(amounts.products, later * width)
            share = scale * own[line]
            for column in range(width):
                own[column] -= share * pivot[column]


@kernel
def run_regression_tests(
    amounts: Amounts, columns: Columns, tests: Integers, results: Floats, stop: Stop
) -> None:
    """For each test: its statistic with Bartlett's correction, degrees of freedom and rows.

    The rows are NaN for one that is too large.
    """
    for number in range(len(tests)):
        if is_stopped(stop):
            return
        gain, rows, _, freedom, fitted = dependence(amounts, columns, tests[number])
        results[number, 0] = max(2 * gain * (1 - fitted / rows), 0.0) if rows > fitted else 0.0
        results[number, 1], results[number, 2] = freedom, rows if gain > -np.inf else np.nan
