"""Contingency tables: small ones by intersecting bitsets, large ones row by row.

Every table is of one variable against a context of others, over the rows in which none of them is
blank. Splitting the rows by a context is the larger part of the work, so it is done once and
serves any number of variables. One state of the variable is never counted: it has what the others
leave of each cell.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import pointer
from beliefd_server.learning.amounts import Amounts

MAX_CELLS = 2**18
"""The largest table that a search or a test considers."""
MAX_BITSET_CELLS = 512
"""A cell costs one pass over a bitset. Past this many, one pass over the rows is cheaper."""
MAX_BITSET_STATES = 32

_CELLS, _HAS_MASKS, _HAS_ROW_CELLS = range(3)


class Cases(NamedTuple):
    """A dataset in both of its layouts, and room to count it."""

    codes: NDArray[np.uint16]
    """(variables, rows): 0 is a blank, and i is state i - 1."""
    weights: Integers
    """Each row's in units, so that sums are exact. Empty if all are 1."""
    unit: float
    """The cases that a count of 1 stands for."""
    total: float
    """The cases in all rows."""
    sizes: Integers
    """Each variable's number of states."""
    is_complete: NDArray[np.bool_]
    first_bitset: Integers
    """Where a variable's bitsets start; -1 with too many states, or too many distinct weights."""
    bitsets: NDArray[np.uint64]
    """(states, words): the rows in which a variable has that state."""
    word_weights: Integers
    """The weight that the rows of each word share. Empty if all are 1."""
    modes: Integers
    """Each variable's most common code."""
    rare_rows: NDArray[np.uint32]
    """For one variable after another, the rows in which it has another code."""
    first_rare_row: Integers
    """(variables + 1)"""
    n_log_n: NDArray[np.float64]
    """n ln n for the small counts, which are most of them."""
    context: Integers
    """Its number of cells, and whether `masks` and `row_cells` describe it yet."""
    masks: NDArray[np.uint64]
    """(cells, words): the rows in each cell of the context."""
    mask_sizes: Integers
    row_cells: NDArray[np.int32]
    """Each row's cell of the context; the cell after the last where it has a blank."""
    cell_weights: Integers
    """The weight of the rows in each of those cells."""
    counts: Integers
    """The latest table, with axes (variable, *context)."""
    margins: Integers
    """Scratch for the statistics."""
    amounts: Amounts
    """The continuous columns. Above, each has one state."""


if TYPE_CHECKING:

    def count_bits(word: Any) -> int: ...

else:

    @intrinsic
    def count_bits(_typing: Any, word: Any) -> Any:
        return types.int64(word), lambda _context, builder, _, words: builder.ctpop(words[0])


@inlined
def set_context(cases: Cases, context: Integers) -> int:
    """Starts on a new context. Returns its number of cells, or any number past MAX_CELLS."""
    cells = 1
    for variable in context:
        cells = min(cells * cases.sizes[variable], MAX_CELLS + 1)
    cases.context[_CELLS] = cells
    cases.context[_HAS_MASKS] = cases.context[_HAS_ROW_CELLS] = 0
    return cells


@routine
def count_against(cases: Cases, context: Integers, variable: int) -> None:
    """Fills `cases.counts` with the table of a variable against the context last set."""
    has_bitsets = cases.first_bitset[variable] >= 0
    for member in context:
        has_bitsets &= cases.first_bitset[member] >= 0
    if has_bitsets and cases.context[_CELLS] * cases.sizes[variable] <= MAX_BITSET_CELLS:
        if not cases.context[_HAS_MASKS]:
            _split_bitsets(cases, context)
        _count_bitsets(cases, variable)
    else:
        if not cases.context[_HAS_ROW_CELLS]:
            _locate_rows(cases, context)
        _count_rows(cases, variable)


@kernel
def count_family(
    codes: NDArray[np.uint16], weights: Floats, family: Integers, sizes: Integers, out: Any
) -> None:
    """Adds each row with no blank in the family to its cell of a flat table, of any size."""
    for row in range(codes.shape[1]):
        cell, is_filled = 0, True
        for member in family:
            code = np.int64(codes[member, row])
            cell = cell * sizes[member] + code - 1
            is_filled &= codes[member, row] > 0
        if is_filled:
            out[cell] += weights[row] if len(weights) else 1.0


@inlined
def _split_bitsets(cases: Cases, context: Integers) -> None:
    words = cases.masks.shape[1]
    cells = 1
    for position, variable in enumerate(context):
        size = cases.sizes[variable]
        # From the last cell down, so that each mask is overwritten only after its last use.
        for cell in range(cells * size - 1, -1, -1):
            state = pointer(cases.bitsets[cases.first_bitset[variable] + cell % size], 0)
            whole = pointer(cases.masks[cell // size], 0) if position else state
            part = pointer(cases.masks[cell], 0)
            for word in range(words):
                part[word] = whole[word] & state[word]
            cases.mask_sizes[cell] = _overlap(cases, part, state)
        cells *= size
    cases.context[_HAS_MASKS] = 1


@inlined
def _count_bitsets(cases: Cases, variable: int) -> None:
    cells, size = cases.context[_CELLS], cases.sizes[variable]
    for cell in range(cells):
        mask = pointer(cases.masks[cell], 0)
        left = cases.mask_sizes[cell]
        for state in range(size):
            found = left
            if left and not (state == size - 1 and cases.is_complete[variable]):
                bitset = pointer(cases.bitsets[cases.first_bitset[variable] + state], 0)
                found = _overlap(cases, mask, bitset)
            cases.counts[state * cells + cell] = found
            left -= found


@inlined
def _overlap(cases: Cases, first: Any, second: Any) -> int:
    """The weight of the rows that two bitsets share."""
    found, weights = 0, pointer(cases.word_weights, 0)
    if len(cases.word_weights):
        for word in range(len(cases.word_weights)):
            found += count_bits(first[word] & second[word]) * weights[word]
    else:
        for word in range(cases.masks.shape[1]):
            found += count_bits(first[word] & second[word])
    return found


@inlined
def _locate_rows(cases: Cases, context: Integers) -> None:
    outside = np.int32(cases.context[_CELLS])
    row_cells = pointer(cases.row_cells, 0)
    for row in range(len(cases.row_cells)):
        row_cells[row] = 0
    for variable in context:
        size, codes = np.int32(cases.sizes[variable]), pointer(cases.codes[variable], 0)
        for row in range(len(cases.row_cells)):
            is_outside = (codes[row] == 0) | (row_cells[row] == outside)
            row_cells[row] = outside if is_outside else row_cells[row] * size + codes[row] - 1
    cell_weights = pointer(cases.cell_weights, 0)
    for cell in range(outside + 1):
        cell_weights[cell] = 0
    weights, has_weights = pointer(cases.weights, 0), len(cases.weights) > 0
    for row in range(len(cases.row_cells)):
        cell_weights[row_cells[row]] += weights[row] if has_weights else 1
    cases.context[_HAS_ROW_CELLS] = 1


@inlined
def _count_rows(cases: Cases, variable: int) -> None:
    cells, size = cases.context[_CELLS], cases.sizes[variable]
    counts, row_cells = pointer(cases.counts, 0), pointer(cases.row_cells, 0)
    codes, rare_rows = pointer(cases.codes[variable], 0), pointer(cases.rare_rows, 0)
    # Blanks are counted too, into an extra state and an extra cell: a branch would cost more.
    for entry in range((size + 1) * (cells + 1)):
        counts[entry] = 0
    weights, has_weights = pointer(cases.weights, 0), len(cases.weights) > 0
    for at in range(cases.first_rare_row[variable], cases.first_rare_row[variable + 1]):
        row = rare_rows[at]
        entry = np.int64(codes[row]) * (cells + 1) + row_cells[row]
        counts[entry] += weights[row] if has_weights else 1
    _fill_in_mode(cases, variable)
    for state in range(size):
        for cell in range(cells):
            counts[state * cells + cell] = counts[(state + 1) * (cells + 1) + cell]


@inlined
def _fill_in_mode(cases: Cases, variable: int) -> None:
    cells, mode = cases.context[_CELLS], cases.modes[variable]
    rest = pointer(cases.counts, mode * (cells + 1))
    for code in range(cases.sizes[variable] + 1):
        counts = pointer(cases.counts, code * (cells + 1))
        for cell in range(cells):
            rest[cell] += cases.cell_weights[cell] if code == mode else -counts[cell]
