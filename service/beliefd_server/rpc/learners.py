"""From a request to the learner that it asks for, whether to learn once or in each fold."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from beliefd.errors import InvalidQueryError
from beliefd.v1 import classifiers_pb2
from beliefd.v1 import learning_pb2 as pb
from beliefd_server.data.columns import Column
from beliefd_server.data.selection import Selection
from beliefd_server.data.weights import COUNT_NAMES
from beliefd_server.learning.classifiers.learner import Classifier, learn_classifier
from beliefd_server.learning.dataset.dataset import Data, Reading
from beliefd_server.learning.parameters.fitting import Fit
from beliefd_server.learning.parameters.learner import Template, learn_like, learn_with_edges
from beliefd_server.learning.progress import Report
from beliefd_server.learning.structure.learner import Structure, learn_structure
from beliefd_server.network import Network
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs import learning as messages
from beliefd_server.rpc.codecs.rows import read_all
from beliefd_server.rpc.servicer import Servicer

_Found = TypeVar("_Found", covariant=True)

_CLASSIFIER_TOLERANCE = 1e-5  # of EM, whose later steps move no prediction that matters
_CLASSIFIER_METHODS = {
    classifiers_pb2.CLASSIFIER_METHOD_UNSPECIFIED: None,
    classifiers_pb2.CLASSIFIER_METHOD_NAIVE: "naive",
    classifiers_pb2.CLASSIFIER_METHOD_TAN: "tan",
    classifiers_pb2.CLASSIFIER_METHOD_SEARCH: "search",
}


@dataclass(frozen=True)
class Learner(Generic[_Found]):
    reading: Reading
    learn: Callable[[Data, Report], tuple[Fit, _Found]]
    """Gives the fit, and whatever else it found."""
    states: Mapping[str, Collection[str]] | None = None
    """Of the only columns that it uses, where a model says which."""

    def read(self, requests: Iterable[Any], call: Call) -> list[Column]:
        return read_data(requests, call, self.reading, self.states, only=self.states)


def parameter_learner(
    request: pb.LearnParametersRequest, servicer: Servicer, call: Call
) -> Learner[None]:
    if request.like and request.edges:
        raise InvalidQueryError("give the graph either as like= or as edges=, not both")
    if not request.like and (request.fixed or request.equivalent_sample_size):
        raise InvalidQueryError("fixed= and equivalent_sample_size= need a model in like=")
    reading, latent = messages.read_reading(request.reading), messages.read_latent(request.latent)
    restarts = request.restarts if request.HasField("restarts") else None
    fitting, job = messages.read_fitting(request.estimation, restarts), call.job
    if not request.like:
        edges = messages.read_edges(request.edges)
        return Learner(
            reading,
            lambda data, report: (
                learn_with_edges(data, reading, edges, latent, fitting, job, report),
                None,
            ),
        )
    engine = servicer.resolve(request.like, call, CONTINUOUS).engine
    template = Template(engine, request.equivalent_sample_size, tuple(request.fixed), latent)
    return Learner(
        reading,
        lambda data, report: (learn_like(data, reading, template, fitting, job, report), None),
        states_of(engine.network),
    )


def structure_learner(request: pb.LearnStructureRequest, call: Call) -> Learner[Structure]:
    reading, method = messages.read_reading(request.reading), messages.read_method(request)
    knowledge = messages.read_knowledge(request.knowledge)
    fitting = messages.read_fitting(request.estimation)
    return Learner(
        reading,
        lambda data, report: learn_structure(
            data, reading, method, knowledge, fitting, call.job, report, request.bootstrap
        ),
    )


def classifier_learner(
    request: classifiers_pb2.LearnClassifierRequest, call: Call
) -> Learner[Classifier]:
    if not request.target:
        raise InvalidQueryError("name the target: the column to predict")
    if request.method not in _CLASSIFIER_METHODS:
        raise InvalidQueryError(f"there is no classifier method {request.method}")
    reading, method = messages.read_reading(request.reading), _CLASSIFIER_METHODS[request.method]
    if reading.continuous or reading.all_continuous:
        raise InvalidQueryError(
            "a classifier cuts measurements into bins; for continuous variables, call "
            "learn_parameters or learn_structure"
        )
    estimation = pb.Estimation(tolerance=_CLASSIFIER_TOLERANCE)
    estimation.MergeFrom(request.estimation)
    fitting = messages.read_fitting(estimation)
    return Learner(
        reading,
        lambda data, report: learn_classifier(
            data, reading, request.target, method, fitting, call.job, report
        ),
    )


def read_data(
    requests: Iterable[Any],
    call: Call,
    reading: Reading,
    states: Mapping[str, Collection[str]] | None = None,
    only: Collection[str] | None = None,
) -> list[Column]:
    """Of a file, just the columns in use. Telling a column of counts takes all the others."""
    if reading.weights is None:
        selection = Selection(only, reading.ignore, all_beside=COUNT_NAMES)
    else:
        skipped = set(reading.ignore) - {reading.weights}
        selection = Selection(only and [*only, reading.weights], skipped)
    # A model's continuous variables are those without states.
    measured = [*reading.continuous, *(name for name, own in (states or {}).items() if not own)]
    selection = selection._replace(measured=None if reading.all_continuous else measured)
    pieces = (request.rows for request in requests)
    return read_all(pieces, call.job, states or reading.states, selection=selection).columns


def states_of(*networks: Network) -> dict[str, list[str]]:
    states: dict[str, list[str]] = {}
    for network in networks:
        for variable in network.variables:
            states.setdefault(variable.name, []).extend(variable.states)
    return states
