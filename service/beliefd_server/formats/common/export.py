"""What the writers share: refusing what a format cannot hold, and placing nodes on a page."""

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
