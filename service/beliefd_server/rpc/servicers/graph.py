"""What a model's structure alone tells."""

from beliefd.v1 import graph_pb2 as pb
from beliefd_server.formats.annotations import put_annotations
from beliefd_server.network.description import describe
from beliefd_server.network.independence import independence, markov_blanket, separator
from beliefd_server.network.types import ANY_TYPE, VariableType
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import domains, version_of
from beliefd_server.rpc.servicer import Servicer


class GraphServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["GraphService"]

    def list_variables(
        self, request: pb.ListVariablesRequest, call: Call
    ) -> pb.ListVariablesResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        variables = domains(model.network, model.network.index.values())
        return pb.ListVariablesResponse(model=version_of(model), variables=variables)

    def describe(self, request: pb.DescribeRequest, call: Call) -> pb.DescribeResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        description = describe(model.network)
        joint = description.full_joint_parameters
        response = pb.DescribeResponse(
            model=version_of(model),
            topological_order=description.topological_order,
            factorisation=description.factorisation,
            free_parameters=description.free_parameters,
            full_joint_parameters=joint.to_bytes((joint.bit_length() + 7) // 8),
        )
        for variable in model.network.variables:
            family = response.families.add(
                variable=variable.name,
                states=variable.states,
                parents=variable.parents,
                previous=variable.transition.previous if variable.transition else (),
                intervals=bool(variable.edges),
                blanks=variable.provenance.blanks,
                undirected=variable.provenance.undirected,
                hidden=variable.provenance.hidden,
            )
            put_annotations(family, variable.annotations)
            if variable.distribution.type is not VariableType.DISCRETE:
                family.type = variable.distribution.type.name.lower()
        if not model.network.is_dynamic:
            cost = model.engine.cost()
            response.cost.operations = cost.operations
            response.cost.memory = cost.bytes
            response.cost.largest_table = cost.largest_table
        return response

    def independence(self, request: pb.IndependenceRequest, call: Call) -> pb.IndependenceResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        answer = independence(model.network, request.first, request.second, request.given)
        return pb.IndependenceResponse(
            model=version_of(model),
            independent=answer.independent,
            open_path=answer.open_path,
            blockers=answer.blockers,
        )

    def markov_blanket(
        self, request: pb.MarkovBlanketRequest, call: Call
    ) -> pb.MarkovBlanketResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        blanket = markov_blanket(model.network, request.variable)
        return pb.MarkovBlanketResponse(model=version_of(model), variables=blanket)

    def separator(self, request: pb.SeparatorRequest, call: Call) -> pb.SeparatorResponse:
        model = self.resolve(request.model, call, ANY_TYPE)
        found = separator(model.network, request.first, request.second)
        return pb.SeparatorResponse(
            model=version_of(model), found=found is not None, variables=found
        )
