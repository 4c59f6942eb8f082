"""Ordinary Bayesian networks made from an influence diagram."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from beliefd.errors import InvalidModelError, QueryTooLargeError
from beliefd_server.engine.decisions.solver import Policy
from beliefd_server.engine.factors.lowering import lower
from beliefd_server.engine.model.compiled import compile_model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.findings import read_findings
from beliefd_server.engine.queries.joint import joint
from beliefd_server.network import Decision, Deterministic, Network, Table, Utility, Variable
from beliefd_server.network.annotations import AUXILIARY, Annotations
from beliefd_server.network.distributions.decision import FORBIDDEN
from beliefd_server.network.provenance import NOT_LEARNED
from beliefd_server.network.quoting import name_row, quote
from beliefd_server.resources.job import Job

ALLOWANCE = ("forbidden", "allowed")
ALLOWED = 1


def under_policies(diagram: Network, policies: Mapping[int, Policy]) -> Network:
    """Without utilities. A decision is a function of what it knows, or else a uniform root."""
    variables = [
        _decided(diagram, variable, policies.get(index))
        for index, variable in enumerate(diagram.variables)
        if variable.states
    ]
    try:
        return Network(variables)
    except InvalidModelError as error:
        raise QueryTooLargeError(f"the best policy is too large to follow: {error}") from None


def decided_at_random(diagram: Network) -> Network:
    """Each decision is a uniform root, and each utility says whether the case is `ALLOWED`."""
    return Network(_allowance(each) or _decided(diagram, each, None) for each in diagram.variables)


def with_empty_rows(diagram: Network) -> list[Variable]:
    """The variables with a row of zeros, which says that the case cannot arise."""
    return [
        variable
        for variable in diagram.variables
        if not all(array.any(axis=-1).all() for array in variable.probability_arrays())
    ]


def without_empty_rows(diagram: Network) -> Network:
    """With uniform rows in their place, once it is proved that no allowed course reaches one."""
    if not (holed := with_empty_rows(diagram)):
        return diagram
    filled = diagram.replacing(map(_filled, holed))
    trial = decided_at_random(filled)
    model = compile_model(trial, lower(trial), None)
    allowed = read_findings(
        model, {each.name: ALLOWANCE[ALLOWED] for each in filled.variables if not each.states}
    )
    for variable in holed:
        parents = list(diagram.parents[diagram.index[variable.name]])
        try:
            chances = joint(model, allowed, parents, Job()).table
        except ZeroTotalError:  # everything is forbidden, which a query will say
            break
        if (reached := (chances > 0) & ~variable.probability_arrays()[0].any(axis=-1)).any():
            axes = [(diagram.variables[at].name, diagram.variables[at].states) for at in parents]
            raise InvalidModelError(
                f"variable {quote(variable.name)}: {name_row(int(reached.argmax()), axes)} sums "
                "to 0, not 1; only the row of a case that cannot arise may be all zero"
            )
    return filled


def _decided(diagram: Network, variable: Variable, policy: Policy | None) -> Variable:
    if not isinstance(variable.distribution, Decision):
        return variable
    # A decision is no test that could be taken to learn something.
    variable = replace(variable, provenance=NOT_LEARNED, annotations=Annotations(role=AUXILIARY))
    if policy is None:
        uniform = Table(np.full(len(variable.states), 1 / len(variable.states)))
        return replace(variable, parents=(), distribution=uniform)
    known = tuple(diagram.variables[index].name for index in policy.known)
    function = Deterministic(policy.choices.astype(np.int64))
    return replace(variable, parents=known, distribution=function)


def _filled(variable: Variable) -> Variable:
    if not isinstance(variable.distribution, Table):
        raise InvalidModelError(f"variable {quote(variable.name)}: a row sums to 0, not 1")
    table = variable.distribution.probabilities
    is_empty = ~table.any(axis=-1, keepdims=True)
    return replace(variable, distribution=Table(np.where(is_empty, 1 / table.shape[-1], table)))


def _allowance(variable: Variable) -> Variable | None:
    """For a utility, the chance variable that says whether the case is allowed."""
    if not isinstance(variable.distribution, Utility):
        return None
    is_allowed = np.array(variable.distribution.values != FORBIDDEN, np.int64)
    return Variable(variable.name, ALLOWANCE, variable.parents, Deterministic(is_allowed))
