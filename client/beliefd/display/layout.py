"""Layered (Sugiyama) layout: boxes with parents above children, and the arcs between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import sqrt

from fast_sugiyama import from_edges

Arc = tuple[int, int]
Point = tuple[float, float]

GAP = 22
_LAYER_GAP = 46
_STEEPNESS = 0.1  # layers part further where arcs run far sideways
_WIDEST_LAYER_GAP = 220
_WAYPOINT_WIDTH = 0.12  # the room for an arc that passes a layer, as a share of a box's


@dataclass(frozen=True)
class Segment:
    """The vertical stretch of an arc within one layer."""

    x: float
    top: float
    bottom: float


@dataclass(frozen=True)
class Layout:
    corners: dict[int, Point]
    """Each box's top left corner."""
    routes: dict[Arc, list[Segment]]
    """From the parent's lower edge to the child's upper edge."""
    width: float
    height: float


def lay_out(width: float, heights: Sequence[float], arcs: Sequence[Arc]) -> Layout:
    """Boxes are numbered by their position in `heights`, and all have the same width."""
    parts = [
        _lay_out_component(width, heights, boxes, own)
        for boxes, own in _components(len(heights), arcs)
    ]
    return _pack_in_rows(sorted(parts, key=lambda part: -len(part.corners)))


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


def _lay_out_component(
    width: float, heights: Sequence[float], boxes: list[int], arcs: list[Arc]
) -> Layout:
    if not arcs:
        return Layout({boxes[0]: (0, 0)}, {}, width, heights[boxes[0]])
    # The library numbers its waypoints from the count of nodes, so those must have no gaps.
    node = {box: at for at, box in enumerate(boxes)}
    edges = [(node[parent], node[child]) for parent, child in arcs]
    [(positions, _, _, links)] = from_edges(
        edges, vertex_spacing=width + GAP, dummy_vertices=True, dummy_size=_WAYPOINT_WIDTH
    )
    return _Component(
        {int(at): position for at, position in positions},
        sorted((int(upper), int(lower)) for upper, lower in links or edges),
        dict(enumerate(boxes)),
    ).lay_out(width, heights)


@dataclass(frozen=True)
class _Component:
    """A connected graph, with a waypoint wherever an arc passes a layer."""

    centres: dict[int, Point]
    """The first number is x, and the second names the layer: the larger, the higher up."""
    links: list[Arc]
    boxes: dict[int, int]
    """The box of each node that is no waypoint."""

    def lay_out(self, width: float, heights: Sequence[float]) -> Layout:
        segments = self._segments(width, heights)
        following = dict(self.links)
        routes = {}
        for upper, lower in self.links:
            if upper in self.boxes:
                parent = self.boxes[upper]
                route = [replace(segments[upper], top=segments[upper].top + heights[parent])]
                while lower not in self.boxes:
                    route.append(segments[lower])
                    lower = following[lower]
                route.append(replace(segments[lower], bottom=segments[lower].top))
                routes[parent, self.boxes[lower]] = route
        _spread_ends(routes, width)
        return Layout(
            {box: (segments[at].x - width / 2, segments[at].top) for at, box in self.boxes.items()},
            routes,
            max(
                segment.x + (width / 2 if at in self.boxes else 0)
                for at, segment in segments.items()
            ),
            max(segment.bottom for segment in segments.values()),
        )

    def _segments(self, width: float, heights: Sequence[float]) -> dict[int, Segment]:
        tallest: dict[float, float] = defaultdict(float)
        for at, box in self.boxes.items():
            layer = self.centres[at][1]
            tallest[layer] = max(tallest[layer], heights[box])
        furthest: dict[float, float] = defaultdict(float)
        for upper, lower in self.links:
            x, layer = self.centres[upper]
            furthest[layer] = max(furthest[layer], abs(self.centres[lower][0] - x))
        tops, top = {}, 0.0
        for layer in sorted({layer for _, layer in self.centres.values()}, reverse=True):
            tops[layer] = top
            gap = min(max(_LAYER_GAP, _STEEPNESS * furthest[layer]), _WIDEST_LAYER_GAP)
            top += tallest[layer] + gap
        left = min(
            x - (width / 2 if at in self.boxes else 0) for at, (x, _) in self.centres.items()
        )
        return {
            at: Segment(x - left, tops[layer], tops[layer] + tallest[layer])
            for at, (x, layer) in self.centres.items()
        }


def _spread_ends(routes: dict[Arc, list[Segment]], width: float) -> None:
    """Spreads the arcs along the edge of their box, ordered so that they do not cross there."""
    for end, inner in ((0, 1), (-1, -2)):
        sharing = defaultdict(list)
        for arc, route in routes.items():
            sharing[arc[end]].append(route)
        for group in sharing.values():
            group.sort(key=lambda route: route[inner].x)
            step = min(GAP, 0.8 * width / len(group))
            for at, route in enumerate(group):
                route[end] = replace(
                    route[end], x=route[end].x + step * (at - (len(group) - 1) / 2)
                )


def _pack_in_rows(parts: list[Layout]) -> Layout:
    """Set the parts side by side, in as many rows as keep the whole from being a thin strip."""
    area = sum((part.width + GAP) * (part.height + GAP) for part in parts)
    room = max(sqrt(2 * area), *(part.width for part in parts))
    corners: dict[int, Point] = {}
    routes: dict[Arc, list[Segment]] = {}
    x = y = width = height = 0.0
    for part in parts:
        if x and x + part.width > room:
            x, y = 0, height + GAP
        corners |= {box: (left + x, top + y) for box, (left, top) in part.corners.items()}
        routes |= {
            arc: [Segment(segment.x + x, segment.top + y, segment.bottom + y) for segment in route]
            for arc, route in part.routes.items()
        }
        width, height = max(width, x + part.width), max(height, y + part.height)
        x += part.width + GAP
    return Layout(corners, routes, width, height)
