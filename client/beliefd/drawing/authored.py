"""The layout of a model's author, stretched until our boxes fit where theirs did."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beliefd.drawing.layout import GAP, Arc, Layout, Route
from beliefd.drawing.svg import Point

_Array = NDArray[np.float64]

_ROOM_FOR_AN_ARROW = 26
_ASPECTS = (1.0, 1.3, 1.7, 0.75)  # by which y may be stretched more than x
_USUAL, _TOLERATED = 0.8, 1.6  # a few boxes that lie very close do not stretch the whole picture
_BENDS = (0, 40, -40, 80, -80, 130, -130, 190, -190)
_STEPS = np.linspace(0, 1, 49)[:, None]


def is_usable(positions: Sequence[Point | None]) -> bool:
    """Some tools write one position for every node."""
    return len(set(positions) - {None}) > max(0.6 * len(positions), 1)


def lay_out(
    width: float, heights: Sequence[float], arcs: Sequence[Arc], positions: Sequence[Point | None]
) -> Layout:
    halves = np.column_stack([np.full(len(heights), width), heights]) / 2
    placed = [at for at, position in enumerate(positions) if position]
    centres = np.zeros_like(halves)
    centres[placed] = _stretched(np.array([positions[at] for at in placed], float), halves[placed])
    below = (centres + halves)[placed, 1].max() + 2 * _ROOM_FOR_AN_ARROW
    for box in sorted(set(range(len(heights))).difference(placed)):
        linked = [a + b - box for a, b in arcs if box in (a, b) and positions[a + b - box]]
        centres[box] = centres[linked or placed, 0].mean(), below + halves[box, 1]
    _push_apart(centres, halves)
    routes = {arc: _route(centres, halves, arc) for arc in arcs}
    points = np.vstack([centres - halves, centres + halves, *routes.values()])
    corners = dict(enumerate((x, y) for x, y in (centres - halves).tolist()))
    return Layout(corners, routes, *points.max(axis=0).tolist()).moved(*-points.min(axis=0))


def _stretched(centres: _Array, halves: _Array) -> _Array:
    centres = centres / np.abs(centres).max()
    centres -= centres.min(axis=0)
    with np.errstate(divide="ignore"):
        across, down = (
            (halves[:, None, axis] + halves[:, axis] + _ROOM_FOR_AN_ARROW)
            / np.abs(centres[:, None, axis] - centres[:, axis])
            for axis in (0, 1)
        )
    scales = []
    for aspect in _ASPECTS:
        clearing = np.minimum(across, down / aspect)
        needed = clearing.max(axis=1, where=clearing < np.inf, initial=0)
        scale = needed[needed <= _TOLERATED * np.quantile(needed, _USUAL, method="lower")].max()
        scales.append((scale, scale * aspect))
    return np.asarray(centres * min(scales, key=lambda each: each[0] * each[1]))


def _push_apart(centres: _Array, halves: _Array) -> None:
    """From the top down, a box that touches an earlier one moves below it."""
    order = np.argsort(centres[:, 1], kind="stable")
    for count, box in enumerate(order):
        others, (x, y) = order[:count], centres[box]
        others = others[np.abs(centres[others, 0] - x) < 2 * halves[box, 0] + GAP / 2]
        for other in others[np.argsort(centres[others, 1] - halves[others, 1])]:
            if abs(centres[other, 1] - y) < (apart := halves[other, 1] + halves[box, 1]) + GAP / 2:
                y = centres[other, 1] + apart + _ROOM_FOR_AN_ARROW
        centres[box, 1] = y


def _route(centres: _Array, halves: _Array, arc: Arc) -> Route:
    """Straight if that passes under no box, and otherwise the gentlest bend that passes fewest."""
    start, end = centres[list(arc)]
    sideways = (end - start)[::-1] * [1, -1] / np.hypot(*end - start)
    reach = np.abs(end - start) / 2 + max(_BENDS)
    is_near = (np.abs(centres - (start + end) / 2) < halves + reach).all(axis=1)
    is_near[list(arc)] = False
    best, fewest = start, len(centres)
    for bend in _BENDS:
        control = (start + end) / 2 + bend * sideways
        points = (1 - _STEPS) ** 2 * start + 2 * _STEPS * (1 - _STEPS) * control + _STEPS**2 * end
        inside = np.abs(points[:, None] - centres[is_near]) < halves[is_near] + 4
        if (crossed := int(inside.all(axis=2).any(axis=0).sum())) < fewest:
            best, fewest = control, crossed
        if not crossed:
            break
    first, last = _edge(start, halves[arc[0]], best, end), _edge(end, halves[arc[1]], best, start)
    if np.array_equal(best, (start + end) / 2):
        best = (first + last) / 2
    return [
        (x, y) for x, y in np.array([first, (first + 2 * best) / 3, (last + 2 * best) / 3, last])
    ]


def _edge(centre: _Array, half: _Array, control: _Array, other: _Array) -> _Array:
    """Where the way from a box's centre to the control point leaves the box."""
    way = control - centre if (control != centre).any() else other - centre
    return np.asarray(centre + way / (np.abs(way) / half).max())
