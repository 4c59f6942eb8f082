"""A network in which every parameter is an entry of a plain table.

Each cause of a noisy variable, and its leak, gets a variable of its own for the state that it
proposes. That variable's table is the cause's strengths.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server import limits
from beliefd_server.network.distributions.base import Probabilities
from beliefd_server.network.distributions.noisy_max import NoisyMax
from beliefd_server.network.distributions.table import Table
from beliefd_server.network.network import Network
from beliefd_server.network.variable import Variable


class Proposal(NamedTuple):
    owner: int
    """The noisy variable."""
    causes: tuple[int, ...]
    """One of its parents, or none for the leak."""
    table: Probabilities


def proposals_of(network: Network) -> list[Proposal]:
    """In the order in which `with_proposals` appends them.

    A leak comes last: first in its chain, it would hold up a sweep that takes the roots in turn.
    """
    proposals = []
    for index, variable in enumerate(network.variables):
        if isinstance(noisy := variable.distribution, NoisyMax):
            effects = dict(zip(network.parents[index], noisy.effects, strict=True))
            proposals += [Proposal(index, (cause,), effects[cause]) for cause in sorted(effects)]
            proposals.append(Proposal(index, (), noisy.leak))
    return proposals


def with_proposals(network: Network) -> Network:
    """The same distribution over the network's own variables, which keep their indices."""
    variables, proposals = list(network.variables), proposals_of(network)
    if len(variables) + len(proposals) > limits.MAX_VARIABLES:
        raise QueryTooLargeError(
            f"the variables and the causes of noisy ones number more than {limits.MAX_VARIABLES:,}"
        )
    sources: dict[int, list[str]] = {}
    for owner, causes, table in proposals:
        name, parents = f"\0{len(variables)}", tuple(variables[cause].name for cause in causes)
        variables.append(Variable(name, variables[owner].states, parents, Table(table)))
        sources.setdefault(owner, []).append(name)
    for owner, names in sources.items():
        variables[owner] = _strongest_of(variables[owner], tuple(names))
    return Network(variables)


def _strongest_of(variable: Variable, parents: tuple[str, ...]) -> Variable:
    noisy, same = variable.distribution, np.eye(len(variable.states))
    assert isinstance(noisy, NoisyMax)
    no_leak = same[-1 if noisy.strongest_first else 0]
    maximum = replace(noisy, effects=(same,) * len(parents), leak=no_leak)
    return Variable(variable.name, variable.states, parents, maximum)
