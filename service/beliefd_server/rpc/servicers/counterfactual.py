"""What would have been."""

from beliefd.v1 import counterfactual_pb2 as pb
from beliefd_server.analysis.causal.counterfactual import counterfactual
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.marginals import with_marginals
from beliefd_server.rpc.codecs.messages import find_targets, read_evidence, read_targets, version_of
from beliefd_server.rpc.servicer import Servicer


class CounterfactualServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["CounterfactualService"]

    def counterfactual(
        self, request: pb.CounterfactualRequest, call: Call
    ) -> pb.CounterfactualResponse:
        model = self.resolve(request.model, call)
        targets = find_targets(model.network, read_targets(request.targets))
        evidence, do = read_evidence(request.evidence), read_evidence(request.do)
        answer = counterfactual(model.engine, targets, evidence, do, call.job)
        posterior = with_marginals(model.network, targets, answer.probabilities)
        posterior.log_evidence, posterior.exact = answer.log_evidence, True
        posterior.model.CopyFrom(version_of(model))
        return pb.CounterfactualResponse(posterior=posterior)
