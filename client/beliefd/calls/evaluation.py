"""Scoring a model's predictions."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.calls.streaming import blanks_unknown, upload
from beliefd.encoding import learning as build
from beliefd.encoding.arguments import Names, one_name, whole_number
from beliefd.encoding.evidence import state_name
from beliefd.encoding.learning import Blanks, Weights
from beliefd.v1 import classifiers_pb2 as pb

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.evaluation import Evaluation

_FRAMES_TO_CALLER = 5


class EvaluationQueries(ModelCaller[Mode]):
    @operation
    async def evaluate(
        self,
        target: str,
        data: Rows,
        *,
        unknown: str = "error",
        positive: Any = None,
        calibration_bins: int = 10,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        timeout: float | None = None,
    ) -> Evaluation:
        """Predicts `target` from the other columns, and scores that against its own column.

        Args:
            unknown: "blank" answers a row without the values that the model does not know.
            positive: The calibration curve's state: by default the second of two, or else all.
        """
        from beliefd.results.evaluation import Evaluation  # numpy is slow to import

        request = pb.EvaluateRequest(
            model=self.reference,
            scoring=scoring(target, unknown, positive, calibration_bins),
            reading=build.reading(None, None, blanks, ignore, weights),
        )
        response = await upload(self._link, request, data, timeout, None, weights, encoding)
        warn_of_failures(found := Evaluation(response.model, response.evaluation))
        return found


def scoring(target: str, unknown: str, positive: Any, calibration_bins: int) -> pb.Scoring:
    return pb.Scoring(
        target=one_name(target),
        blank_unknown=blanks_unknown(unknown),
        positive=None if positive is None else state_name(positive),
        calibration_bins=whole_number("calibration_bins", calibration_bins, 1),
    )


def warn_of_failures(evaluation: Evaluation) -> None:
    if evaluation.warning:
        warnings.warn(evaluation.warning, stacklevel=_FRAMES_TO_CALLER)
