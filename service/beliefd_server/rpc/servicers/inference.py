"""Probabilities and explanations for one case."""

from contextlib import suppress
from math import exp, nan

import numpy as np

from beliefd.encoding.arrays import put_doubles
from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.v1 import inference_pb2 as pb
from beliefd_server import limits
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.formats.bulk import BULK_ENTRIES, bulk_field
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.resources.job import Job
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.marginals import with_marginals, with_posterior
from beliefd_server.rpc.codecs.messages import (
    check_limit,
    domains,
    find_targets,
    intervene,
    read_evidence,
    read_seed,
    read_targets,
    version_of,
)
from beliefd_server.rpc.servicer import Servicer

_COPIES_TO_SEND = 3  # of a table: the array, its pieces, and their join
_METHODS = frozenset(pb.Method.values())


class InferenceServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["InferenceService"]

    def posterior(self, request: pb.PosteriorRequest, call: Call) -> pb.PosteriorResponse:
        model = self.resolve_case(request, request.targets, call, CONTINUOUS)
        engine, effects = intervene(model, request.do)
        targets, evidence = read_targets(request.targets), read_evidence(request.evidence)
        if request.method not in _METHODS:
            raise InvalidQueryError(f"unknown method {request.method}")
        effects.require_each(targets, evidence)
        response = None
        if request.method != pb.METHOD_SAMPLING:
            try:
                exact = engine.posterior(targets, evidence, job=call.job)
                response = with_posterior(model.network, exact)
                response.log_evidence, response.exact = exact.log_evidence, True
            except QueryTooLargeError:
                if request.method != pb.METHOD_AUTO or model.network.other_types:
                    raise
        if response is None:
            response = _estimate(engine, targets, evidence, request, call.job)
        if not effects.determine_chance_of(evidence):
            response.log_evidence = nan
        if engine is model.engine:
            call.traffic.case(model.id, response.log_evidence, evidence)
        version = response.model
        version.id, version.version, version.digest = model.id, model.version, model.digest
        if model.followed_policy:
            version.followed_policy.extend(model.followed_policy)
        return response

    def joint(self, request: pb.JointRequest, call: Call) -> pb.JointResponse:
        model = self.resolve_case(request, request.variables, call, CONTINUOUS)
        network = model.network
        if not request.variables:
            raise InvalidQueryError("name at least one variable for the joint distribution")
        engine, effects = intervene(model, request.do)
        evidence = read_evidence(request.evidence)
        effects.require_joint(request.variables, evidence)
        joint = engine.joint(request.variables[:], evidence, job=call.job)
        if engine is model.engine:
            call.traffic.case(model.id, joint.log_evidence, evidence)
        call.job.hold_answer(_COPIES_TO_SEND * joint.table.nbytes)
        response = pb.JointResponse(
            model=version_of(model),
            axes=domains(network, joint.variables),
            log_evidence=joint.log_evidence if effects.determine_chance_of(evidence) else nan,
        )
        if call.appendix is None or joint.table.size <= BULK_ENTRIES:
            put_doubles(response, "table", joint.table)
        else:
            call.appendix += bulk_field(response, "table", joint.table)
        return response

    def mpe(self, request: pb.MpeRequest, call: Call) -> pb.MpeResponse:
        model = self.resolve_case(request, request.over, call, CONTINUOUS)
        over, top = read_targets(request.over), request.top or 1
        check_limit("explanations", top, limits.MAX_TOP)
        explained = top * len(over or model.network.variables)
        check_limit("states in all the explanations", explained, limits.MAX_STATES_EXPLAINED)
        engine, effects = intervene(model, request.do)
        evidence = read_evidence(request.evidence)
        effects.require_joint(over, evidence)
        if over is None and top == 1:
            explanations = [engine.mpe(evidence, job=call.job)]
        else:
            explanations = engine.explanations(evidence, over=over, top=top, job=call.job)
        response = pb.MpeResponse(model=version_of(model))
        # A search with bounds reaches explanations where no table of sums would fit.
        with suppress(QueryTooLargeError):
            response.log_evidence = engine.log_evidence(evidence, job=call.job)
            if engine is model.engine:
                call.traffic.case(model.id, response.log_evidence, evidence)
        variables = [model.network.variables[index] for index in explanations[0].variables]
        response.variables.extend([variable.name for variable in variables])
        for each in explanations:
            chosen = zip(variables, each.states.tolist(), strict=True)
            states = [variable.states[state] for variable, state in chosen]
            added = response.explanations.add(states=states, log_joint=each.log_joint)
            if response.HasField("log_evidence"):
                added.probability = exp(min(each.log_joint - response.log_evidence, 0.0))
        if not effects.determine_chance_of(evidence):
            response.log_evidence = nan
            for added in response.explanations:
                added.log_joint = nan
        return response


def _estimate(
    engine: Engine,
    targets: list[str] | None,
    evidence: Findings,
    request: pb.PosteriorRequest,
    job: Job,
) -> pb.PosteriorResponse:
    from beliefd_server.engine.sampling.importance import DEFAULT_SAMPLES, estimate

    for name in engine.network.other_types.values():
        raise InvalidQueryError(
            f"{quote(name)} is continuous, and estimates are for discrete models; "
            'use method="exact", or call sample'
        )
    samples = request.samples if request.HasField("samples") else DEFAULT_SAMPLES
    check_limit("samples", samples, limits.MAX_ROWS)
    variables = find_targets(engine.network, targets)
    answer = estimate(engine.static_model(), variables, evidence, samples, read_seed(request), job)
    response = with_marginals(engine.network, variables, np.concatenate(answer.probabilities))
    for marginal, errors in zip(response.marginals, answer.standard_errors, strict=True):
        put_doubles(marginal, "standard_errors", errors)
    response.log_evidence, response.exact = answer.log_evidence, False
    response.effective_samples = answer.effective_samples
    return response
