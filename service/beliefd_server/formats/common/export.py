"""What the writers share: refusing what a format cannot hold, and placing nodes on a page."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.network import Network, Utility
from beliefd_server.network.quoting import quote

_FIRST_CENTRE = (100, 65)
_COLUMN_WIDTH = 160
_ROW_HEIGHT = 100


def cannot_hold(title: str, what: str) -> InvalidQueryError:
    return InvalidQueryError(f"{title} cannot hold {what}; export to JSON, which holds everything")


def require_static(network: Network, title: str) -> None:
    if network.is_dynamic:
        raise cannot_hold(title, "a dynamic network")


def finite_utilities(name: str, utility: Utility, title: str) -> NDArray[np.float64]:
    """With at least one axis, as a table's rows have."""
    if np.isinf(utility.values).any():
        raise cannot_hold(title, f"the forbidden cases of {quote(name)}")
    return np.atleast_1d(utility.values)


def require_names(network: Network, title: str, variables: str, states: str) -> None:
    """`variables` and `states` are patterns for the part of a name that the format forbids."""
    in_variable, in_state = re.compile(variables), re.compile(states)
    for variable in network.variables:
        name = quote(variable.name)
        if found := in_variable.search(variable.name):
            raise cannot_hold(title, f"the variable name {name}, because of its {quote(found[0])}")
        for state in variable.states:
            if found := in_state.search(state):
                what = f"the state {quote(state)} of {name}, because of its {quote(found[0])}"
                raise cannot_hold(title, what)


def positions(network: Network) -> list[tuple[float, float]]:
    """Each variable's centre: the author's, or else one in rows below those, parents first."""
    given = [variable.annotations.position for variable in network.variables]
    left, top = _FIRST_CENTRE
    below = max((place[1] + _ROW_HEIGHT for place in given if place), default=top)
    depths = [0] * len(network.variables)
    for index in network.topological_order:
        depths[index] = max((depths[parent] + 1 for parent in network.parents[index]), default=0)
    taken: Counter[int] = Counter()
    places = []
    for place, depth in zip(given, depths, strict=True):
        places.append(place or (left + taken[depth] * _COLUMN_WIDTH, below + depth * _ROW_HEIGHT))
        taken[depth] += not place
    return places


def write_edges(edges: tuple[float, ...]) -> str:
    return " ".join(map(repr, edges))
