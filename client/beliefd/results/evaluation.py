"""The answers to `evaluate` and `cross_validate`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.drawing.evaluation import evaluation_chart
from beliefd.drawing.svg import Picture
from beliefd.encoding.arrays import get_doubles
from beliefd.encoding.status import from_reason
from beliefd.errors import BeliefdError
from beliefd.results.report import Listing, Report, Reported
from beliefd.text.formatting import first_few
from beliefd.v1 import classifiers_pb2, reference_pb2


class Scores(NamedTuple):
    accuracy: float
    log_loss: float
    brier: float
    auc: float

    @staticmethod
    def of(message: classifiers_pb2.Scores) -> "Scores":
        return Scores(message.accuracy, message.log_loss, message.brier, message.auc)


class Calibration(NamedTuple):
    """By bin, as scikit-learn's `calibration_curve` gives them. Empty bins are left out."""

    observed: NDArray[np.float64]
    """The share of its cases in which the state was true."""
    predicted: NDArray[np.float64]
    """The mean of their probabilities."""


class Evaluation(Reported):
    """How well one variable was predicted, in the rows that did not fail."""

    def __init__(
        self, model: reference_pb2.ModelVersion, found: classifiers_pb2.Evaluation
    ) -> None:
        super().__init__(model)
        self.target, self.states = found.target.variable, tuple(found.target.states)
        self.scores = Scores.of(found.scores)
        self.accuracy, self.log_loss, self.brier, self.auc = self.scores
        confusion = get_doubles(found.confusion).reshape(len(self.states), -1)
        is_whole = not (confusion % 1).any() and confusion.max() < 2**53
        self.confusion: NDArray[Any] = confusion.astype(np.int64) if is_whole else confusion
        """Cases, with axes (true state, likeliest state)."""
        self.positive = found.positive or None
        """The state of the calibration curve. None: all states together."""
        self._curve = [(each.predicted, each.observed, each.cases) for each in found.calibration]
        predicted, observed, cases = np.transpose(self._curve)
        self.calibration, self.calibration_cases = Calibration(observed, predicted), cases
        self.rows = found.rows
        """All that were sent."""
        errors = [
            (each.rows, from_reason(each.reason, each.message, each.findings))
            for each in found.errors
        ]
        self.errors: dict[int, BeliefdError] = dict(
            sorted((row, error) for rows, error in errors for row in rows)
        )
        """Why each failed row failed, by its position. No score counts them."""
        self.failed = len(self.errors)
        self.blanked = found.blanked
        """How many rows were answered without a value that the model does not know."""
        self.ruled_out = found.ruled_out
        """How many have a true state that was given probability zero."""
        self.ignored = found.ignored[:]
        """The columns that were not used."""

    def __repr__(self) -> str:
        return self._represent(self._summary(), f"{self.rows:,} rows, {self.failed:,} failed")

    @property
    def warning(self) -> str | None:
        if not self.errors:
            return None
        row, error = next(iter(self.errors.items()))
        return (
            f"{self.failed:,} of the {self.rows:,} rows failed, and no score counts them. "
            f"The first has index {row}: {error}"
        )

    def chart(self) -> Picture:
        """The confusion matrix and the calibration curve."""
        title = (
            f"Calibration of {f'{self.target}={self.positive}' if self.positive else 'all states'}"
        )
        caption = [f"{self._heading()}: {self._summary()}", *self._remarks()]
        return Picture(
            evaluation_chart(self.states, self.confusion.tolist(), title, self._curve, caption)
        )

    def report(self) -> Report:
        yield self._heading()
        yield self._score_listing()
        counts = zip(self.states, self.confusion.tolist(), strict=True)
        rows = ([state, *(f"{cases:.10g}" for cases in row)] for state, row in counts)
        yield Listing(["true \\ predicted", *self.states], rows)
        bins = ((f"{p:.3f}", f"{share:.3f}", f"{cases:.10g}") for p, share, cases in self._curve)
        yield Listing([f"predicted P({self.positive or 'any state'})", "observed", "cases"], bins)
        yield from self._remarks()

    def _score_listing(self) -> Listing:
        return Listing(_HEADINGS, [_in_text(self.scores)])

    def _heading(self) -> str:
        return f"{self.target}, in {self.rows - self.failed:,} rows"

    def _summary(self) -> str:
        return ", ".join(map(" ".join, zip(_HEADINGS, _in_text(self.scores), strict=True)))

    def _remarks(self) -> Iterator[str]:
        if self.warning:
            yield self.warning
        if self.blanked:
            yield f"Rows answered without a value that the model does not know: {self.blanked:,}"
        if self.ruled_out:
            yield f"Rows whose true state was ruled out, each a loss of 36: {self.ruled_out:,}"
        if self.ignored:
            yield f"Columns not used: {first_few(self.ignored)}"

    def _html(self) -> str:
        return self.chart().html

    def _columns(self) -> dict[str, Any]:
        fields = self.scores._asdict() | {"rows": self.rows, "failed": self.failed}
        return {name: [value] for name, value in fields.items()}


class CrossValidation(Evaluation):
    """Of all rows, each predicted by the model that was learned without its fold."""

    def __init__(self, response: classifiers_pb2.CrossValidateResponse) -> None:
        super().__init__(reference_pb2.ModelVersion(), response.evaluation)
        self.folds = list(map(Scores.of, response.folds))
        """Each fold's own scores, which show how far the whole may be off."""

    def _represent(self, *details: str) -> str:
        return f"<CrossValidation of {self.target}: {'; '.join(details)}>"

    def _heading(self) -> str:
        return f"{super()._heading()} and {len(self.folds)} folds"

    def _score_listing(self) -> Listing:
        rows = [(str(fold), *_in_text(scores)) for fold, scores in enumerate(self.folds, 1)]
        return Listing(["fold", *_HEADINGS], [*rows, ("all", *_in_text(self.scores))])

    def _columns(self) -> dict[str, Any]:
        by_score = zip(Scores._fields, map(list, zip(*self.folds, strict=True)), strict=True)
        return {"fold": list(range(1, len(self.folds) + 1)), **dict(by_score)}


_HEADINGS = ("accuracy", "log loss", "Brier", "AUC")


def _in_text(scores: Scores) -> list[str]:
    return [f"{score:.4f}" for score in scores]
