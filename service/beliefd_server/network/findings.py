"""Any kind of finding on a variable, as a likelihood for each of its states."""

import math
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.network.names import find_state, find_variable, means_blank
from beliefd_server.network.network import Network
from beliefd_server.network.quoting import listing, quote
from beliefd_server.network.variable import Variable


def likelihoods_of(variable: Variable, finding: Any) -> NDArray[np.float64]:
    """Any kind of finding, as one non-negative number for each state, not all of them zero."""
    likelihoods = np.zeros(len(variable.states))
    if isinstance(finding, Mapping):
        likelihoods = _read_likelihoods(variable, finding)
    elif isinstance(finding, Set | list | tuple):
        likelihoods[[find_state(variable, value) for value in finding]] = 1
    elif means_blank(variable, finding):
        likelihoods[:] = 1
    else:
        likelihoods[find_state(variable, finding)] = 1
    if not likelihoods.any():
        raise InvalidQueryError(
            f"the evidence on {quote(variable.name)} allows no state: "
            "give at least one state, or one likelihood above zero"
        )
    return likelihoods


def observed_only(network: Network, evidence: Mapping[str, Any]) -> dict[str, Any]:
    """With None for each value that means a blank."""
    pairs = ((network.variables[find_variable(network, name)], name) for name in evidence)
    return {
        name: None if means_blank(own, evidence[name]) else evidence[name] for own, name in pairs
    }


def _read_likelihoods(variable: Variable, given: Mapping[Any, Any]) -> NDArray[np.float64]:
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
