"""Stratified folds: each has about the same share of every class."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.learning.dataset.dataset import Weights

MAX_FOLDS = 10_000


class Part(NamedTuple):
    rows: NDArray[np.intp]
    weights: Weights
    """How much of each row's weight is in this part."""


class Folds:
    """It is cases that are dealt out, so a row of weight 3 may be in three folds."""

    def __init__(self, labels: NDArray[Any], weights: Weights, count: int, seed: int) -> None:
        if not 2 <= count <= min(len(labels), MAX_FOLDS):
            raise InvalidQueryError(
                f"there can be from 2 to {MAX_FOLDS:,} folds, and no more than rows; "
                f"got {count:,} for {len(labels):,} rows"
            )
        shuffled = np.random.default_rng(seed).permutation(len(labels))
        by_class = shuffled[labels[shuffled].argsort(kind="stable")]
        self._count, self._weights, self._seed = count, weights, seed
        self._fold_of = np.empty(len(labels), np.intp)
        """Of each row's first case, which takes any fraction of its weight along."""
        self._fold_of[by_class] = np.arange(len(labels)) % count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[Part, Part]]:
        """What to learn from, and what is held out."""
        if (weights := self._weights) is None:
            for is_held in (self._fold_of == fold for fold in range(self._count)):
                yield Part(np.flatnonzero(~is_held), None), Part(np.flatnonzero(is_held), None)
            return
        random, left = np.random.default_rng(self._seed), (weights - 1).clip(0).astype(np.int64)
        firsts = weights - left
        for fold in range(self._count):
            is_first, drawn = self._fold_of == fold, random.binomial(left, 1 / (self._count - fold))
            held, left = firsts * is_first + drawn, left - drawn
            learned, tested = np.flatnonzero(held < weights), np.flatnonzero(is_first | (drawn > 0))
            yield Part(learned, (weights - held)[learned]), Part(tested, held[tested])
