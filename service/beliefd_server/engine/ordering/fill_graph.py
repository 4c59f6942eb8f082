"""An interaction graph that always knows how much fill each vertex's elimination would add."""

from typing import NamedTuple

import numpy as np

from beliefd_server.jit.arrays import Integers, Records, integer, record
from beliefd_server.jit.compiler import allocating, inlined, routine

VERTEX = record(
    log_length=np.float64,  # ln of its number of states; 0 if the problem does not have it
    weight=np.float64,  # a missing edge counts as the product of its ends' weights
    around=np.float64,  # the total weight of its neighbours
    fill=np.float64,  # the missing edges between its neighbours
    log_clique=np.float64,  # ln of the size of a table over its neighbours and itself
    degree=np.int64,
    first_link=np.int64,  # links are numbered from 1, so that 0 ends a list
    covered=np.bool_,  # its clique lies within an earlier one
    gone=np.bool_,
    changed=np.bool_,
)
LINK = record(vertex=np.int32, following=np.int32)
TALLY = record(links=np.int64, changed=np.int64)


class FillGraph(NamedTuple):
    """Memory and time follow the edges, so that a hundred thousand variables are no trouble."""

    vertices: Records
    links: Records
    """Adjacency lists. A vertex that is gone is unlinked when next met."""
    edges: Integers
    """A hash set of both ends in one number; 0 is empty."""
    changed: Integers
    """The vertices whose figures have changed since the caller last emptied this."""
    tally: Records


@allocating
def empty_graph(vertices: int, edges: int) -> FillGraph:
    slots = 16
    while slots < 2 * edges:
        slots *= 2
    return FillGraph(
        np.zeros(vertices, VERTEX),
        np.empty(slots + 1, LINK),
        np.zeros(slots, np.int64),
        np.empty(vertices, np.int64),
        np.zeros(1, TALLY),
    )


@routine
def join_all(graph: FillGraph, members: Integers, count: int) -> bool:
    """Make a clique of the members. False if the graph has no room for the edges."""
    for second in range(1, count):
        for first in range(second):
            slot = _slot(graph, members[first], members[second])
            if graph.edges[slot] == 0:
                if graph.tally[0].links + 2 >= len(graph.links):
                    return False
                graph.edges[slot] = _key(members[first], members[second])
                _join(graph, members[first], members[second])
    return True


@inlined
def list_neighbours(graph: FillGraph, vertex: int, into: Integers) -> int:
    count, link = 0, _first_link(graph, vertex)
    while link:
        into[count] = graph.links[link].vertex
        count, link = count + 1, _next_link(graph, link)
    return count


@inlined
def remove(graph: FillGraph, index: int, neighbours: Integers, count: int) -> None:
    """Take out a vertex whose neighbours form a clique."""
    vertex = graph.vertices[index]
    vertex.gone = True
    for at in range(count):
        neighbour = graph.vertices[neighbours[at]]
        strangers = neighbour.around - vertex.weight - (vertex.around - neighbour.weight)
        neighbour.fill -= vertex.weight * strangers
        neighbour.around -= vertex.weight
        neighbour.log_clique -= vertex.log_length
        neighbour.degree -= 1
        neighbour.covered |= neighbour.degree == count - 1
        _note_change(graph, neighbours[at])


@inlined
def _join(graph: FillGraph, first: int, second: int) -> None:
    if graph.vertices[first].degree > graph.vertices[second].degree:
        first, second = second, first
    filled = graph.vertices[first].weight * graph.vertices[second].weight
    common, link = 0.0, _first_link(graph, first)
    while link:
        third = integer(graph.links[link].vertex)
        if graph.edges[_slot(graph, third, second)]:
            common += graph.vertices[third].weight
            graph.vertices[third].fill -= filled
            _note_change(graph, third)
        link = _next_link(graph, link)
    _attach(graph, first, second, common)
    _attach(graph, second, first, common)


@inlined
def _attach(graph: FillGraph, index: int, other: int, common: float) -> None:
    vertex, neighbour = graph.vertices[index], graph.vertices[other]
    vertex.fill += neighbour.weight * (vertex.around - common)
    vertex.around += neighbour.weight
    vertex.log_clique += neighbour.log_length
    vertex.degree += 1
    vertex.covered = False
    graph.tally[0].links += 1
    link = graph.links[graph.tally[0].links]
    link.vertex, link.following, vertex.first_link = other, vertex.first_link, graph.tally[0].links
    _note_change(graph, index)


@inlined
def _note_change(graph: FillGraph, vertex: int) -> None:
    if not graph.vertices[vertex].changed:
        graph.vertices[vertex].changed = True
        graph.changed[graph.tally[0].changed] = vertex
        graph.tally[0].changed += 1


@inlined
def _first_link(graph: FillGraph, vertex: int) -> int:
    link = graph.vertices[vertex].first_link = _skip_gone(graph, graph.vertices[vertex].first_link)
    return link


@inlined
def _next_link(graph: FillGraph, link: int) -> int:
    following = _skip_gone(graph, integer(graph.links[link].following))
    graph.links[link].following = following
    return following


@inlined
def _skip_gone(graph: FillGraph, link: int) -> int:
    while link and graph.vertices[graph.links[link].vertex].gone:
        link = graph.links[link].following
    return link


@inlined
def _key(first: int, second: int) -> int:
    return min(first, second) << 32 | max(first, second)


@inlined
def _slot(graph: FillGraph, first: int, second: int) -> int:
    """Where the edge is, or where it would go."""
    key, mask = _key(first, second), len(graph.edges) - 1
    slot = (key * 0x1E3779B97F4A7C15 >> 36) & mask
    while graph.edges[slot] != 0 and graph.edges[slot] != key:
        slot = (slot + 1) & mask
    return slot
