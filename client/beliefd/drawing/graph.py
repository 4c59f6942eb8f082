"""A network as an SVG picture: a card for each variable, and an arrow for each arc."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from math import hypot
from typing import NamedTuple

from beliefd.drawing import authored, svg
from beliefd.drawing.cards import Card, fit
from beliefd.drawing.layout import Arc, Layout, Route
from beliefd.text.formatting import markup

_ARROW = 8


class Stroke(Enum):
    """How an arc is drawn, as (colour, width, dashes). Later ones lie on top."""

    CUT = ("#c3cad3", 1.2, "4 4")
    ABSENT = (svg.ORANGE, 1.2, "2 3")
    INFORMS = (svg.FAINT, 1.2, "6 3")
    PLAIN = (svg.FAINT, 1.2, "none")
    UNDIRECTED = (svg.FAINT, 1.8, "none")
    HIGHLIGHTED = (svg.HIGHLIGHT, 2.6, "none")


class Confidence(NamedTuple):
    """Shares of the graphs that a bootstrap learned."""

    joined: float
    directed: float
    """Of those that join the two, the share that point this way."""


def render(
    cards: Sequence[Card],
    arcs: Mapping[Arc, Stroke],
    caption: Sequence[str],
    confidence: Mapping[Arc, Confidence] | None = None,
) -> str:
    """Arcs run between positions in `cards`."""
    fitted, confidence = fit(cards), confidence or {}
    heights = tuple(each.height for each in fitted)
    layout = _lay_out(fitted[0].width, heights, tuple(arcs), tuple(card.position for card in cards))
    ordered = [arc for stroke in Stroke for arc in arcs if arcs[arc] is stroke]
    parts = [
        *(_arrow(arc, layout.routes[arc], arcs[arc], confidence.get(arc)) for arc in ordered),
        *(each.draw(*layout.corners[at]) for at, each in enumerate(fitted)),
        *_labels(layout, cards, confidence),
    ]
    return svg.document(layout.width, layout.height, parts, caption)


@lru_cache(maxsize=16)  # the explorer asks for one layout at every click
def _lay_out(
    width: float,
    heights: tuple[float, ...],
    arcs: tuple[Arc, ...],
    positions: tuple[svg.Point | None, ...],
) -> Layout:
    if authored.is_usable(positions):
        return authored.lay_out(width, heights, arcs, positions)
    from beliefd.drawing import layers  # needs the optional layout library

    return layers.lay_out(width, heights, arcs)


def _arrow(arc: Arc, route: Route, stroke: Stroke, confidence: Confidence | None) -> str:
    colour, thickness, dashes = stroke.value
    if confidence:
        thickness = round(0.6 + 2 * confidence.joined**2, 2)
        dashes = "4 3" if confidence.joined < 0.5 else dashes
    (x, y), head = route[-1], ""
    if stroke not in (Stroke.UNDIRECTED, Stroke.ABSENT):
        dx, dy = x - route[-2][0], y - route[-2][1]
        dx, dy = (_ARROW * each / (hypot(dx, dy) or 1) for each in (dx, dy))
        corners = [(x, y), (x - dx - dy / 2, y - dy + dx / 2), (x - dx + dy / 2, y - dy - dx / 2)]
        head = f'<path d="M{svg.coordinates(corners)}z" fill="{colour}"/>'
        route = [*route[:-1], (x - dx, y - dy)]
    return (
        f'<g data-arc="{arc[0]} {arc[1]}" data-stroke="{stroke.name.lower()}">'
        f'<path d="M{svg.coordinates(route[:1])}C{svg.coordinates(route[1:])}" fill="none" '
        f'stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dashes}"/>{head}</g>'
    )


def _labels(
    layout: Layout, cards: Sequence[Card], confidence: Mapping[Arc, Confidence]
) -> Iterator[str]:
    """On each arc's last curve, which it shares with no other, and apart from earlier labels."""
    taken: list[svg.Point] = []
    for (parent, child), (joined, directed) in confidence.items():
        curve = layout.routes[parent, child][-4:]
        places = [_point_on(curve, at) for at in (0.5, 0.65, 0.35, 0.8, 0.2)]
        free = (
            p for p in places if all(abs(p[0] - x) > 32 or abs(p[1] - y) > 12 for x, y in taken)
        )
        taken.append(place := next(free, places[0]))
        x, y = place
        label = [
            svg.box(x - 15, y - 6, 30, 12, "#fff", 'rx="3" fill-opacity="0.85"'),
            svg.text(x, y - 8.5, f"{joined:.0%}", f'{svg.CENTRED} font-size="{svg.SMALL_SIZE}"'),
        ]
        tooltip = f"{cards[parent].name} -> {cards[child].name}"
        shares = f"in {joined:.0%} of the graphs, and this way round in {directed:.0%} of those"
        yield f"<a><title>{markup(f'{tooltip}: {shares}')}</title>{''.join(label)}</a>"


def _point_on(curve: Route, at: float) -> svg.Point:
    weights = (1 - at) ** 3, 3 * at * (1 - at) ** 2, 3 * at**2 * (1 - at), at**3
    x, y = (
        sum(w * point[axis] for w, point in zip(weights, curve, strict=True)) for axis in (0, 1)
    )
    return x, y
