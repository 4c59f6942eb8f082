"""EM's M-step: from counts to probabilities, under a Dirichlet prior."""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Tables = Sequence[Array]
"""Probabilities or counts. The last axis of each table is the variable that it is of."""


class MStep:
    """The M-step. It works on all tables at once, laid end to end in one vector.

    `defaults` give the tables' shapes, the numbers of the `fixed` ones, and any row that has
    neither a count nor a pseudo-count.
    """

    def __init__(
        self,
        defaults: Tables,
        pseudo_counts: Sequence[Array | float],
        fixed: Collection[int] = (),
    ) -> None:
        self._shapes = [table.shape for table in defaults]
        sizes = [table.size for table in defaults]
        self._bounds = list(pairwise(accumulate(sizes, initial=0)))
        widths = np.array([shape[-1] for shape in self._shapes])
        self._widths = np.repeat(widths, sizes // widths)
        self._row_starts = np.cumsum(self._widths) - self._widths
        self._defaults = self.join(defaults)
        self.size = len(self._defaults)
        self._is_free = np.repeat([at not in fixed for at in range(len(sizes))], sizes)
        pairs = zip(pseudo_counts, self._shapes, strict=True)
        self._pseudo_counts = self.join([np.broadcast_to(*pair) for pair in pairs]) * self._is_free
        self._has_prior = self._pseudo_counts > 0

    def estimate(self, counts: Array) -> Array:
        """The probabilities that maximise the counts' log-likelihood plus `log_prior`."""
        return self.normalise(counts + self._pseudo_counts)

    def normalise(self, weights: Array) -> Array:
        totals = np.repeat(np.add.reduceat(weights, self._row_starts), self._widths)
        is_learned = self._is_free & (totals > 0)
        return np.asarray(np.divide(weights, totals, out=self._defaults.copy(), where=is_learned))

    def at_least(self, vector: Array, least: Array) -> Array:
        """Bounds the parameters that must stay positive, which here is all."""
        return np.maximum(vector, least)

    def log_prior(self, probabilities: Array) -> float:
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities[self._has_prior])
        return float(np.sum(self._pseudo_counts[self._has_prior] * logs))

    def join(self, tables: Tables) -> Array:
        return np.concatenate([table.ravel() for table in tables], dtype=np.float64)

    def split(self, vector: Array) -> list[Array]:
        pairs = zip(self._bounds, self._shapes, strict=True)
        return [vector[start:end].reshape(shape) for (start, end), shape in pairs]

    split_counts = split


class Maximisation(Protocol):
    """What EM needs of an M-step. `MStep` says what each method does."""

    def estimate(self, counts: Array) -> Array: ...
    def normalise(self, weights: Array) -> Array: ...
    def at_least(self, vector: Array, least: Array) -> Array: ...
    def log_prior(self, probabilities: Array) -> float: ...
    def join(self, tables: Tables) -> Array: ...
    def split(self, vector: Array) -> list[Array]: ...
    def split_counts(self, vector: Array) -> list[Array]: ...


def log_likelihood(counts: Array, probabilities: Array) -> float:
    is_seen = counts > 0
    with np.errstate(divide="ignore"):
        return float(np.sum(counts[is_seen] * np.log(probabilities[is_seen])))
