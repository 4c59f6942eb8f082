"""Which test to take next.

A test tells as much about a target as the target would about the test. So one pass for each state
of a target, over all the candidates at once, ranks any number of them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.analysis.decision import Payoffs, best_actions, payoff_table
from beliefd_server.analysis.divergence import divergence_terms, without_rounding
from beliefd_server.analysis.roles import Fault, rank_faults, roles_of
from beliefd_server.engine import Engine
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import (
    Findings,
    observing,
    read_findings,
)
from beliefd_server.engine.planning.problem import FREE, TARGET
from beliefd_server.engine.queries.marginals import Posterior, marginals
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.limits import MAX_JOINT_ENTRIES
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job


@dataclass(frozen=True)
class Ranking:
    """Tests, best first. Their outcomes lie end to end, as do the targets' states."""

    targets: Posterior
    variables: Integers
    bits: Floats
    """The sum over the targets of I(target; test | evidence)."""
    costs: Floats
    probabilities: Floats
    """P(outcome | evidence)."""
    posteriors: Floats
    """P(state | evidence, outcome), with axes (outcome, state); zeros for an impossible outcome."""
    faults: list[Fault]
    values: Floats | None = None
    """With payoffs: each test's gain in expected payoff."""
    actions: Integers | None = None
    """With payoffs: the best action after each outcome."""


def value_of_information(
    engine: Engine,
    targets: Sequence[str],
    evidence: Findings,
    candidates: Iterable[str] | None = None,
    costs: Mapping[str, float] | None = None,
    payoffs: Payoffs | None = None,
    *,
    job: Job,
) -> Ranking:
    """With no targets, the model's faults are the targets."""
    faults = roles_of(engine.network).faults
    if not (targets := targets or faults):
        raise InvalidQueryError(
            "name at least one target for the tests to tell about; the model marks no fault"
        )
    table = _read_payoffs(engine.network, targets, payoffs) if payoffs else None
    model, prices = engine.static_model(), _read_costs(engine.network, costs or {})
    known, beliefs = read_findings(model, evidence), engine.posterior(targets, evidence, job=job)
    tests = _open_tests(engine.network, known, beliefs.variables, candidates)
    graph = model.graph
    lengths = graph.cardinality[tests]
    _check_size(int(lengths.sum()), len(beliefs.probabilities))

    outcomes = _ranges(graph.state_start[tests], lengths)
    roles, joints, terms = model.roles(tests, TARGET), [], np.zeros(len(outcomes))
    for target, belief in zip(beliefs.variables, beliefs.values(), strict=True):
        likelihoods = np.zeros((len(belief), len(outcomes)))
        for state in np.flatnonzero(belief).tolist():
            job.check()
            supposed = observing(model, known, target, state)
            likelihoods[state] = marginals(model, supposed, roles, job)[0][outcomes]
        probabilities = belief @ likelihoods
        terms += belief @ divergence_terms(likelihoods, probabilities)
        joints.append(belief[:, None] * likelihoods / np.where(probabilities, probabilities, 1))

    starts = lengths.cumsum() - lengths
    bits = without_rounding(np.add.reduceat(terms, starts))
    posteriors, merits = np.concatenate(joints), bits
    if table is not None:
        actions, gains = _gains(table, beliefs.probabilities, posteriors)
        merits = np.add.reduceat(probabilities * gains, starts)
    best = _best_first(merits, bits, prices[tests])
    ranked = _ranges(starts[best], lengths[best])
    by_test = tests[best], bits[best], prices[tests[best]]
    of_faults = (
        beliefs if set(faults) <= set(beliefs) else engine.posterior(faults, evidence, job=job)
    )
    likeliest = rank_faults(engine.network, of_faults)
    ranking = Ranking(beliefs, *by_test, probabilities[ranked], posteriors.T[ranked], likeliest)
    return (
        ranking if table is None else replace(ranking, values=merits[best], actions=actions[ranked])
    )


def _read_payoffs(network: Network, targets: Sequence[str], payoffs: Payoffs) -> Floats:
    if len(targets) != 1:
        raise InvalidQueryError(f"payoffs depend on one target, and {len(targets):,} are named")
    return payoff_table(network, targets[0], payoffs)


def _gains(table: Floats, belief: Floats, posteriors: Floats) -> tuple[Integers, Floats]:
    """The best action after each outcome, and what it then gains over today's: often just zero."""
    actions = best_actions(table, posteriors)
    changes = table[actions] - table[best_actions(table, belief)]
    return actions, np.maximum((changes * posteriors.T).sum(axis=1), 0.0)


def _read_costs(network: Network, costs: Mapping[str, float]) -> Floats:
    prices, seen = roles_of(network).costs.copy(), set()
    for name, cost in costs.items():
        if not 0 <= cost < math.inf:
            raise InvalidQueryError(
                f"the cost of {quote(name)} is {cost:g}, and must be a finite number, zero or more"
            )
        if (index := find_variable(network, name)) in seen:
            raise InvalidQueryError(f"{quote(network.variables[index].name)} has two costs")
        seen.add(index)
        prices[index] = cost
    return prices


def _open_tests(
    network: Network, known: Evidence, targets: list[int], candidates: Iterable[str] | None
) -> Integers:
    """A variable with an uncertain finding could still be observed, but only if asked for."""
    if candidates is None:
        is_open = known.observed[: len(network.variables)] == FREE
        is_open &= roles_of(network).is_observable
        is_open[targets] = False
        return np.flatnonzero(is_open)
    named: Integers = np.fromiter(
        dict.fromkeys(find_variable(network, each) for each in candidates), int
    )
    return named.compress(known.observed[named] < 0)


def _check_size(outcomes: int, states: int) -> None:
    if outcomes * states > MAX_JOINT_ENTRIES:
        raise QueryTooLargeError(
            f"{outcomes:,} outcomes of tests, each with {states:,} states of targets, pass the "
            f"limit of {MAX_JOINT_ENTRIES:,} probabilities; name fewer candidates or targets"
        )


def _best_first(merits: Floats, bits: Floats, costs: Floats) -> Integers:
    has_price = costs > 0
    prices = np.where(has_price, costs, 1)
    return np.lexsort((costs, -bits / prices, -merits / prices, has_price))


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """The ranges with these starts and lengths, end to end."""
    shifts: Integers = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return shifts + np.arange(len(shifts))
