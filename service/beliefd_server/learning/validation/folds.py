"""Stratified folds: each has about the same share of every class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError

MAX_FOLDS = 10_000


class Folds:
    def __init__(self, labels: NDArray[Any], count: int, seed: int) -> None:
        if not 2 <= count <= min(len(labels), MAX_FOLDS):
            raise InvalidQueryError(
                f"there can be from 2 to {MAX_FOLDS:,} folds, and no more than rows; "
                f"got {count:,} for {len(labels):,} rows"
            )
        shuffled = np.random.default_rng(seed).permutation(len(labels))
        by_class = shuffled[labels[shuffled].argsort(kind="stable")]
        self._count, self._fold_of = count, np.empty(len(labels), np.intp)
        self._fold_of[by_class] = np.arange(len(labels)) % count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """The rows to learn from, and those held out."""
        for fold in range(self._count):
            yield np.flatnonzero(self._fold_of != fold), np.flatnonzero(self._fold_of == fold)
