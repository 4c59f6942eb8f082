"""Which action pays best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import Engine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network, Variable
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.types import wrong_type
from beliefd_server.resources.job import Job

Payoffs = Mapping[str, Mapping[str, float] | float]
"""For each action, a payoff for every state of the target, or one for all of them."""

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
    table = payoff_table(engine.network, target, payoffs)
    posterior = engine.posterior([target], evidence, job=job)
    best = best_actions(table, posterior.probabilities)
    return Decision(list(payoffs)[best], table @ posterior.probabilities, posterior)


def payoff_table(network: Network, target: str, payoffs: Payoffs) -> Floats:
    """With axes (action, state)."""
    if not payoffs:
        raise InvalidQueryError("give at least one action, with a payoff for each state")
    variable = network.variables[find_variable(network, target)]
    return np.array([_read_payoffs(variable, *action) for action in payoffs.items()])


def best_actions(table: Floats, beliefs: Floats) -> Integers:
    """For one distribution over the states, or for each column of them.

    Of actions that differ only by rounding, the first wins, so that every worker agrees.
    """
    expected, doubt = table @ beliefs, _ROUNDING * np.abs(table) @ beliefs
    best: Integers = np.argmax(expected + doubt >= (expected - doubt).max(axis=0), axis=0)
    return best


def _read_payoffs(
    variable: Variable, action: str, given: Mapping[str, float] | float
) -> list[float]:
    if not variable.states:
        raise wrong_type(variable.name, variable.distribution.type)
    if not isinstance(given, Mapping):
        given = dict.fromkeys(variable.states, given)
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
