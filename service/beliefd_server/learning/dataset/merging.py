"""Merging equal rows, so that inference meets each case once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd_server.learning.dataset.dataset import Codes, Dataset

_CELLS_PER_CHUNK = 2**22


@dataclass(frozen=True, eq=False)
class DistinctRows:
    codes: Codes
    weights: NDArray[np.float64]
    """How many cases each stands for, which is more than none."""
    first_rows: NDArray[np.intp]
    """Where each first occurs."""

    def chunks(self) -> Iterator[tuple[slice, NDArray[np.int32]]]:
        """The rows as the engine takes them, with -1 for a blank, a bounded number at a time."""
        step = max(1, _CELLS_PER_CHUNK // len(self.codes))
        for start in range(0, len(self.weights), step):
            rows = slice(start, start + step)
            yield rows, np.subtract(self.codes[:, rows], 1, dtype=np.int32, order="C")


def distinct_rows(dataset: Dataset) -> DistinctRows:
    """Reads each row as one number, whose digits are its cells; renumbers before it overflows."""
    keys, bound = np.zeros(dataset.rows, np.int64), 1
    if dataset.readings:  # which all but never repeat
        keys, bound = np.arange(dataset.rows), dataset.rows
    for column, size in zip(dataset.codes, dataset.sizes.tolist(), strict=True):
        if bound * (size + 1) >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            bound = len(distinct)
        keys *= size + 1
        keys += column
        bound *= size + 1
    if dataset.weights is None:
        _, first_rows, weights = np.unique(keys, return_index=True, return_counts=True)
    else:
        rows = np.flatnonzero(dataset.weights)
        _, firsts, which = np.unique(keys[rows], return_index=True, return_inverse=True)
        first_rows, weights = rows[firsts], np.bincount(which, dataset.weights[rows])
    return DistinctRows(dataset.codes.take(first_rows, axis=1), weights.astype(float), first_rows)


def bytes_to_merge(dataset: Dataset) -> int:
    """The merged rows, the keys and their sorting, and one chunk."""
    return dataset.codes.nbytes + 48 * dataset.rows + 8 * min(dataset.codes.size, _CELLS_PER_CHUNK)
