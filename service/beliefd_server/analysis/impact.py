"""What a posterior rests on: each finding, left out in turn."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.analysis.conflict import conflict_of_case
from beliefd_server.analysis.divergence import without_rounding
from beliefd_server.analysis.mixture_divergence import mixture_divergence
from beliefd_server.engine import Engine
from beliefd_server.engine.continuous.mixtures import MixedPosterior, Mixture
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.findings import Findings, read_findings
from beliefd_server.engine.queries.marginals import Posterior, marginals
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_variable
from beliefd_server.resources.job import Job

_NEGLIGIBLE = 1e-30
_DIGITS = 12  # what differs only by rounding is made equal, so that workers rank alike


@dataclass(frozen=True)
class Impact:
    variable: int
    bits: float
    """The divergence of the posterior from `without`."""
    without: Floats | Mixture
    """P(target | the other findings)."""
    weight: float | None
    """Good's weight of evidence: what it adds to the log odds of the account's state."""


@dataclass(frozen=True)
class Account:
    target: Posterior
    state: int | None
    """The target's likeliest, unless it is continuous."""
    impacts: list[Impact]
    """The strongest first."""
    conflict: float
    rarity: float | None
    """The share of the model's own cases with as high a conflict."""


def explain_evidence(engine: Engine, target: str, evidence: Findings, *, job: Job) -> Account:
    from beliefd_server.analysis.rarity import rarity_of  # the sampler is slow to import

    posterior = engine.posterior([target], evidence, job=job)
    names = [name for name, finding in evidence.items() if finding is not None]
    belief = _belief(posterior)
    state = None if isinstance(belief, Mixture) else int(belief.round(_DIGITS).argmax())
    odds = _log_odds(engine, posterior, state, evidence, job)
    without, (nats, weights) = [], np.zeros((2, len(names)))
    for at, name in enumerate(names):
        job.check()
        rest = {**evidence, name: None}
        reference = engine.posterior([target], rest, job=job)
        without.append(_belief(reference))
        nats[at] = _divergence(engine, posterior, reference, rest, job)
        if (other_odds := _log_odds(engine, reference, state, rest, job)) != odds:
            weights[at] = round(odds - other_odds, _DIGITS) + 0.0
    bits = without_rounding(nats / math.log(2))
    impacts = [
        Impact(
            find_variable(engine.network, names[at]),
            float(bits[at]),
            without[at],
            None if state is None else float(weights[at]),
        )
        for at in np.lexsort((-bits, -np.abs(weights)))
    ]
    conflict = conflict_of_case(engine, evidence, posterior.log_evidence, job)
    return Account(posterior, state, impacts, conflict, rarity_of(engine, evidence, conflict, job))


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
    logs = logarithms(reference.probabilities[states])
    for at in np.flatnonzero(reference.probabilities[states] <= SMALLEST_TRUSTED):
        is_state = np.arange(len(reference.probabilities)) == states[at]
        logs[at] = _log_chance(engine, reference, is_state, evidence, job)
    return float(belief @ (np.log(belief) - logs))


def _log_odds(
    engine: Engine, posterior: Posterior, state: int | None, evidence: Findings, job: Job
) -> float:
    """The other states are summed, as one minus a probability near one has no digits left."""
    if state is None:
        return 0.0
    is_state = np.arange(len(posterior.probabilities)) == state
    own, others = (
        _log_chance(engine, posterior, among, evidence, job) for among in (is_state, ~is_state)
    )
    return own - others


def _log_chance(
    engine: Engine, posterior: Posterior, among: NDArray[np.bool_], evidence: Findings, job: Job
) -> float:
    """That the one target is among these states. If it may have underflowed, by its own query."""
    if (chance := posterior.probabilities[among].sum()) > SMALLEST_TRUSTED:
        return math.log(chance)
    network, (index,) = engine.network, posterior.variables
    target, others, likelihoods = network.variables[index], dict(evidence), among.astype(float)
    for name, finding in evidence.items():
        if finding is not None and find_variable(network, name) == index:
            likelihoods *= likelihoods_of(target, others.pop(name))
    if not likelihoods.any():
        return -math.inf
    others[target.name] = dict(zip(target.states, likelihoods.tolist(), strict=True))
    try:
        if network.other_types:
            return engine.log_evidence(others, job=job) - posterior.log_evidence
        model = engine.static_model()  # directly, as there is no need to know what clashes
        _, log_joint = marginals(model, read_findings(model, others), model.roles(), job)
    except (ZeroTotalError, ImpossibleEvidenceError):
        return -math.inf
    return log_joint - posterior.log_evidence
