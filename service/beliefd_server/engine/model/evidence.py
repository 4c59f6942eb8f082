"""From findings in names to the arrays that kernels read."""

import copy
import math
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError
from beliefd_server.engine.factors.graph import logarithms
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.planning.problem import FREE, WEIGHTED
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network, Variable
from beliefd_server.network.names import find_state, find_variable
from beliefd_server.network.quoting import listing, quote

Findings = Mapping[str, Any]
"""For each variable a state, a set of states of which one holds, likelihoods by state, or None."""


class Evidence(NamedTuple):
    observed: Integers
    """For each variable its state, FREE, or WEIGHTED."""
    weights: Floats
    """For each state its likelihood over its variable's largest; one unless WEIGHTED."""
    log_weights: Floats
    log_scale: float
    """ln of the product of those largest likelihoods."""


class EvidenceReader:
    """Reads findings for one model, and knows which states an intervention has forced."""

    def __init__(self, network: Network, model: Model) -> None:
        self.network, self.model = network, model
        states = model.state_start[-1]
        self.blank = Evidence(np.full(model.count, FREE), np.ones(states), np.zeros(states), 0.0)
        """No findings: the forced states alone."""
        self._exact = {
            variable.name: (index, {state: at for at, state in enumerate(variable.states)})
            for index, variable in enumerate(network.variables)
        }

    def forcing(self, states: Mapping[int, int]) -> Self:
        derived = copy.copy(self)
        derived.model = self.model.with_cuts(list(states))
        derived.blank = self.blank._replace(observed=self.blank.observed.copy())
        derived.blank.observed[list(states)] = list(states.values())
        derived._exact = {}  # so that every finding is checked against the forced states
        return derived

    def read(self, findings: Findings) -> Evidence:
        observed, weights, log_weights, _ = self.blank
        evidence = Evidence(observed := observed.copy(), weights, log_weights, 0.0)
        exact, unusual = self._exact, []
        for name, value in findings.items():
            try:
                index, states = exact[name]
                observed[index] = states[value]
            except (KeyError, TypeError):
                if value is not None:
                    unusual.append((name, value))
                else:
                    find_variable(self.network, name)
        if unusual:
            evidence = self._read_unusual(evidence, unusual)
        self.observe_helpers(observed)
        return evidence

    def observe_helpers(self, observed: Integers) -> None:
        """An absent noisy variable has absent helpers, and then ties no causes together."""
        if self.model.chains:
            owners, absent = self.model.helpers
            is_absent = (observed[owners] == absent) > self.model.graph.cut[owners]
            observed[-len(owners) :] = np.where(is_absent, absent, FREE)

    def _read_unusual(self, evidence: Evidence, findings: list[tuple[str, Any]]) -> Evidence:
        observed, log_weights, log_scale = evidence.observed, evidence.log_weights.copy(), 0.0
        weights, seen = evidence.weights.copy(), set()
        for name, value in findings:
            index = find_variable(self.network, name)
            variable, is_forced = self.network.variables[index], self.model.graph.cut[index]
            if index in seen or (observed[index] != FREE and not is_forced):
                raise InvalidQueryError(f"the evidence names {quote(variable.name)} twice")
            seen.add(index)
            likelihoods = likelihoods_of(variable, value)
            if is_forced:
                likelihoods[np.arange(len(likelihoods)) != observed[index]] = 0
                if not likelihoods.any():
                    raise contradicts_intervention(variable)
            largest = likelihoods.max()
            log_scale += math.log(largest)
            if np.count_nonzero(likelihoods) == 1:
                observed[index] = likelihoods.argmax()
            else:
                own = slice(*self.model.state_start[index : index + 2])
                observed[index], weights[own] = WEIGHTED, likelihoods / largest
                log_weights[own] = logarithms(likelihoods) - math.log(largest)
        return Evidence(observed, weights, log_weights, log_scale)


def likelihoods_of(variable: Variable, finding: Any) -> Floats:
    """Any kind of finding, as one non-negative number for each state, not all of them zero."""
    likelihoods = np.zeros(len(variable.states))
    if isinstance(finding, Mapping):
        likelihoods = _read_likelihoods(variable, finding)
    elif isinstance(finding, Set | list | tuple):
        likelihoods[[find_state(variable, value) for value in finding]] = 1
    else:
        likelihoods[find_state(variable, finding)] = 1
    if not likelihoods.any():
        raise InvalidQueryError(
            f"the evidence on {quote(variable.name)} allows no state: "
            "give at least one state, or one likelihood above zero"
        )
    return likelihoods


def contradicts_intervention(variable: Variable) -> ImpossibleEvidenceError:
    message = f"the evidence on {quote(variable.name)} rules out the state that `do` sets it to"
    return ImpossibleEvidenceError(message, [variable.name])


def _read_likelihoods(variable: Variable, given: Mapping[Any, Any]) -> Floats:
    likelihoods = np.full(len(variable.states), np.nan)
    for value, likelihood in given.items():
        state = find_state(variable, value)
        where = f"the likelihood of {quote(variable.name)} = {quote(variable.states[state])}"
        if not (isinstance(likelihood, Real) and 0 <= float(likelihood) < math.inf):
            raise InvalidQueryError(
                f"{where} is {quote(likelihood)}, and must be a finite number, zero or more"
            )
        if not np.isnan(likelihoods[state]):
            raise InvalidQueryError(f"{where} is given twice")
        likelihoods[state] = likelihood
    if missing := [variable.states[at] for at in np.flatnonzero(np.isnan(likelihoods))]:
        raise InvalidQueryError(
            f"the likelihoods of {quote(variable.name)} leave out {listing(missing)}: "
            "give one for every state, with 0 for a state that is ruled out"
        )
    return likelihoods
