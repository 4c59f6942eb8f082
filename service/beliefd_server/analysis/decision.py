"""Which action pays best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Variable
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job

Payoffs = Mapping[str, Mapping[str, float]]
"""For each action, a payoff for every state of the target."""

_ROUNDING = 1e-13


@dataclass(frozen=True)
class Decision:
    action: str
    expected: Floats
    """Each action's expected payoff."""
    target: Posterior


def decide(
    engine: Engine, target: str, payoffs: Payoffs, evidence: Findings, *, job: Job
) -> Decision:
    """Of actions that differ only by rounding, the first wins, so that every worker agrees."""
    if not payoffs:
        raise InvalidQueryError("give at least one action, with a payoff for each state")
    variable = engine.network.variables[find_variable(engine.network, target)]
    table = np.array([_read_payoffs(variable, *action) for action in payoffs.items()])
    posterior = engine.posterior([target], evidence, job=job)
    expected = table @ posterior.probabilities
    doubt = _ROUNDING * np.abs(table) @ posterior.probabilities
    best = np.argmax(expected + doubt >= (expected - doubt).max())
    return Decision(list(payoffs)[best], expected, posterior)


def _read_payoffs(variable: Variable, action: str, given: Mapping[str, float]) -> list[float]:
    exact = {state: at for at, state in enumerate(variable.states)}
    payoffs: dict[int, float] = {}
    for name, payoff in given.items():
        state = exact[name] if name in exact else find_state(variable, name)
        if state in payoffs or not math.isfinite(payoff):
            fault = "given twice" if state in payoffs else f"{payoff}, and must be finite"
            raise InvalidQueryError(
                f"the payoff of {quote(action)} for {quote(variable.states[state])} is {fault}"
            )
        payoffs[state] = payoff
    if missing := [name for name, state in exact.items() if state not in payoffs]:
        raise InvalidQueryError(
            f"{quote(action)} has no payoff for {listing(missing)}: "
            f"give one for every state of {quote(variable.name)}"
        )
    return [payoffs[state] for state in exact.values()]
