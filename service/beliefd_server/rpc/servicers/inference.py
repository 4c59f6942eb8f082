"""Probabilities and explanations for one case."""

from math import exp, nan
from time import monotonic

import numpy as np

from beliefd.encoding.arrays import pack_doubles, put_doubles
from beliefd.errors import (
    DeadlineExceededError,
    InvalidQueryError,
    OverloadedError,
    QueryTooLargeError,
)
from beliefd.v1 import inference_pb2 as pb
from beliefd_server import limits
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.mpe import Explanation
from beliefd_server.formats.bulk import BULK_ENTRIES, bulk_field
from beliefd_server.network.quoting import quote
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.resources.job import Job
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.layouts import add_domains, may_pack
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
_EXTRA_SECONDS, _SECONDS_TO_SEND = 2.0, 0.05  # for an explanation's P(evidence); left after it
_METHODS = frozenset(pb.Method.values())


class InferenceServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["InferenceService"]
    bundle_methods = ("Query",)

    def posterior(self, request: pb.PosteriorRequest, call: Call) -> pb.PosteriorResponse:
        model = self.resolve_case(request, request.targets, call, CONTINUOUS)
        engine, effects = intervene(model, request.do, call.job)
        targets = [] if request.no_targets else read_targets(request.targets)
        evidence = read_evidence(request.evidence)
        if request.method not in _METHODS:
            raise InvalidQueryError(f"unknown method {request.method}")
        if request.no_targets and (request.targets or request.method == pb.METHOD_SAMPLING):
            raise InvalidQueryError("no_targets goes with neither targets nor sampling")
        effects.require_each(targets, evidence)
        response = None
        if request.method != pb.METHOD_SAMPLING:
            try:
                exact = engine.posterior(targets, evidence, job=call.job)
                if targets is None and may_pack(request, model):
                    response = pb.PosteriorResponse()
                    response.packed_probabilities = pack_doubles(exact.probabilities)
                    add_domains(response, request.known_digest, model)
                else:
                    response = with_posterior(model.network, exact)
                response.log_evidence, response.exact = exact.log_evidence, True
            except QueryTooLargeError:
                if request.method != pb.METHOD_AUTO or targets == [] or model.network.other_types:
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
        engine, effects = intervene(model, request.do, call.job)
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
        engine, effects = intervene(model, request.do, call.job)
        evidence = read_evidence(request.evidence)
        effects.require_joint(over, evidence)
        explanations = _explain(engine, evidence, over, top, request.method, call.job)
        best, is_determined = explanations[0], effects.determine_chance_of(evidence)
        response = pb.MpeResponse(
            model=version_of(model),
            proved=best.log_bound is None,
            log_upper_bound=best.log_joint if best.log_bound is None else best.log_bound,
        )
        # The caller can come back for P(evidence), unless only this call's ratio is determined.
        is_at_hand = engine.is_small or not evidence
        if request.may_defer_evidence and is_determined and not is_at_hand:
            response.evidence_deferred = True
        elif (log_evidence := _log_evidence_if_quick(engine, evidence, call.job)) is not None:
            response.log_evidence = log_evidence
            if engine is model.engine:
                call.traffic.case(model.id, log_evidence, evidence)
        if is_packed := over is None and may_pack(request, model):
            add_domains(response, request.known_digest, model)
        else:
            response.variables.extend([model.network.variables[at].name for at in best.variables])
        for each in explanations:
            added = response.explanations.add(log_joint=each.log_joint)
            if is_packed:
                added.packed_states = each.states.astype("<u2").tobytes()
            else:
                added.states.extend(each.assignment.values())
            if response.HasField("log_evidence"):
                added.probability = exp(min(each.log_joint - response.log_evidence, 0.0))
        if not is_determined:
            response.log_evidence = response.log_upper_bound = nan
            for added in response.explanations:
                added.log_joint = nan
        return response


def _explain(
    engine: Engine, evidence: Findings, over: list[str] | None, top: int, method: int, job: Job
) -> list[Explanation]:
    if method not in _METHODS - {pb.METHOD_SAMPLING}:
        raise InvalidQueryError(f"an explanation's method is exact or auto; got {method}")
    must_prove = method != pb.METHOD_AUTO or (engine.is_small and over is None)
    if must_prove and over is None and top == 1:
        return [engine.mpe(evidence, job=job)]
    return engine.explanations(evidence, over, top, must_prove=must_prove, job=job)


def _log_evidence_if_quick(engine: Engine, evidence: Findings, job: Job) -> float | None:
    """A search with bounds reaches explanations where sums are hopeless."""
    if engine.is_small:
        return engine.log_evidence(evidence, job=job)
    seconds = min(_EXTRA_SECONDS, (job.deadline - monotonic()) / 2)
    try:
        with job.stopping_early(_SECONDS_TO_SEND), job.hurried(seconds):
            return engine.log_evidence(evidence, job=job)
    except (QueryTooLargeError, OverloadedError, DeadlineExceededError):
        job.check()
        return None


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
