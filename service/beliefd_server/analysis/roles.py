"""What a model's author says of diagnosis: the faults, what can be observed, and at what cost."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Network
from beliefd_server.network.annotations import FAULT, OBSERVATION


class Roles(NamedTuple):
    faults: list[str]
    is_observable: NDArray[np.bool_]
    """The observations. Where there are none, the variables without a role."""
    costs: Floats
    """1 where none is stated."""


class Fault(NamedTuple):
    variable: str
    state: str
    probability: float


_ROLES: WeakKeyDictionary[Network, Roles] = WeakKeyDictionary()


def roles_of(network: Network) -> Roles:
    if (roles := _ROLES.get(network)) is None:
        stated = [variable.annotations for variable in network.variables]
        observable = OBSERVATION if any(each.role == OBSERVATION for each in stated) else ""
        roles = _ROLES[network] = Roles(
            [each.name for each in network.variables if each.annotations.role == FAULT],
            np.array([each.role == observable for each in stated]),
            np.array([1.0 if each.cost is None else each.cost for each in stated], float),
        )
    return roles


def rank_faults(network: Network, beliefs: Posterior) -> list[Fault]:
    """The likeliest first. A fault that marks none of its states is listed in each."""
    faults = []
    for name in roles_of(network).faults:
        variable = network.variables[network.index[name]]
        marked = variable.annotations.faults or variable.states
        pairs = zip(variable.states, beliefs[name].tolist(), strict=True)
        faults += [Fault(name, state, chance) for state, chance in pairs if state in marked]
    return sorted(faults, key=lambda fault: -fault.probability)
