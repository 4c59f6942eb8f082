"""Scores of predicted probabilities against the truth, defined as scikit-learn defines them."""

from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Floats

_EPSILON = float(np.finfo(float).eps)


class Calibration(NamedTuple):
    """For each bin of predicted probability that holds a case."""

    observed: Floats
    predicted: Floats
    cases: Floats


class Scores(NamedTuple):
    accuracy: float
    log_loss: float
    brier: float
    auc: float


@dataclass(frozen=True, eq=False)
class Scored:
    """At least one row."""

    probabilities: Floats
    """With axes (row, state)."""
    truth: NDArray[Any]
    weights: Floats

    def scores(self) -> Scores:
        width = self.probabilities.shape[1]
        squares = ((self.probabilities - self._is_true()) ** 2).sum(axis=1)
        return Scores(
            accuracy=self._mean(self.probabilities.argmax(axis=1) == self.truth),
            log_loss=self._mean(log_losses(self.probabilities, self.truth)),
            brier=self._mean(squares) / (2 if width == 2 else 1),
            auc=self._auc(),
        )

    def confusion(self) -> Floats:
        """Cases, with axes (true state, likeliest state)."""
        width = self.probabilities.shape[1]
        cells = self.truth.astype(np.intp) * width + self.probabilities.argmax(axis=1)
        return np.bincount(cells, self.weights, width**2).reshape(width, width).astype(float)

    def calibration(self, state: int | None, bins: int) -> Calibration:
        """Of one state, or with None of all together."""
        columns = slice(None) if state is None else [state]
        predicted, is_true = self.probabilities[:, columns], self._is_true()[:, columns]
        places = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], predicted).ravel()
        hits, expected, cases = (
            np.bincount(places, (self.weights[:, None] * each).ravel(), bins)
            for each in (is_true, predicted, np.ones_like(predicted))
        )
        is_used = cases > 0
        used = cases[is_used].astype(np.float64)
        return Calibration(hits[is_used] / used, expected[is_used] / used, used)

    def ruled_out(self) -> int:
        """The rows whose true state was given no chance at all."""
        return int(np.count_nonzero(self.probabilities[self._is_true()] == 0))

    def _auc(self) -> float:
        """With more than two states, the mean of each that occurs against the rest."""
        if len(present := np.unique(self.truth)) < 2:
            return nan
        states = [1] if self.probabilities.shape[1] == 2 else present.tolist()
        areas = [_area(self.probabilities[:, at], self.truth == at, self.weights) for at in states]
        return float(np.mean(areas))

    def _is_true(self) -> NDArray[np.bool_]:
        return np.asarray(self.truth[:, None] == np.arange(self.probabilities.shape[1]))

    def _mean(self, values: NDArray[Any]) -> float:
        return float(np.average(values, weights=self.weights))


def log_losses(probabilities: Floats, truth: NDArray[Any]) -> Floats:
    """In nats. The clipping makes a true state that was ruled out cost 36, and not infinity."""
    chances = probabilities[np.arange(len(truth)), truth]
    return np.asarray(-np.log(chances.clip(_EPSILON, 1 - _EPSILON)))


def _area(scores: Floats, is_positive: NDArray[np.bool_], weights: Floats) -> float:
    """The chance that a positive case outscores a negative one; a tie counts half."""
    _, ranks = np.unique(scores, return_inverse=True)
    positives = np.bincount(ranks, weights * is_positive)
    negatives = np.bincount(ranks, weights * ~is_positive)
    beaten = negatives.cumsum() - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))
