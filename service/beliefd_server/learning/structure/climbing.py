"""Hill climbing with tabu moves, and restarts from a graph that is partly taken apart."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Integers
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped
from beliefd_server.learning.counting import Cases
from beliefd_server.learning.structure.graph import (
    TOLERANCE,
    Graph,
    has_detour,
    is_ancestor,
    refresh_ancestors,
    refresh_gains,
    score_addition,
    toggle,
)

LOOSE, ORPHANING, ADOPTING = range(3)
"""What follows when a restart has taken some variables' edges away: nothing; they must at first do
without their old parents; or one is given random parents, which may be of use only together."""

_MOST_ADOPTED = 3
_CURRENT, _BEST = range(2)
_NO_TABU: Any = np.int64(0)
"""A plain 0 would have numba compile each step once more, for that literal."""
_LONG = 2**20
"""A tabu that lasts until it is lifted."""


class Trail(NamedTuple):
    """What the search remembers of where it has been."""

    scores: NDArray[np.float64]
    """Of the current and the best graph, above that of the first."""
    clock: Integers
    """The number of moves made."""
    tabu_until: Integers
    """(child, parent): when the edge may be toggled again."""
    edge_toll: float
    """Charged for each edge when one summit is compared with another, but not on the way up."""
    best_edges: NDArray[np.bool_]
    best_keys: NDArray[np.uint64]
    touched: Integers
    """Room for the variables on a restart's walk, and their neighbours."""


@kernel
def search(
    cases: Cases, graph: Graph, trail: Trail, restarts: Integers, tabu: int, stop: Any
) -> None:
    """Improves the best graph by restarts, then by tabu moves. The first call starts afresh.

    A restart is a line of four: where to start taking the graph apart, for how many variables,
    its kind, and a positive random number.
    """
    if trail.clock[0] == 0:
        _start(graph, trail)
    for child in range(len(graph.edges)):
        if is_stopped(stop):
            return
        refresh_gains(cases, graph, child)
    for restart in restarts:
        if is_stopped(stop):
            return
        _take_apart(cases, graph, trail, restart)
        _climb(cases, graph, trail, _NO_TABU, stop)
        _lift_tabus(trail)
        _climb(cases, graph, trail, _NO_TABU, stop)
        _return_to_best(cases, graph, trail)
    _climb(cases, graph, trail, _NO_TABU, stop)
    _climb(cases, graph, trail, tabu, stop)
    _return_to_best(cases, graph, trail)


@inlined
def _start(graph: Graph, trail: Trail) -> None:
    for child in range(len(graph.edges)):
        for parent in range(len(graph.edges)):
            if graph.required[child, parent]:
                toggle(graph, child, parent)
    trail.scores[_BEST] = -np.inf
    _lift_tabus(trail)


@routine
def _climb(cases: Cases, graph: Graph, trail: Trail, tabu: int, stop: Any) -> None:
    """Makes the best move until none gains, and `tabu` more have found nothing better.

    With blanks, gains come from different rows, and can seem to rise all around a loop of graphs.
    The climb ends when it comes back to a landmark, which is moved at each power of two.
    """
    setbacks = moves = 0
    landmark, score_there = np.uint64(0), 0.0
    while not is_stopped(stop) and (tabu == 0 or moves < tabu * len(graph.edges) + tabu):
        fingerprint = _fingerprint(graph)
        has_looped = fingerprint == landmark
        if has_looped:
            trail.scores[_CURRENT] = score_there
        elif moves & (moves - 1) == 0:
            landmark, score_there = fingerprint, trail.scores[_CURRENT]
        moves += 1
        refresh_ancestors(graph)
        gain, child, parent, reverses, is_held_back = _best_move(graph, trail)
        if gain <= TOLERANCE or has_looped:
            if trail.scores[_CURRENT] > trail.scores[_BEST] + TOLERANCE and not is_held_back:
                _remember(graph, trail)
                setbacks = 0
            if setbacks == tabu or gain == -np.inf or has_looped:
                return
            setbacks += 1
        _move(cases, graph, trail, child, parent, tabu)
        if reverses:
            _move(cases, graph, trail, parent, child, tabu)


@inlined
def _fingerprint(graph: Graph) -> np.uint64:
    total = np.uint64(0)
    for child in range(len(graph.keys)):
        total += graph.keys[child] * (graph.codes[0, child] | np.uint64(1))
    return total


@inlined
def _best_move(graph: Graph, trail: Trail) -> tuple[float, int, int, bool, bool]:
    """The gain, the edge, and whether to reverse rather than toggle it; the first of equals.

    Also whether a tabu keeps out an edge that would gain.
    """
    best = (-np.inf, 0, 0, False)
    now, is_held_back = trail.clock[0], False
    for child in range(len(graph.edges)):
        for option in range(graph.option_counts[child]):
            parent = int(graph.options[child, option])
            gain, is_edge = graph.gains[child, parent], graph.edges[child, parent]
            if trail.tabu_until[child, parent] > now:
                is_held_back |= not (is_edge or is_ancestor(graph, child, parent))
                continue
            if gain > best[0] + TOLERANCE and (is_edge or not is_ancestor(graph, child, parent)):
                best = (gain, child, parent, False)
            if is_edge:
                gain += graph.gains[parent, child]
                is_free = trail.tabu_until[parent, child] <= now
                if gain > best[0] + TOLERANCE and is_free and not has_detour(graph, child, parent):
                    best = (gain, child, parent, True)
    return best[0], best[1], best[2], best[3], is_held_back


@routine
def _move(cases: Cases, graph: Graph, trail: Trail, child: int, parent: int, tabu: int) -> None:
    toll = -trail.edge_toll if graph.edges[child, parent] else trail.edge_toll
    trail.scores[_CURRENT] += graph.gains[child, parent] - toll
    trail.clock[0] += 1
    trail.tabu_until[child, parent] = trail.clock[0] + tabu
    toggle(graph, child, parent)
    refresh_gains(cases, graph, child)


@inlined
def _take_apart(cases: Cases, graph: Graph, trail: Trail, restart: Integers) -> None:
    """Removes every edge that touches a short random walk."""
    variable, length, kind, random = restart[0], restart[1], restart[2], restart[3]
    touched, count = trail.touched, 0
    for step in range(length):
        touched[count] = variable
        count = first_neighbour = count + 1
        for other in range(len(graph.edges)):
            is_parent = graph.edges[variable, other]
            if is_parent or graph.edges[other, variable]:
                touched[count] = other
                count += 1
                child, parent = (variable, other) if is_parent else (other, variable)
                if not graph.required[child, parent]:
                    tabu = _LONG * (is_parent and kind == ORPHANING)
                    _move(cases, graph, trail, child, parent, tabu)
        if count == first_neighbour or step == length - 1:
            break
        random = _next_random(random)
        variable = touched[first_neighbour + random % (count - first_neighbour)]
    for _ in range(_MOST_ADOPTED if kind == ADOPTING else 0):
        random = _next_random(random)
        parent = random // 3 % len(graph.edges) if random % 3 == 0 else touched[random // 3 % count]
        _adopt(cases, graph, trail, variable, parent)


@inlined
def _next_random(random: int) -> int:
    return random * 48_271 % (2**31 - 1)


@inlined
def _adopt(cases: Cases, graph: Graph, trail: Trail, child: int, parent: int) -> None:
    refresh_ancestors(graph)
    score_addition(cases, graph, child, parent)
    is_new = not graph.edges[child, parent] and graph.gains[child, parent] > -np.inf
    if is_new and not is_ancestor(graph, child, parent):
        _move(cases, graph, trail, child, parent, _NO_TABU)


@inlined
def _lift_tabus(trail: Trail) -> None:
    trail.clock[0] += _LONG


@routine
def _remember(graph: Graph, trail: Trail) -> None:
    trail.scores[_BEST] = trail.scores[_CURRENT]
    for child in range(len(graph.edges)):
        if trail.best_keys[child] != graph.keys[child]:
            trail.best_keys[child] = graph.keys[child]
            for parent in range(len(graph.edges)):
                trail.best_edges[child, parent] = graph.edges[child, parent]


@routine
def _return_to_best(cases: Cases, graph: Graph, trail: Trail) -> None:
    trail.scores[_CURRENT] = trail.scores[_BEST]
    _lift_tabus(trail)
    for child in range(len(graph.edges)):
        if trail.best_keys[child] != graph.keys[child]:
            for parent in range(len(graph.edges)):
                if graph.edges[child, parent] != trail.best_edges[child, parent]:
                    toggle(graph, child, parent)
            refresh_gains(cases, graph, child)
