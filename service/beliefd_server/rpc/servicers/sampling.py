"""Random cases from a model."""

from collections.abc import Iterator
from contextlib import closing

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.v1 import sampling_pb2 as pb
from beliefd_server import limits
from beliefd_server.network.static import require_static
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import (
    check_limit,
    domains,
    engine_for,
    find_targets,
    read_evidence,
    read_seed,
    read_targets,
    version_of,
)
from beliefd_server.rpc.servicer import Servicer


class SamplingServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["SamplingService"]

    def sample(self, request: pb.SampleRequest, call: Call) -> Iterator[pb.SampleResponse]:
        from beliefd_server.engine.draws import draw

        model = self.resolve_case(request, request.variables, call, CONTINUOUS)
        check_limit("draws", request.count, limits.MAX_ROWS)
        network, names = model.network, read_targets(request.variables)
        evidence, seed = read_evidence(request.evidence), read_seed(request)
        engine = engine_for(model, request.do, call.job, names, evidence)
        require_static(network, CONTINUOUS)
        variables = find_targets(network, names)
        most_states = max(len(network.variables[index].states) for index in variables)
        response = pb.SampleResponse(
            model=version_of(model), variables=domains(network, variables), seed=seed
        )
        draws = draw(engine, variables, evidence, request.count, seed, call.job)
        with closing(draws):
            for states, values in draws:
                states += 1
                response.rows, response.codes = states.shape[1], pack_codes(states, most_states)
                response.values = pack_doubles(values)
                yield response
                response = pb.SampleResponse()
        if not request.count:
            yield response
