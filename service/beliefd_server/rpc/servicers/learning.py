"""Learning models from a stream of rows. The learner is imported when first asked for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from beliefd.errors import InvalidQueryError
from beliefd.v1 import learning_pb2 as pb
from beliefd_server.data.columns import Column
from beliefd_server.data.selection import Selection
from beliefd_server.data.weights import COUNT_NAMES
from beliefd_server.network import Network
from beliefd_server.registry import Registry
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import check_limit, version_of
from beliefd_server.rpc.codecs.rows import read_all
from beliefd_server.rpc.progress import stream_progress
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek

if TYPE_CHECKING:
    from beliefd_server.learning.dataset.dataset import Reading
    from beliefd_server.learning.parameters.fitting import Fit

_MAX_COMPARED = 100


class LearningServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["LearningService"]
    admin_methods = ("LearnParameters", "LearnStructure")

    def learn_parameters(
        self, requests: Iterable[pb.LearnParametersRequest], call: Call
    ) -> Iterator[pb.LearnParametersResponse]:
        from beliefd_server.learning.parameters.learner import (
            Template,
            learn_like,
            learn_with_edges,
        )
        from beliefd_server.rpc.codecs import learning as messages

        first, requests = peek(requests)
        self.registry.check_registration(first.destination.id, first.destination.label)
        _check_graph(first)
        reading, latent = messages.read_reading(first.reading), messages.read_latent(first.latent)
        restarts = first.restarts if first.HasField("restarts") else None
        fitting = messages.read_fitting(first.estimation, restarts)
        if first.like:
            engine = self.resolve(first.like, call).engine
            template = Template(engine, first.equivalent_sample_size, tuple(first.fixed), latent)
            states = _states(engine.network)
            data = _read_data(requests, call, reading, states, only=states)
            work = partial(learn_like, data, reading, template, fitting, call.job)
        else:
            data = _read_data(requests, call, reading)
            edges = messages.read_edges(first.edges)
            work = partial(learn_with_edges, data, reading, edges, latent, fitting, call.job)
        fit = yield from stream_progress(work, pb.LearnParametersResponse, call.job)
        yield pb.LearnParametersResponse(
            fit=register_fit(self.registry, first.destination, fit, call)
        )

    def learn_structure(
        self, requests: Iterable[pb.LearnStructureRequest], call: Call
    ) -> Iterator[pb.LearnStructureResponse]:
        from beliefd_server.learning.structure.learner import learn_structure
        from beliefd_server.rpc.codecs import learning as messages

        first, requests = peek(requests)
        self.registry.check_registration(first.destination.id, first.destination.label)
        reading, method = messages.read_reading(first.reading), messages.read_method(first)
        knowledge = messages.read_knowledge(first.knowledge)
        fitting = messages.read_fitting(first.estimation)
        data = _read_data(requests, call, reading)
        work = partial(learn_structure, data, reading, method, knowledge, fitting, call.job)
        fit, structure = yield from stream_progress(work, pb.LearnStructureResponse, call.job)
        message = register_fit(self.registry, first.destination, fit, call)
        message.converged &= structure.is_exhaustive
        message.registration.notes.extend(structure.notes)
        variables = list(fit.network.index)
        yield pb.LearnStructureResponse(
            fit=message, structure=messages.structure_message(structure, variables)
        )

    def compare_models(
        self, requests: Iterable[pb.CompareModelsRequest], call: Call
    ) -> pb.CompareModelsResponse:
        from beliefd_server.learning.parameters.comparison import compare
        from beliefd_server.rpc.codecs.learning import read_reading

        first, requests = peek(requests)
        if not first.models:
            raise InvalidQueryError("name at least one model to score")
        check_limit("models to compare", len(first.models), _MAX_COMPARED)
        models = [self.resolve(reference, call) for reference in first.models]
        reading, states = read_reading(first.reading), _states(*(each.network for each in models))
        data = _read_data(requests, call, reading, states, only=states)
        engines = [(f"{model.id}@{model.version}", model.engine) for model in models]
        scores = compare(engines, data, reading, call.job)
        return pb.CompareModelsResponse(
            scores=[
                pb.ModelScore(model=version_of(model), **asdict(score))
                for model, score in zip(models, scores, strict=True)
            ]
        )

    def test_independence(
        self, requests: Iterable[pb.TestIndependenceRequest], call: Call
    ) -> pb.TestIndependenceResponse:
        from beliefd_server.learning.statistics.independence import run_one
        from beliefd_server.rpc.codecs import learning as messages

        first, requests = peek(requests)
        reading = messages.read_reading(first.reading)
        statistic = messages.read_statistic(first.statistic)
        data = _read_data(requests, call, reading, only=[first.x, first.y, *first.given])
        found = run_one(data, reading, first.x, first.y, first.given, statistic, call.job)
        return pb.TestIndependenceResponse(
            statistic=found.statistics[0],
            degrees_of_freedom=int(found.degrees_of_freedom[0]),
            p_value=found.p_values[0],
            rows=round(found.rows[0]),
            reliable=bool(found.are_reliable[0]),
        )


def register_fit(registry: Registry, destination: pb.Destination, fit: Fit, call: Call) -> pb.Fit:
    from beliefd_server.rpc.codecs.learning import fit_message

    call.job.check()
    model = registry.register(
        destination.id,
        fit.network,
        label=destination.label or None,
        request_id=destination.request_id,
    )
    call.model = model.id
    return fit_message(fit, model)


def _check_graph(request: pb.LearnParametersRequest) -> None:
    if request.like and request.edges:
        raise InvalidQueryError("give the graph either as like= or as edges=, not both")
    if not request.like and (request.fixed or request.equivalent_sample_size):
        raise InvalidQueryError("fixed= and equivalent_sample_size= need a model in like=")


def _read_data(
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
    pieces = (request.rows for request in requests)
    return read_all(pieces, call.job, states or reading.states, selection=selection).columns


def _states(*networks: Network) -> dict[str, list[str]]:
    states: dict[str, list[str]] = {}
    for network in networks:
        for variable in network.variables:
            states.setdefault(variable.name, []).extend(variable.states)
    return states
