"""Lays a dataset out for the counting kernels."""

from math import frexp, prod

import numpy as np
from numpy.typing import NDArray

from beliefd_server.learning.amounts import MAX_PRODUCTS, Amounts, no_amounts
from beliefd_server.learning.counting import (
    MAX_BITSET_CELLS,
    MAX_BITSET_STATES,
    MAX_CELLS,
    Cases,
)
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.learning.dataset.scales import does_not_vary, scale_of

_CACHED_TABLES, _CACHED_PRODUCTS = 2**14, 2**23
_TABULATED_COUNTS = 2**16
_ROWS_SAMPLED = 500
_MOST_PADDING = 3
"""How many times as long grouping by weight may make the bitsets."""
_WORDS_PER_VECTOR = 32
"""Bitsets are padded to what the compiled loop takes at once, which spares it a slow remainder."""


def bytes_to_count(dataset: Dataset) -> int:
    sizes, rows = dataset.sizes, dataset.rows
    amounts = (
        24 * rows + 8 * (_cache_entries(dataset) + 2 * MAX_PRODUCTS) if dataset.readings else 0
    )
    bitsets = int(sizes[sizes <= MAX_BITSET_STATES].sum()) + MAX_BITSET_CELLS
    rare_rows = 4 * int(_count_rare(dataset.codes, _modes(dataset.codes)).sum())
    words = _words(rows if dataset.weights is None else _MOST_PADDING * rows)
    per_row = 20 if dataset.weights is None else 64
    return bitsets * words * 8 + rare_rows + per_row * rows + 8 * 5 * MAX_CELLS + amounts


def cases_of(dataset: Dataset) -> Cases:
    cases = arrange(dataset.codes, dataset.sizes, dataset.weights)
    return cases._replace(amounts=_amounts(dataset)) if dataset.readings else cases


def arrange(
    codes: NDArray[np.uint16], sizes: NDArray[np.int64], weights: NDArray[np.float64] | None = None
) -> Cases:
    rows = codes.shape[1]
    units, unit = (np.empty(0, np.int64), 1.0) if weights is None else _in_units(weights)
    places, word_weights = _group_by_weight(units)
    has_bitsets = (sizes <= MAX_BITSET_STATES) & (weights is None or len(places) > 0)
    bitset_counts = np.where(has_bitsets, sizes, 0)
    first_bitset = np.where(has_bitsets, np.cumsum(bitset_counts) - bitset_counts, -1)
    words = len(word_weights) or _words(rows)
    bitsets = _aligned((int(bitset_counts.sum()), words))
    for column, first, count in zip(codes, first_bitset, bitset_counts, strict=True):
        bits = column
        if len(places):
            bits = np.zeros(64 * words, np.uint16)
            bits[places] = column
        for state in range(count):
            packed = np.packbits(bits == state + 1)
            bitsets[first + state].view(np.uint8)[: len(packed)] = packed
    modes = _modes(codes)
    first_rare_row = np.append(0, np.cumsum(_count_rare(codes, modes)))
    rare_rows = np.empty(first_rare_row[-1], np.uint32)
    for at, mode in enumerate(modes.tolist()):
        rare_rows[first_rare_row[at] : first_rare_row[at + 1]] = np.flatnonzero(codes[at] != mode)
    total = float(rows if weights is None else weights.sum())
    small = np.arange(int(min(total + 1, _TABULATED_COUNTS)), dtype=np.float64)
    return Cases(
        codes=codes,
        weights=units,
        unit=unit,
        total=total,
        sizes=sizes,
        is_complete=np.asarray(codes.all(axis=1)),
        first_bitset=first_bitset,
        bitsets=bitsets,
        word_weights=word_weights,
        modes=modes,
        rare_rows=rare_rows,
        first_rare_row=first_rare_row,
        n_log_n=small * np.log(np.maximum(small, 1)),
        context=np.zeros(3, np.int64),
        masks=_aligned((MAX_BITSET_CELLS, words)),
        mask_sizes=np.zeros(MAX_BITSET_CELLS, np.int64),
        row_cells=np.zeros(rows, np.int32),
        cell_weights=np.zeros(MAX_CELLS + 2, np.int64),
        counts=np.zeros(2 * MAX_CELLS + 2, np.int64),
        margins=np.zeros(2 * int(sizes.max()), np.int64),
        amounts=no_amounts(len(sizes)),
    )


def _group_by_weight(units: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's place in a bitset whose every word holds rows of one weight, and those weights.

    Both are empty where the weights are too varied for that.
    """
    distinct, counts = np.unique(units, return_counts=True)
    words = -(-counts // 64)
    if not 0 < words.sum() <= _words(_MOST_PADDING * len(units)):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    padding = 64 * words - counts
    places = np.empty(len(units), np.int64)
    places[units.argsort()] = np.arange(len(units)) + np.repeat(padding.cumsum() - padding, counts)
    return places, np.pad(np.repeat(distinct, words), (0, -words.sum() % _WORDS_PER_VECTOR))


def _modes(codes: NDArray[np.uint16]) -> NDArray[np.int64]:
    """Judged by a sample of the rows: any other code would give the same counts, more slowly."""
    sample = codes[:, :: codes.shape[1] // _ROWS_SAMPLED + 1]
    return np.array([np.bincount(column, minlength=1).argmax() for column in sample], np.int64)


def _count_rare(codes: NDArray[np.uint16], modes: NDArray[np.int64]) -> NDArray[np.int64]:
    pairs = zip(codes, modes.tolist(), strict=True)
    return np.array([np.count_nonzero(column != mode) for column, mode in pairs], np.int64)


def _amounts(dataset: Dataset) -> Amounts:
    width, rows = len(dataset.readings) + 1, dataset.rows
    line_of = np.zeros(len(dataset.domains), np.int64)
    values, floors = np.ones((width, rows)), np.ones(width)
    for line, (variable, numbers) in enumerate(sorted(dataset.readings.items()), 1):
        if not (scale := scale_of(numbers, dataset.weights)):
            raise does_not_vary(dataset.names[variable])
        line_of[variable], floors[line] = line, scale.floor
        values[line] = np.where(dataset.codes[variable], scale.standardise(numbers), 0)
    return Amounts(
        line_of=line_of,
        values=values,
        floors=floors,
        weights=np.ones(rows) if dataset.weights is None else np.array(dataset.weights),
        cache_keys=np.zeros(_CACHED_TABLES, np.int64),
        cache_places=np.zeros(_CACHED_TABLES + 1, np.int64),
        cache=np.empty(_cache_entries(dataset)),
        row_weights=np.empty(rows),
        row_cells=np.empty(rows, np.int64),
        lines=np.tile(np.arange(width), 2),
        switches=np.empty(len(line_of), np.int64),
        products=np.empty(MAX_PRODUCTS),
        factor=np.empty(min(width**2, MAX_PRODUCTS) + width),
        gains=np.empty(width),
    )


def _cache_entries(dataset: Dataset) -> int:
    one_cell = (len(dataset.readings) + 1) ** 2
    is_mixed = len(dataset.readings) < len(dataset.domains)
    return max(one_cell, _CACHED_PRODUCTS * is_mixed)


def _in_units(weights: NDArray[np.float64]) -> tuple[NDArray[np.int64], float]:
    """Fixed point, with as many digits as their sum has as a double."""
    unit = 2.0 ** (frexp(weights.sum())[1] - 53) if (weights % 1).any() else 1.0
    return np.rint(weights / unit).astype(np.int64), unit


def _words(rows: int) -> int:
    return -(-rows // (64 * _WORDS_PER_VECTOR)) * _WORDS_PER_VECTOR


def _aligned(shape: tuple[int, int]) -> NDArray[np.uint64]:
    """Zeros that start on a cache line."""
    spare = np.zeros(prod(shape) + 8, np.uint64)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + prod(shape)].reshape(shape)
