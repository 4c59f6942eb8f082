"""Learning models from a stream of rows. The learner is imported when first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from beliefd.errors import InvalidQueryError
from beliefd.v1 import learning_pb2 as pb
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.registry import Registry
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import check_limit, version_of
from beliefd_server.rpc.progress import stream_progress
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.streams import peek

if TYPE_CHECKING:
    from beliefd_server.learning.parameters.fitting import Fit

_MAX_COMPARED = 100


class LearningServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["LearningService"]
    admin_methods = ("LearnParameters", "LearnStructure")

    def learn_parameters(
        self, requests: Iterable[pb.LearnParametersRequest], call: Call
    ) -> Iterator[pb.LearnParametersResponse]:
        from beliefd_server.rpc.learners import parameter_learner

        first, requests = peek(requests)
        self.registry.check_registration(first.destination.id, first.destination.label)
        learner = parameter_learner(first, self, call)
        work = partial(learner.learn, learner.read(requests, call))
        fit, _ = yield from stream_progress(work, pb.LearnParametersResponse, call.job)
        yield pb.LearnParametersResponse(
            fit=register_fit(self.registry, first.destination, fit, call)
        )

    def learn_structure(
        self, requests: Iterable[pb.LearnStructureRequest], call: Call
    ) -> Iterator[pb.LearnStructureResponse]:
        from beliefd_server.rpc.codecs import learning as messages
        from beliefd_server.rpc.learners import structure_learner

        first, requests = peek(requests)
        self.registry.check_registration(first.destination.id, first.destination.label)
        learner = structure_learner(first, call)
        work = partial(learner.learn, learner.read(requests, call))
        fit, structure = yield from stream_progress(work, pb.LearnStructureResponse, call.job)
        message = register_fit(self.registry, first.destination, fit, call)
        message.converged &= structure.is_exhaustive
        message.registration.notes.extend(structure.notes)
        graph = messages.structure_message(structure, list(fit.network.index))
        graph.resamples = first.bootstrap
        yield pb.LearnStructureResponse(fit=message, structure=graph)

    def compare_models(
        self, requests: Iterable[pb.CompareModelsRequest], call: Call
    ) -> pb.CompareModelsResponse:
        from beliefd_server.learning.parameters.comparison import compare
        from beliefd_server.rpc.codecs.learning import read_reading
        from beliefd_server.rpc.learners import read_data, states_of

        first, requests = peek(requests)
        if not first.models:
            raise InvalidQueryError("name at least one model to score")
        check_limit("models to compare", len(first.models), _MAX_COMPARED)
        models = [self.resolve(reference, call, CONTINUOUS) for reference in first.models]
        reading, states = read_reading(first.reading), states_of(*(each.network for each in models))
        data = read_data(requests, call, reading, states, only=states)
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
        from beliefd_server.rpc.learners import read_data

        first, requests = peek(requests)
        reading = messages.read_reading(first.reading)
        statistic = messages.read_statistic(first.statistic)
        data = read_data(requests, call, reading, only=[first.x, first.y, *first.given])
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
