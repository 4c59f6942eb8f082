"""What a posterior rests on: each finding, left out in turn."""

import math
from dataclasses import dataclass

import numpy as np

from beliefd_server.analysis.conflict import conflict_of_case
from beliefd_server.analysis.divergence import without_rounding
from beliefd_server.analysis.mixture_divergence import mixture_divergence
from beliefd_server.engine import Engine
from beliefd_server.engine.continuous.mixtures import MixedPosterior, Mixture
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_variable
from beliefd_server.resources.job import Job

_NEGLIGIBLE = 1e-30


@dataclass(frozen=True)
class Impact:
    variable: int
    bits: float
    """The divergence of the posterior from `without`."""
    without: Floats | Mixture
    """P(target | the other findings)."""


@dataclass(frozen=True)
class Account:
    target: Posterior
    impacts: list[Impact]
    """The largest first."""
    conflict: float


def explain_evidence(engine: Engine, target: str, evidence: Findings, *, job: Job) -> Account:
    posterior = engine.posterior([target], evidence, job=job)
    names = [name for name, finding in evidence.items() if finding is not None]
    without, nats = [], np.empty(len(names))
    for at, name in enumerate(names):
        job.check()
        rest = {**evidence, name: None}
        reference = engine.posterior([target], rest, job=job)
        without.append(_belief(reference))
        nats[at] = _divergence(engine, posterior, reference, rest, job)
    bits = without_rounding(nats / math.log(2))
    impacts = [
        Impact(find_variable(engine.network, names[at]), float(bits[at]), without[at])
        for at in np.argsort(-bits, kind="stable")
    ]
    return Account(
        posterior, impacts, conflict_of_case(engine, evidence, posterior.log_evidence, job)
    )


def _belief(posterior: Posterior) -> Floats | Mixture:
    """Of the one target."""
    if isinstance(posterior, MixedPosterior) and posterior.mixtures:
        return posterior.mixture(*posterior.variables)
    return posterior.probabilities.copy()


def _divergence(
    engine: Engine, posterior: Posterior, reference: Posterior, evidence: Findings, job: Job
) -> float:
    """In nats. The evidence is the reference's."""
    own, other = _belief(posterior), _belief(reference)
    if isinstance(own, Mixture) and isinstance(other, Mixture):
        return mixture_divergence(own, other, job)
    states = np.flatnonzero(posterior.probabilities > _NEGLIGIBLE)
    belief = posterior.probabilities[states]
    return float(belief @ (np.log(belief) - _log_chances(engine, reference, states, evidence, job)))


def _log_chances(
    engine: Engine, posterior: Posterior, states: Integers, evidence: Findings, job: Job
) -> Floats:
    """Of possible states of the one target. Any that may have underflowed gets its own query."""
    network, probabilities = engine.network, posterior.probabilities[states]
    logs = logarithms(probabilities)
    for at in np.flatnonzero(probabilities <= SMALLEST_TRUSTED):
        (index,) = posterior.variables
        target, others, likelihood = network.variables[index], dict(evidence), 1.0
        for name, finding in evidence.items():
            if finding is not None and find_variable(network, name) == index:
                likelihood, others[name] = likelihoods_of(target, finding)[states[at]], None
        log_joint = engine.log_evidence(others | {target.name: target.states[states[at]]}, job=job)
        logs[at] = log_joint + math.log(likelihood) - posterior.log_evidence
    return logs
