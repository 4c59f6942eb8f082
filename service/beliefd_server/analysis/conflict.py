"""How odd a case is: ln(product of P(finding) / P(all findings)).

Findings with a common cause are likelier together than apart, so a high value is suspect.
How high that must be depends on the model: see `rarity.py`.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.findings import Findings
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_variable
from beliefd_server.resources.job import Job

AT_ODDS = 0.04
"""The highest rarity that counts. It is estimated, so it stays well short of the 5% promised."""


def conflict_of_case(engine: Engine, evidence: Findings, log_evidence: float, job: Job) -> float:
    network = engine.network
    findings = [
        (network.variables[find_variable(network, name)], finding)
        for name, finding in evidence.items()
        if finding is not None
    ]
    if len(findings) < 2:
        return 0.0
    discrete = [variable.name for variable, _ in findings if variable.states]
    priors, log_apart = _priors(engine, discrete, job), 0.0
    for variable, finding in findings:
        if variable.is_continuous:
            log_apart += engine.log_evidence({variable.name: finding}, job=job)
            continue
        likelihoods = likelihoods_of(variable, finding)
        chance = priors[variable.name] @ (likelihoods / likelihoods.max())
        if chance > SMALLEST_TRUSTED:
            log_apart += math.log(chance) + math.log(likelihoods.max())
        else:  # it may have underflowed
            log_apart += engine.log_evidence({variable.name: finding}, job=job)
    return log_apart - log_evidence


def conflict_of_rows(
    engine: Engine,
    variables: Sequence[int],
    states: NDArray[np.int32],
    log_evidence: Floats,
    job: Job,
) -> Floats:
    """`states` has a line for each variable, with -1 for a blank. A row of NaN stays NaN."""
    is_answered = np.isfinite(log_evidence)
    seen = {
        engine.network.variables[index]: line
        for index, line in zip(variables, states, strict=True)
        if line.max(initial=-1) >= 0
    }
    priors = _priors(engine, [variable.name for variable in seen], job)
    log_apart = np.zeros(len(log_evidence))
    for variable, line in seen.items():
        log_priors = np.append(logarithms(priors[variable.name]), 0.0)  # the last is a blank's
        if len(faint := np.flatnonzero(priors[variable.name] <= SMALLEST_TRUSTED)):
            for state in np.intersect1d(faint, line[is_answered]):
                finding = {variable.name: variable.states[state]}
                log_priors[state] = engine.log_evidence(finding, job=job)
        log_apart += log_priors[line]
    return log_apart - log_evidence


def _priors(engine: Engine, names: list[str], job: Job) -> Mapping[str, Floats]:
    """Variables that are too much for one query may each be easy."""
    try:
        return engine.posterior(names, {}, job=job)
    except QueryTooLargeError:
        return {name: engine.posterior([name], {}, job=job).probabilities for name in names}
