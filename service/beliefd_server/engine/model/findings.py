"""From findings in names to the arrays that kernels read."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.problem import FREE, SOFT
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Variable
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_variable, means_blank
from beliefd_server.network.quoting import quote

Findings = Mapping[str, Any]
"""For each variable a state, a set of states of which one holds, likelihoods by state, or None."""

# A named tuple's own constructor is written in Python, and takes a tenth of a tiny query.
_make_evidence = partial(tuple.__new__, Evidence)


def read_findings(model: Model, findings: Findings) -> Evidence:
    observed, likelihoods, log_likelihoods, _ = model.blank
    evidence = _make_evidence((observed := observed.copy(), likelihoods, log_likelihoods, 0.0))
    # Under `do`, every finding takes the slow way, which checks it against the forced states.
    exact, unusual = {} if model.forced else model.names.exact, []
    for name, value in findings.items():
        try:
            index, states = exact[name]
            observed[index] = states[value]
        except (KeyError, TypeError):
            if value is not None:
                unusual.append((name, value))
            else:
                find_variable(model.network, name)
    if unusual:
        evidence = _read_unusual(model, evidence, unusual)
    if model.has_helpers:
        _observe_helpers(model, observed)
    return evidence


def observing(model: Model, base: Evidence, variables: Integers | int, states: Any) -> Evidence:
    """The evidence with these variables in these states, in place of what it said of them.

    A state below SOFT counts as SOFT, as a batch's codes do.
    """
    observed = base.observed.copy()
    observed[variables] = np.maximum(states, SOFT)
    if model.has_helpers:
        _observe_helpers(model, observed)
    return Evidence(observed, *base[1:])


def _observe_helpers(model: Model, observed: Integers) -> None:
    """An absent noisy variable has absent helpers, so that its causes become independent."""
    owners, absent = model.helpers
    is_absent = (observed[owners] == absent) > model.graph.cut[owners]
    observed[-len(owners) :] = np.where(is_absent, absent, FREE)


def _read_unusual(model: Model, evidence: Evidence, findings: list[tuple[str, Any]]) -> Evidence:
    observed, log_scale, seen = evidence.observed, 0.0, set()
    likelihoods, log_likelihoods = evidence.likelihoods.copy(), evidence.log_likelihoods.copy()
    for name, value in findings:
        index = find_variable(model.network, name)
        variable, is_forced = model.network.variables[index], model.graph.cut[index]
        if index in seen or (observed[index] != FREE and not is_forced):
            raise InvalidQueryError(f"the evidence names {quote(variable.name)} twice")
        seen.add(index)
        if means_blank(variable, value):
            continue
        given = likelihoods_of(variable, value)
        if is_forced:
            given[np.arange(len(given)) != observed[index]] = 0
            if not given.any():
                raise contradicts_intervention(variable)
        largest = given.max()
        log_scale += math.log(largest)
        if np.count_nonzero(given) == 1:
            observed[index] = given.argmax()
        else:
            own = slice(*model.state_start[index : index + 2])
            observed[index], likelihoods[own] = SOFT, given / largest
            log_likelihoods[own] = logarithms(given) - math.log(largest)
    return Evidence(observed, likelihoods, log_likelihoods, log_scale)


def contradicts_intervention(variable: Variable) -> ImpossibleEvidenceError:
    message = (
        f"the evidence on {quote(variable.name)} rules out the state that `do` sets it to; to ask "
        "what would have been, call counterfactual (`beliefd counterfactual`)"
    )
    return ImpossibleEvidenceError(message, [variable.name])
