"""Sums of products of continuous columns, for each joint state of some discrete ones.

They are to a regression what a contingency table is to a table of probabilities.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Floats, Integers, Pointer
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import pointer

MAX_PRODUCTS = 2**20
"""The entries of the largest table of products that a search or a test considers."""

_HASH = 6_364_136_223_846_793_005


class Amounts(NamedTuple):
    """The continuous columns in standard units, and room to sum them. Empty if there are none."""

    line_of: Integers
    """By variable: its line of `values`, or 0 if it is discrete."""
    values: Floats
    """(lines, rows). Line 0 is all ones, and a blank is 0."""
    floors: Floats
    """By line: the least variance."""
    weights: Floats
    """By row."""
    cache_keys: Integers
    cache_places: Integers
    """For each key where its table starts, and last how much of `cache` is in use."""
    cache: Floats
    """Tables (cells, lines, lines) over all columns, each for one set of discrete variables."""
    row_weights: Floats
    row_cells: Integers
    lines: Integers
    """Room for a family's lines, and then a list of all."""
    switches: Integers
    """Room for its discrete variables."""
    products: Floats
    """The latest table, with axes (cells, `lines`, `lines`)."""
    factor: Floats
    """Room to eliminate within one cell."""
    gains: Floats
    """Room for a number by line."""


def no_amounts(variables: int) -> Amounts:
    floats, integers = np.empty(0), np.empty(0, np.int64)
    rest = floats, floats, integers, integers, floats, floats, integers, integers, integers
    return Amounts(np.zeros(variables, np.int64), np.empty((0, 0)), *rest, floats, floats, floats)


class Columns(NamedTuple):
    """What the sums need to know of all the columns, as in `Cases`."""

    codes: NDArray[np.uint16]
    sizes: Integers
    is_complete: NDArray[np.bool_]


@routine
def tabulate(amounts: Amounts, columns: Columns, variables: Integers) -> tuple[int, int]:
    """Fills `products`, over the rows that show all the variables, and returns (cells, lines).

    Both kinds of variable keep their order. There are no cells if the table would be too large.
    """
    lines, switches, cells, is_complete = 1, 0, 1, True
    amounts.lines[0] = 0
    for variable in variables:
        if amounts.line_of[variable]:
            amounts.lines[lines] = amounts.line_of[variable]
            lines += 1
            is_complete &= columns.is_complete[variable]
        else:
            amounts.switches[switches] = variable
            switches += 1
            cells = min(cells * columns.sizes[variable], MAX_PRODUCTS)
    if cells * lines * lines > MAX_PRODUCTS:
        return 0, lines
    into, width = pointer(amounts.products, 0), len(amounts.values)
    place = cached(amounts, columns, amounts.switches[:switches]) if is_complete else -1
    if place < 0:
        _split_rows(amounts, columns, variables)
        _sum_products(amounts, amounts.lines[:lines], cells, into)
        return cells, lines
    for cell in range(cells):
        for one in range(lines):
            whole = pointer(amounts.cache, place + (cell * width + amounts.lines[one]) * width)
            for other in range(lines):
                into[(cell * lines + one) * lines + other] = whole[amounts.lines[other]]
    return cells, lines


@routine
def cached(amounts: Amounts, columns: Columns, switches: Integers) -> int:
    """Where the table over all columns starts, or -1 if it is too large to keep.

    Its entries are right for the columns without blanks.
    """
    key, cells, width = 1, 1, len(amounts.values)
    for switch in switches:
        key = (key ^ (key >> 29) ^ (switch + 1) << 1) * _HASH
        cells = min(cells * columns.sizes[switch], MAX_PRODUCTS)
    size, slots = cells * width * width, len(amounts.cache_keys)
    if size > len(amounts.cache) // (4 if len(switches) else 1):
        return -1
    slot = (key >> 20) % slots
    if amounts.cache_keys[slot] != key:
        if amounts.cache_places[slots] + size > len(amounts.cache):
            amounts.cache_places[slots] = 0
            for each in range(slots):
                amounts.cache_keys[each] = 0
        amounts.cache_keys[slot], amounts.cache_places[slot] = key, amounts.cache_places[slots]
        amounts.cache_places[slots] += size
        _split_rows(amounts, columns, switches)
        every_line = amounts.lines[width:]
        _sum_products(
            amounts, every_line, cells, pointer(amounts.cache, amounts.cache_places[slot])
        )
    return int(amounts.cache_places[slot])


@routine
def _split_rows(amounts: Amounts, columns: Columns, variables: Integers) -> None:
    """A row with a blank gets no weight."""
    weights, cells = pointer(amounts.row_weights, 0), pointer(amounts.row_cells, 0)
    given = pointer(amounts.weights, 0)
    for row in range(len(amounts.weights)):
        weights[row], cells[row] = given[row], 0
    for variable in variables:
        codes, size = pointer(columns.codes[variable], 0), columns.sizes[variable]
        for row in range(len(amounts.weights)):
            weights[row] = weights[row] if codes[row] else 0.0
            cells[row] = cells[row] * size + max(np.int64(codes[row]) - 1, 0)


@routine
def _sum_products(amounts: Amounts, lines: Integers, cells: int, into: Pointer) -> None:
    weights, width = pointer(amounts.row_weights, 0), len(lines)
    row_cells = pointer(amounts.row_cells, 0)
    for one in range(width):
        left = pointer(amounts.values[lines[one]], 0)
        for other in range(one + 1):
            right, sums = (
                pointer(amounts.values[lines[other]], 0),
                pointer(into, one * width + other),
            )
            for cell in range(cells):
                sums[cell * width * width] = 0.0
            if cells == 1:
                sums[0] = _dot(weights, left, right, len(amounts.weights))
            else:
                for row in range(len(amounts.weights)):
                    sums[row_cells[row] * width * width] += weights[row] * left[row] * right[row]
            for cell in range(cells):
                into[(cell * width + other) * width + one] = sums[cell * width * width]


@inlined
def _dot(weights: Pointer, left: Pointer, right: Pointer, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += weights[row] * left[row] * right[row]
    return total
