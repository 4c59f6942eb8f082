"""Learning a classifier, and cross-validating any way of learning."""

from __future__ import annotations

from inspect import unwrap
from typing import TYPE_CHECKING, Any

from beliefd.calls.evaluation import scoring, warn_of_failures
from beliefd.calls.handle import Model
from beliefd.calls.learning import LearningCalls
from beliefd.calls.operation import Awaiting, Mode, operation
from beliefd.calls.streaming import OnProgress
from beliefd.encoding import learning as build
from beliefd.encoding.arguments import Names, choice, one_name, refuse_unused, whole_number
from beliefd.encoding.learning import Bins, Blanks, States, Weights
from beliefd.results.learning import ClassifierFit
from beliefd.v1 import classifiers_pb2 as pb

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.evaluation import CrossValidation

_METHODS = {
    "auto": pb.CLASSIFIER_METHOD_UNSPECIFIED,
    "naive": pb.CLASSIFIER_METHOD_NAIVE,
    "tan": pb.CLASSIFIER_METHOD_TAN,
    "search": pb.CLASSIFIER_METHOD_SEARCH,
}
_LEARNERS = {name: name for name in ("classifier", "structure", "parameters")}


class ClassifierCalls(LearningCalls[Mode]):
    @operation
    async def learn_classifier(
        self,
        id: str,
        data: Rows,
        target: str,
        *,
        method: str = "auto",
        states: States | None = None,
        bins: Bins | None = None,
        blanks: Blanks | None = None,
        ignore: Names | None = None,
        weights: Weights | None = None,
        encoding: str | None = None,
        pseudo_count: float | None = None,
        seed: int = 0,
        label: str | None = None,
        progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> ClassifierFit[Model[Mode]]:
        """Learns to predict one column, and registers the result as the next version.

        Numbers are binned by what they say about the target. IDs and free text are left out.

        Args:
            method: "naive", "tan" or "search"; "auto" takes the least log loss over five folds.
            pseudo_count: Added to every count. By default, a row of a table that has few cases
                leans on the table given the target alone.
        """
        request = pb.LearnClassifierRequest(
            destination=build.destination(id, label),
            target=one_name(target),
            method=choice("method", method, _METHODS),
            reading=build.reading(states, bins, blanks, ignore, weights),
            estimation=build.estimation(pseudo_count, seed, None, None),
        )
        response = await self._upload(request, data, timeout, progress, weights, encoding)
        return ClassifierFit(response, self._registered(response.fit.registration))

    @operation
    async def cross_validate(
        self,
        /,
        data: Rows,
        target: str,
        *,
        learner: str = "classifier",
        folds: int = 5,
        seed: int = 0,
        unknown: str = "blank",
        positive: Any = None,
        calibration_bins: int = 10,
        progress: OnProgress | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> CrossValidation:
        """Scores a way of learning on rows that it has not seen. It registers nothing.

        Args:
            learner: "classifier", "structure" or "parameters": the `learn_` call to score.
            options: That call's own, such as `method`. All of it is redone in each fold, bins too.
            unknown: A fold may lack a rare value, so by default that is a blank, and is counted.
        """
        from beliefd.results.evaluation import CrossValidation  # numpy is slow to import

        learner = choice("learner", learner, _LEARNERS)
        refuse_unused(
            "cross-validation", label=options.get("label"), bootstrap=options.get("bootstrap")
        )
        own = {"target": target} if learner == "classifier" else {}
        request = pb.CrossValidateRequest(
            scoring=scoring(target, unknown, positive, calibration_bins),
            folds=whole_number("folds", folds, 2),
            seed=whole_number("seed", seed, 0, 64),
            **{learner: await _Rehearsal().request_of(learner, seed=seed, **own, **options)},
        )
        weights, encoding = options.get("weights"), options.get("encoding")
        found = CrossValidation(
            await self._upload(request, data, timeout, progress, weights, encoding)
        )
        warn_of_failures(found)
        return found


class _Unsent(BaseException):
    """Carries a request out of the call that built it."""


class _Rehearsal(ClassifierCalls[Awaiting]):
    """Runs a learning call up to where it would send, so that its options are read in one place."""

    async def request_of(self, learner: str, **options: Any) -> Any:
        try:
            await unwrap(getattr(ClassifierCalls, f"learn_{learner}"))(self, "", (), **options)
        except _Unsent as unsent:
            return unsent.args[0]

    async def _upload(self, request: Any, *_: Any, **__: Any) -> Any:
        raise _Unsent(request)
