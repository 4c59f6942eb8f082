"""Random cases from a model."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from beliefd.encoding.arrays import pack_codes
from beliefd.v1 import sampling_pb2 as pb
from beliefd_server import limits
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
        from beliefd_server.engine.sampling.exact import sample

        model = self.resolve(request.model, call)
        check_limit("draws", request.count, limits.MAX_ROWS)
        network, names = model.network, read_targets(request.variables)
        evidence, seed = read_evidence(request.evidence), read_seed(request)
        compiled = engine_for(model, request.do, names, evidence).static_model()
        variables = find_targets(network, names)
        most_states = max(len(network.variables[index].states) for index in variables)
        response = pb.SampleResponse(
            model=version_of(model), variables=domains(network, variables), seed=seed
        )
        draws = sample(compiled, np.array(variables), evidence, request.count, seed, call.job)
        with closing(draws):
            for states in draws:
                states += 1
                response.rows, response.codes = states.shape[1], pack_codes(states, most_states)
                yield response
                response = pb.SampleResponse()
        if not request.count:
            yield response
