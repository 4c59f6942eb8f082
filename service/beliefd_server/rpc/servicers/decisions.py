"""The best strategy for an influence diagram, and what an observation adds to it."""

from beliefd.encoding.arrays import pack_codes
from beliefd.v1 import decisions_pb2 as pb
from beliefd_server.analysis.diagrams.strategy import solve, value_of_observing
from beliefd_server.network.types import DIAGRAM
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import (
    domains,
    intervene,
    read_evidence,
    read_targets,
    version_of,
)
from beliefd_server.rpc.servicer import Servicer

_BYTES_PER_CHOICE = 6  # packed, in the message, and serialised


class DecisionServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["DecisionService"]

    def solve(self, request: pb.SolveRequest, call: Call) -> pb.SolveResponse:
        model = self.resolve(request.model, call, DIAGRAM)
        network, variables = model.network, model.network.variables
        engine, effects = intervene(model, request.do, call.job)
        solution = solve(engine, read_evidence(request.evidence), job=call.job, effects=effects)
        response = pb.SolveResponse(
            model=version_of(model),
            expected_utility=solution.expected_utility,
            order=[variables[decision].name for decision in solution.induction.order],
            options=solution.options.tolist(),
        )
        if solution.decision is not None and solution.best is not None:
            response.best = variables[solution.decision].states[solution.best]
        policies = solution.policies()
        call.job.hold_answer(
            _BYTES_PER_CHOICE * sum(each.choices.size for each in policies.values())
        )
        for decision, (known, choices) in policies.items():
            own, *axes = domains(network, [decision, *known])
            codes = pack_codes(choices + 1, len(own.states))
            response.policies.add(decision=own, known=axes, codes=codes)
        return response

    def value_of_observing(
        self, request: pb.ValueOfObservingRequest, call: Call
    ) -> pb.ValueOfObservingResponse:
        model = self.resolve(request.model, call, DIAGRAM)
        engine, effects = intervene(model, request.do, call.job)
        names, evidence = read_targets(request.variables) or [], read_evidence(request.evidence)
        value = value_of_observing(
            engine, names, request.before or None, evidence, job=call.job, effects=effects
        )
        return pb.ValueOfObservingResponse(
            model=version_of(model),
            gain=value.gain,
            expected_utility=value.without,
            before=model.network.variables[value.decision].name,
        )
