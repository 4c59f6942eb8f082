"""d-separation, by a breadth-first Bayes-ball search, and other questions on the graph alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from beliefd.errors import InvalidQueryError
from beliefd_server.network.names import find_variable
from beliefd_server.network.network import Network
from beliefd_server.network.quoting import listing
from beliefd_server.network.static import require_static
from beliefd_server.network.types import VariableType

# What a decision depends on is up to its policy, which may use more than its drawn parents.
_TAKING = (VariableType.CONTINUOUS, VariableType.UTILITY)


@dataclass(frozen=True)
class Independence:
    independent: bool
    """Whether the sets are d-separated, and so independent whatever the tables hold."""
    open_path: list[str]
    """If not, a shortest open path from the first set to the second."""
    blockers: list[str]
    """If so, the given variables and unobserved colliders at which paths from the first stop."""


class _Arrival(NamedTuple):
    """A path's end. How it may go on depends on the direction of its last arc."""

    variable: int
    from_parent: bool


def independence(
    network: Network, xs: Iterable[str], ys: Iterable[str], given: Iterable[str] = ()
) -> Independence:
    """Decide whether `given` d-separates `xs` from `ys`, in time linear in the graph."""
    sources, sinks, observed = _find_disjoint_sets(network, xs, ys, given)
    children = _children(network)
    open_colliders = _ancestors(network, observed)
    came_from: dict[_Arrival, _Arrival | None] = {
        _Arrival(source, from_parent=False): None for source in sorted(sources)
    }
    stops: list[tuple[_Arrival, _Arrival]] = []
    queue = deque(came_from)
    while queue:
        here = queue.popleft()
        if here.variable in sinks:
            return Independence(False, _names(network, _trace(here, came_from)), [])
        for there in _steps(network, children, here.variable):
            if there.variable in sources:
                continue
            is_collider = here.from_parent and not there.from_parent
            passes = (
                here.variable in open_colliders if is_collider else here.variable not in observed
            )
            if not passes:
                stops.append((here, there))
            elif there not in came_from:
                came_from[there] = here
                queue.append(there)
    between = _between(network, sources, sinks) if stops else set()
    blockers = {
        here.variable
        for here, there in stops
        if here.variable in between
        and there.variable in between
        and not _only_turns_back(here, there, came_from)
    }
    return Independence(True, [], _names(network, sorted(blockers)))


def markov_blanket(network: Network, name: str) -> list[str]:
    """A variable's parents, its children and their other parents, in declared order."""
    require_static(network, _TAKING)
    variable = find_variable(network, name)
    blanket = set(network.parents[variable])
    for child, parents in enumerate(network.parents):
        if variable in parents:
            blanket.update((child, *parents))
    return _names(network, sorted(blanket - {variable}))


def separator(network: Network, xs: Iterable[str], ys: Iterable[str]) -> list[str] | None:
    """A smallest set that d-separates `xs` from `ys`, or None if no set does."""
    from beliefd_server.network.cuts import smallest_cut  # scipy is slow to import

    sources, sinks, _ = _find_disjoint_sets(network, xs, ys, ())
    # Among the ancestors, d-separation is plain separation once each family is joined up.
    relevant = sorted(_ancestors(network, sources | sinks))
    families = [(child, *network.parents[child]) for child in relevant]
    cut = smallest_cut(len(network.variables), families, sources, sinks)
    return None if cut is None else _names(network, cut)


def _find_disjoint_sets(
    network: Network, xs: Iterable[str], ys: Iterable[str], given: Iterable[str]
) -> list[set[int]]:
    require_static(network, _TAKING)
    sets = [{find_variable(network, name) for name in names} for names in (xs, ys, given)]
    if not (sets[0] and sets[1]):
        raise InvalidQueryError("name at least one variable on each side of the question")
    roles = zip(("the first set", "the second set", "the given set"), sets, strict=True)
    for (role, members), (other_role, others) in combinations(roles, 2):
        if shared := _names(network, sorted(members & others)):
            raise InvalidQueryError(
                f"{role} and {other_role} must not overlap, but both hold {listing(shared)}"
            )
    return sets


def _names(network: Network, variables: Iterable[int]) -> list[str]:
    return [network.variables[variable].name for variable in variables]


def _children(network: Network) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in network.parents]
    for child, parents in enumerate(network.parents):
        for parent in parents:
            children[parent].append(child)
    return children


def _ancestors(network: Network, variables: set[int]) -> set[int]:
    """These variables, and every one with a directed path to any of them."""
    found, pending = set(variables), list(variables)
    while pending:
        for parent in network.parents[pending.pop()]:
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return found


def _steps(network: Network, children: list[list[int]], variable: int) -> Iterator[_Arrival]:
    for parent in network.parents[variable]:
        yield _Arrival(parent, from_parent=False)
    for child in children[variable]:
        yield _Arrival(child, from_parent=True)


def _trace(end: _Arrival, came_from: dict[_Arrival, _Arrival | None]) -> list[int]:
    """The walk that led here. Being a shortest open one, it visits no variable twice."""
    path = [end]
    while (before := came_from[path[-1]]) is not None:
        path.append(before)
    return [arrival.variable for arrival in reversed(path)]


def _only_turns_back(
    here: _Arrival, there: _Arrival, came_from: dict[_Arrival, _Arrival | None]
) -> bool:
    before = came_from[here]
    return before is not None and before.variable == there.variable


def _between(network: Network, sources: set[int], sinks: set[int]) -> set[int]:
    """The variables on any path, open or not, from a source to a sink.

    With each side merged into one node and an edge joining the two, these share a cycle with it.
    """
    import networkx  # slow to import

    start, end = -1, -2
    merged = dict.fromkeys(sources, start) | dict.fromkeys(sinks, end)
    graph: networkx.Graph[int] = networkx.Graph([(start, end)])
    graph.add_edges_from(
        (merged.get(parent, parent), merged.get(child, child))
        for child, parents in enumerate(network.parents)
        for parent in parents
    )
    blocks = networkx.biconnected_components(graph)
    return next(set(block) for block in blocks if start in block and end in block) | sinks
