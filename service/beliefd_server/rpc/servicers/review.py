"""A model's numbers: what they are, how they changed, and which of them matter."""

from collections.abc import Iterator

from beliefd.encoding.pieces import byte_pieces
from beliefd.v1 import review_pb2 as pb
from beliefd_server import limits
from beliefd_server.analysis.difference import difference
from beliefd_server.analysis.sensitivity import sensitivity
from beliefd_server.formats.message import fill_variable, to_message
from beliefd_server.network.names import find_variable
from beliefd_server.network.tables import table_bytes, variable_bytes
from beliefd_server.network.types import ANY_TYPE
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import (
    check_limit,
    domains,
    engine_for,
    read_evidence,
    version_of,
)
from beliefd_server.rpc.codecs.parameters import put_parameters
from beliefd_server.rpc.servicer import Servicer

_BYTES_PER_PARAMETER = 400


class ReviewServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["ReviewService"]

    def get_table(self, request: pb.GetTableRequest, call: Call) -> pb.GetTableResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        network = model.network
        variable = network.variables[find_variable(network, request.variable)]
        previous = variable.transition.previous if variable.transition else ()
        parents = map(network.index.__getitem__, dict.fromkeys(variable.parents + previous))
        response = pb.GetTableResponse(model=version_of(model), parents=domains(network, parents))
        call.job.hold_answer(2 * variable_bytes(variable))
        fill_variable(response.variable, variable)
        return response

    def get_network(
        self, request: pb.GetNetworkRequest, call: Call
    ) -> Iterator[pb.GetNetworkResponse]:
        model = self.resolve(request.model, call, ANY_TYPE)
        with call.job.hold(2 * table_bytes(model.network)):
            for piece in byte_pieces(to_message(model.network).SerializeToString()):
                yield pb.GetNetworkResponse(model=version_of(model), network=piece)

    def diff(self, request: pb.DiffRequest, call: Call) -> pb.DiffResponse:
        other = self.resolve(request.other, call, ANY_TYPE)
        model = self.resolve(request.model, call, ANY_TYPE)
        found = difference(model.network, other.network, call.job)
        response = pb.DiffResponse(
            model=version_of(model),
            other=version_of(other),
            added_variables=found.added_variables,
            removed_variables=found.removed_variables,
            added_edges=[pb.ChangedEdge(parent=a, child=b) for a, b in found.added_edges],
            removed_edges=[pb.ChangedEdge(parent=a, child=b) for a, b in found.removed_edges],
        )
        for name, (before, after) in found.changed_states.items():
            response.changed_states.add(variable=name, before=before, after=after)
        for name, change in found.changed_tables.items():
            response.changed_tables.add(variable=name, change=change)
        for name, fields in found.other_changes.items():
            response.other_changes.add(variable=name, fields=fields)
        return response

    def sensitivity(self, request: pb.SensitivityRequest, call: Call) -> pb.SensitivityResponse:
        check_limit("parameters", request.top, limits.MAX_PARAMETERS_LISTED)
        model = self.resolve(request.model, call)
        evidence = read_evidence(request.evidence)
        engine = engine_for(model, request.do, call.job, [request.target], evidence)
        found = sensitivity(
            engine, request.target, request.state, evidence, request.top or None, job=call.job
        )
        response = pb.SensitivityResponse(
            model=version_of(model),
            target=found.target.name,
            state=found.state,
            posterior=found.posterior,
        )
        call.job.hold_answer(_BYTES_PER_PARAMETER * len(found.curves.entries))
        put_parameters(response, found)
        return response
