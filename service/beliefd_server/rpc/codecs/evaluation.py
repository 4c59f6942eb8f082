"""From predictions to the message that scores them."""

from beliefd.encoding.arrays import put_doubles
from beliefd.errors import InvalidQueryError
from beliefd.v1 import classifiers_pb2 as pb
from beliefd.v1.reference_pb2 import Domain
from beliefd_server.data.columns import row_name
from beliefd_server.learning.dataset.domains import MAX_BINS
from beliefd_server.learning.dataset.domains import Domain as States
from beliefd_server.learning.validation.predictions import COPIES_OF_PROBABILITIES, Predictions
from beliefd_server.network.names import find_state
from beliefd_server.resources.job import Job
from beliefd_server.rpc.batch.answers import row_errors

_BINS = 10


def check_scoring(scoring: pb.Scoring) -> None:
    if not scoring.target:
        raise InvalidQueryError("name the target to predict")
    if scoring.calibration_bins > MAX_BINS:
        raise InvalidQueryError(f"a calibration curve has at most {MAX_BINS:,} bins")


def evaluation_message(found: Predictions, scoring: pb.Scoring, job: Job) -> pb.Evaluation:
    positive = 1 if len(found.states) == 2 else None
    if scoring.positive:
        variable = States(found.target, found.states).variable((), found.weights[:0])
        positive = find_state(variable, scoring.positive)
    errors = {int(found.sources[at]): error for at, error in found.errors.items()}
    with job.hold(COPIES_OF_PROBABILITIES * found.probabilities.nbytes):
        if (scored := found.scored()) is None:
            first = min(errors, default=0)
            cause = errors.get(first, "its weight is zero")
            raise InvalidQueryError(f"no row can be scored; {row_name(first)}: {cause}")
        message = pb.Evaluation(
            target=Domain(variable=found.target, states=found.states),
            scores=pb.Scores(**scored.scores()._asdict()),
            positive=None if positive is None else found.states[positive],
            rows=int(found.sources.max()) + 1,
            errors=row_errors(errors),
            blanked=len(set(found.sources[found.blanked].tolist())),
            ruled_out=scored.ruled_out(),
            ignored=found.ignored,
        )
        put_doubles(message, "confusion", scored.confusion())
        curve = scored.calibration(positive, scoring.calibration_bins or _BINS)
    for observed, predicted, cases in zip(*curve, strict=True):
        message.calibration.add(predicted=predicted, observed=observed, cases=cases)
    return message
