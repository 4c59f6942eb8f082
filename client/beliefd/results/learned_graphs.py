"""What the results of learning a graph share: its edges, its picture, and the confidence in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter

from beliefd.drawing.svg import Picture
from beliefd.v1 import learning_pb2

Edge = tuple[str, str]
"""(parent, child)"""

_MOSTLY = 0.5


class Shares(Mapping[Edge, float]):
    """By a pair of variables. It lists the pairs that any graph joined; others give 0."""

    def __init__(self, variables: Iterable[str], shares: dict[Edge, float], listed: list[Edge]):
        self._variables, self._shares, self._listed = frozenset(variables), shares, listed

    def __getitem__(self, pair: Edge) -> float:
        if isinstance(pair, str) or len(self._variables.intersection(pair)) != 2:
            raise KeyError(pair)
        return self._shares.get((pair[0], pair[1]), 0.0)

    def __iter__(self) -> Iterator[Edge]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __repr__(self) -> str:
        return repr(dict(self))


def read_strengths(structure: learning_pb2.Structure) -> tuple[Shares, Shares]:
    """The strengths, and the directions."""
    joined, directed = {}, {}
    for each in structure.strengths:
        joined[each.x, each.y] = joined[each.y, each.x] = each.joined
        directed[each.x, each.y], directed[each.y, each.x] = each.directed, 1 - each.directed
    pairs = [(each.x, each.y) for each in structure.strengths]
    variables = structure.variables
    return Shares(variables, joined, pairs), Shares(variables, directed, list(directed))


def draw_learned(
    variables: Sequence[str],
    edges: Sequence[Edge],
    undirected: Iterable[Edge],
    caption: Sequence[str],
    shares: tuple[Shares, Shares] | None = None,
) -> Picture:
    """With `shares`, also the edges that the model lacks and most resampled graphs have."""
    from beliefd.drawing.cards import Card
    from beliefd.drawing.graph import Confidence, Stroke, render  # numpy is slow to import

    strokes = dict.fromkeys(edges, Stroke.PLAIN) | dict.fromkeys(undirected, Stroke.UNDIRECTED)
    caption, confidence = list(caption), {}
    if Stroke.UNDIRECTED in strokes.values():
        caption.append("A line without an arrowhead is an edge that the data could not direct")
    if shares:
        strength, direction = shares
        rank = _ranks(variables, edges)
        for pair in strength:
            if strength[pair] >= _MOSTLY:
                strokes.setdefault(
                    pair if rank[pair[0]] < rank[pair[1]] else pair[::-1], Stroke.ABSENT
                )
        confidence = {edge: Confidence(strength[edge], direction[edge]) for edge in strokes}
        caption.append("Each edge shows the share of the bootstrap's graphs that have it")
        if Stroke.ABSENT in strokes.values():
            caption.append("The model lacks the orange edges, which most of those graphs have")
    place = {name: at for at, name in enumerate(variables)}
    arcs = {(place[parent], place[child]): each for (parent, child), each in strokes.items()}
    labels = {(place[parent], place[child]): each for (parent, child), each in confidence.items()}
    return Picture(render([Card(name) for name in variables], arcs, caption, labels))


def _ranks(variables: Sequence[str], edges: Sequence[Edge]) -> dict[str, int]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(variables, ()))
    for parent, child in edges:
        sorter.add(child, parent)
    return {name: rank for rank, name in enumerate(sorter.static_order())}
