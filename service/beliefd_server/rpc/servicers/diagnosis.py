"""What to find out next, what to do, and why."""

from collections.abc import Iterable, Mapping
from itertools import islice
from math import nan

from beliefd.encoding.arrays import put_doubles
from beliefd.errors import InvalidQueryError
from beliefd.v1 import diagnosis_pb2 as pb
from beliefd.v1.inference_pb2 import Marginal
from beliefd_server.analysis.conflict import AT_ODDS
from beliefd_server.analysis.decision import Payoffs, decide
from beliefd_server.analysis.impact import explain_evidence
from beliefd_server.analysis.information import value_of_information
from beliefd_server.engine.continuous.mixtures import Mixture
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.network import Network
from beliefd_server.network.findings import observed_only
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.marginals import with_posterior
from beliefd_server.rpc.codecs.messages import (
    engine_for,
    intervene,
    read_evidence,
    read_targets,
    version_of,
)
from beliefd_server.rpc.codecs.mixtures import mixture_message
from beliefd_server.rpc.servicer import Servicer


class DiagnosisServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["DiagnosisService"]

    def value_of_information(
        self, request: pb.ValueOfInformationRequest, call: Call
    ) -> pb.ValueOfInformationResponse:
        model = self.resolve_case(request, (), call)
        engine, effects = intervene(model, request.do, call.job)
        evidence = read_evidence(request.evidence)
        ranking = value_of_information(
            engine,
            read_targets(request.targets) or [],
            evidence,
            request.candidates.variables[:] if request.HasField("candidates") else None,
            request.costs,
            _read_actions(request.actions),
            job=call.job,
        )
        effects.require_each({*ranking.targets, *(it.variable for it in ranking.faults)}, evidence)
        effects.require_pairs(ranking.targets.variables, set(ranking.variables.tolist()), evidence)
        response = pb.ValueOfInformationResponse(
            model=version_of(model), targets=_marginals(model.network, ranking.targets)
        )
        response.faults.extend(pb.Fault(**fault._asdict()) for fault in ranking.faults)
        tests = ranking.variables.tolist(), ranking.bits.tolist(), ranking.costs.tolist()
        for index, bits, cost in zip(*tests, strict=True):
            variable = model.network.variables[index]
            response.tests.add(
                variable=variable.name, outcomes=variable.states, bits=bits, cost=cost
            )
        if ranking.values is not None and ranking.actions is not None:
            actions = (request.actions[action].name for action in ranking.actions.tolist())
            for test, value in zip(response.tests, ranking.values.tolist(), strict=True):
                test.value = value
                test.actions.extend(islice(actions, len(test.outcomes)))
        put_doubles(response, "probabilities", ranking.probabilities)
        put_doubles(response, "posteriors", ranking.posteriors)
        return response

    def decide(self, request: pb.DecideRequest, call: Call) -> pb.DecideResponse:
        model = self.resolve_case(request, [request.target], call, CONTINUOUS)
        evidence = read_evidence(request.evidence)
        engine = engine_for(model, request.do, call.job, [request.target], evidence)
        payoffs = _read_actions(request.actions)
        decision = decide(engine, request.target, payoffs, evidence, job=call.job)
        return pb.DecideResponse(
            model=version_of(model),
            action=decision.action,
            expected=decision.expected.tolist(),
            posterior=_marginals(model.network, decision.target)[0],
        )

    def explain_evidence(
        self, request: pb.ExplainEvidenceRequest, call: Call
    ) -> pb.ExplainEvidenceResponse:
        model = self.resolve_case(request, [request.target], call, CONTINUOUS)
        engine, effects = intervene(model, request.do, call.job)
        evidence = observed_only(model.network, read_evidence(request.evidence))
        for left_out in ({}, *({name: None} for name in evidence)):
            effects.require_joint([request.target], evidence | left_out)
        account = explain_evidence(engine, request.target, evidence, job=call.job)
        response = pb.ExplainEvidenceResponse(
            model=version_of(model),
            posterior=_marginals(model.network, account.target)[0],
            conflict=account.conflict,
            log_evidence=account.target.log_evidence,
        )
        if account.state is not None:
            response.state = response.posterior.states[account.state]
        if not effects.determine_chance_of(evidence):
            response.conflict = response.log_evidence = nan
        elif account.rarity is not None:
            response.rarity, response.at_odds = account.rarity, account.rarity <= AT_ODDS
        for impact in account.impacts:
            if impact.variable in model.engine.actions:  # a decision taken is no finding
                continue
            name = model.network.variables[impact.variable].name
            added = response.impacts.add(variable=name, bits=impact.bits, weight=impact.weight)
            if isinstance(impact.without, Mixture):
                added.mixture_without.CopyFrom(mixture_message(impact.without))
            else:
                put_doubles(added, "without", impact.without)
        return response


def _marginals(network: Network, posterior: Posterior) -> list[Marginal]:
    return with_posterior(network, posterior).marginals[:]


def _read_actions(actions: Iterable[pb.Action]) -> Payoffs:
    payoffs: dict[str, Mapping[str, float] | float] = {}
    for action in actions:
        if action.name in payoffs:
            raise InvalidQueryError(f"two actions are named {quote(action.name)}")
        if action.payoffs and action.HasField("payoff"):
            raise InvalidQueryError(f"{quote(action.name)} has both `payoff` and `payoffs`")
        payoffs[action.name] = action.payoff if action.HasField("payoff") else dict(action.payoffs)
    return payoffs
