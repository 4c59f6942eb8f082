"""Layered (Sugiyama) layout, with parents above children, in a width that suits a screen.

A layer holds only so many boxes. The arcs of one parent pass a layer together, through one
waypoint. fast-sugiyama orders each layer, and isotonic regression spaces it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from math import sqrt

from fast_sugiyama import from_edges

from beliefd.drawing.layout import GAP, Arc, Layout, Route
from beliefd.drawing.svg import Point

_LAYER_GAPS = (40, 70)
_STEEPNESS = 0.07  # layers part further where arcs run far sideways
_WAYPOINT_GAP = 7
_SMALL_SCREEN, _LARGE_SCREEN = 1_300, 1_860
_ASPECT = 2.8
_FILL = 0.94  # of a layer is for boxes, and the rest for waypoints
_SWEEPS = 24


def lay_out(width: float, heights: Sequence[float], arcs: Sequence[Arc]) -> Layout:
    ideal = sqrt(_ASPECT * sum((width + GAP) * (height + _LAYER_GAPS[0]) for height in heights))
    room = ideal if ideal > 1.4 * _LARGE_SCREEN else min(max(ideal, _SMALL_SCREEN), _LARGE_SCREEN)
    parts = [
        _Component(width, heights, own, room).lay_out()
        if own
        else Layout({boxes[0]: (0, 0)}, {}, width, heights[boxes[0]])
        for boxes, own in _components(len(heights), arcs)
    ]
    return _pack_in_rows(sorted(parts, key=lambda part: -len(part.corners)), room)


def _components(count: int, arcs: Sequence[Arc]) -> Iterator[tuple[list[int], list[Arc]]]:
    """The connected components. Given several at once, fast-sugiyama mixes up their nodes."""
    touching = defaultdict(list)
    for arc in arcs:
        for box in arc:
            touching[box].append(arc)
    unseen = set(range(count))
    for first in filter(unseen.__contains__, range(count)):
        unseen.remove(first)
        boxes = [first]
        for box in boxes:
            found = unseen.intersection(end for arc in touching[box] for end in arc)
            unseen -= found
            boxes += found
        yield sorted(boxes), sorted({arc for box in boxes for arc in touching[box]})


def _assign_layers(arcs: Sequence[Arc], capacity: int) -> dict[int, int]:
    """List scheduling, longest way down first. Then a box sinks where that shortens its arcs."""
    parents, children = defaultdict(list), defaultdict(list)
    for parent, child in arcs:
        parents[child].append(parent)
        children[parent].append(child)
    depths: dict[int, int] = {}
    for box in TopologicalSorter(children).static_order():
        depths[box] = max((depths[child] + 1 for child in children.get(box, ())), default=0)

    layers: dict[int, int] = {}
    sorter = TopologicalSorter(parents)
    sorter.prepare()
    ready: list[tuple[int, int, int]] = []
    layer = 0
    while sorter.is_active():
        for box in sorter.get_ready():
            heappush(ready, (-depths[box], layer, box))
        for _ in range(min(capacity, len(ready))):
            layers[box := heappop(ready)[-1]] = layer
            sorter.done(box)
        layer += 1

    taken = Counter(layers.values())
    for box in reversed(list(layers)):
        if len(children[box]) > len(parents[box]):
            lower = range(min(layers[child] for child in children[box]) - 1, layers[box], -1)
            taken[layers[box]] -= 1
            layers[box] = next((each for each in lower if taken[each] < capacity), layers[box])
            taken[layers[box]] += 1
    ranks = {layer: rank for rank, layer in enumerate(sorted(set(layers.values())))}
    return {box: ranks[layer] for box, layer in layers.items()}


_Node = tuple[int, int]
"""A box and a layer: the box itself in its own layer, and below that the waypoint of its arcs."""


class _Component:
    def __init__(self, width: float, heights: Sequence[float], arcs: list[Arc], room: float):
        self.width, self.heights, self.room = width, heights, room
        self.layer_of = layers = _assign_layers(arcs, max(int(_FILL * room / (width + GAP)), 1))
        self.paths = {
            (parent, child): [
                *((parent, layer) for layer in range(layers[parent], layers[child])),
                (child, layers[child]),
            ]
            for parent, child in arcs
        }
        self.links = sorted({link for path in self.paths.values() for link in pairwise(path)})
        self.rows = self._ordered_rows()
        self.x = self._spaced()

    def lay_out(self) -> Layout:
        tallest = [
            max(self.heights[node[0]] for node in row if self._is_box(node)) for row in self.rows
        ]
        furthest = [0.0] * len(self.rows)
        for upper, lower in self.links:
            furthest[upper[1]] = max(furthest[upper[1]], abs(self.x[upper] - self.x[lower]))
        gaps = (min(max(_STEEPNESS * run, _LAYER_GAPS[0]), _LAYER_GAPS[1]) for run in furthest)
        tops = [0.0, *accumulate(map(sum, zip(tallest, gaps, strict=True)))]
        bottoms = [top + height for top, height in zip(tops, tallest, strict=False)]
        ports = self._ports()
        routes = {}
        for (parent, child), path in self.paths.items():
            route: Route = [(ports[path[0], path[1]], tops[path[0][1]] + self.heights[parent])]
            for upper, lower in pairwise(path):
                end = ports.get((lower, upper), self.x[lower]), tops[lower[1]]
                route += _descend(route[-1], bottoms[upper[1]], end)
            routes[parent, child] = route
        corners = {
            box: (self.x[box, layer] - self.width / 2, tops[layer])
            for box, layer in self.layer_of.items()
        }
        right = max(x + self._half_width(node) for node, x in self.x.items())
        return Layout(corners, routes, right, bottoms[-1])

    def _is_box(self, node: _Node) -> bool:
        return self.layer_of[node[0]] == node[1]

    def _half_width(self, node: _Node) -> float:
        return self.width / 2 if self._is_box(node) else 0.0

    def _ordered_rows(self) -> list[list[_Node]]:
        """Every link joins neighbouring layers, so the library keeps our layers."""
        nodes = sorted({node for link in self.links for node in link})
        number = {node: at for at, node in enumerate(nodes)}
        [(positions, *_)] = from_edges([(number[a], number[b]) for a, b in self.links])
        rows: list[list[_Node]] = [[] for _ in range(max(self.layer_of.values()) + 1)]
        for at, _ in sorted(positions, key=lambda each: (each[1][0], each[0])):
            rows[nodes[int(at)][1]].append(nodes[int(at)])
        return rows

    def _spaced(self) -> dict[_Node, float]:
        """Each node goes as near to the mean of its neighbours as its row allows."""
        neighbours = defaultdict(list)
        for upper, lower in self.links:
            neighbours[upper].append(lower)
            neighbours[lower].append(upper)
        offsets = [self._packed(row) for row in self.rows]
        spans = [
            each[-1] + self._half_width(row[-1])
            for row, each in zip(self.rows, offsets, strict=True)
        ]
        room = max(self.room, *spans)
        x = {
            node: offset + (room - span) / 2
            for row, packed, span in zip(self.rows, offsets, spans, strict=True)
            for node, offset in zip(row, packed, strict=True)
        }
        for sweep in range(_SWEEPS):
            for layer in range(len(self.rows))[:: -1 if sweep % 2 else 1]:
                row, packed = self.rows[layer], offsets[layer]
                wanted = (sum(map(x.__getitem__, neighbours[n])) / len(neighbours[n]) for n in row)
                shifts = _isotonic([goal - at for goal, at in zip(wanted, packed, strict=True)])
                for node, offset, shift in zip(row, packed, shifts, strict=True):
                    x[node] = offset + min(max(shift, 0), room - spans[layer])
        left = min(at - self._half_width(node) for node, at in x.items())
        return {node: at - left for node, at in x.items()}

    def _packed(self, row: list[_Node]) -> list[float]:
        """The centres of a row's nodes when they lie as close as they may."""
        steps = (
            self._half_width(a)
            + self._half_width(b)
            + (GAP if self._is_box(a) and self._is_box(b) else _WAYPOINT_GAP)
            for a, b in pairwise(row)
        )
        return list(accumulate(steps, initial=self._half_width(row[0])))

    def _ports(self) -> dict[tuple[_Node, _Node], float]:
        """Where a box's link to another node meets its edge, so that links do not cross there."""
        ports = {}
        for links in self.links, [link[::-1] for link in self.links]:
            sides = defaultdict(list)
            for node, other in links:
                if self._is_box(node):
                    sides[node].append(other)
            for node, others in sides.items():
                step = min(GAP, 0.8 * self.width / len(others))
                for at, other in enumerate(sorted(others, key=self.x.__getitem__)):
                    ports[node, other] = self.x[node] + step * (at - (len(others) - 1) / 2)
        return ports


def _descend(start: Point, bottom: float, end: Point) -> Route:
    """Straight down to the bottom of the layer, and then across to the next."""
    x, middle = start[0], (bottom + end[1]) / 2
    return [start, (x, bottom), (x, bottom), (x, middle), (end[0], middle - 6), end]


def _isotonic(values: list[float]) -> list[float]:
    """The nearest rising sequence, by pooling adjacent violators."""
    pools: list[tuple[float, int]] = []
    for total in values:
        count = 1
        while pools and pools[-1][0] * count > total * pools[-1][1]:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]


def _pack_in_rows(parts: list[Layout], room: float) -> Layout:
    corners: dict[int, Point] = {}
    routes: dict[Arc, Route] = {}
    x = y = width = height = 0.0
    for part in parts:
        if x and x + part.width > room:
            x, y = 0, height + GAP
        moved = part.moved(x, y)
        corners |= moved.corners
        routes |= moved.routes
        x, width, height = moved.width + GAP, max(width, moved.width), max(height, moved.height)
    return Layout(corners, routes, width, height)
