"""A minimum vertex cut between two sets of nodes, by maximum flow."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow


def smallest_cut(
    count: int, cliques: Sequence[Sequence[int]], sources: set[int], sinks: set[int]
) -> list[int] | None:
    """The fewest other nodes whose removal parts `sources` from `sinks`, or None if none do.

    Nodes are numbered below `count`, and two are adjacent if they share a clique.
    """
    capacities, start, end = _flow_network(count, cliques, sources, sinks)
    flow = maximum_flow(capacities, start, end)
    if flow.flow_value >= count:
        return None
    spare = csr_array(capacities - flow.flow > 0)
    reached = np.zeros(capacities.shape[0], dtype=bool)
    reached[breadth_first_order(spare, start, return_predecessors=False)] = True
    cut: list[int] = np.flatnonzero(reached[:count] & ~reached[count : 2 * count]).tolist()
    return cut


def _flow_network(
    count: int, cliques: Sequence[Sequence[int]], sources: set[int], sinks: set[int]
) -> tuple[csr_array, int, int]:
    """Each node becomes an entry and an exit, joined by the only kind of edge that a cut can take.

    Each clique becomes a hub, so that its edges grow with its size and not with the square.
    """
    unbounded = count
    entries = np.arange(count)
    members = np.concatenate(cliques)
    hubs = 2 * count + np.repeat(np.arange(len(cliques)), [len(clique) for clique in cliques])
    start, gate, end = (2 * count + len(cliques) + offset for offset in range(3))
    groups: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = [
        (entries, entries + count, np.where(np.isin(entries, [*sources, *sinks]), unbounded, 1)),
        (members + count, hubs, unbounded),
        (hubs, members, unbounded),
        ([start], gate, unbounded),  # one edge in, so that the total stays within 32 bits
        (gate, list(sources), unbounded),
        (list(sinks), end, unbounded),
    ]
    tails, heads, capacities = np.hstack([np.broadcast_arrays(*group) for group in groups]).astype(
        np.int32
    )
    return csr_array((capacities, (tails, heads)), shape=(end + 1, end + 1)), start, end
