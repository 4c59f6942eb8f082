"""A network as an SVG picture: a card for each variable, and an arrow for each arc."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from heapq import nlargest
from itertools import pairwise

from beliefd.display.layout import Arc, Segment, lay_out
from beliefd.display.text_width import length, shorten, wrap
from beliefd.text.formatting import markup, percentage

_FONT_SIZE = 12
_NOTE_SIZE = 10
_BOLD = 1.1  # how much longer bold text is
_LINE = 16
_PADDING = 8
_MARGIN = 16
_BAR_ROOM = 64
_NUMBER_ROOM = 48
_LABEL_ROOMS = (28, 130)
_WIDTHS = (110, 250)
_MOST_TITLE_LINES = 3
_MOST_ROWS = 8
_ARROW = 8

_INK, _FAINT, _TRACK, _HIGHLIGHT = "#1f2933", "#7b8794", "#edf0f3", "#d6336c"


class Role(Enum):
    """What is known of a variable, as (the word on its card, heading colour, bar colour)."""

    UNOBSERVED = ("", "#dfe8f5", "#3b74c4")
    OBSERVED = ("observed", "#ffdf91", "#d98b00")
    GIVEN = ("given", "#ffdf91", "#3b74c4")
    UNCERTAIN = ("uncertain evidence", "#fff1cc", "#d98b00")
    SET = ("set by do", "#c5ebd3", "#2a8f57")
    EARLIER = ("", _TRACK, _FAINT)


@dataclass(frozen=True)
class Card:
    name: str
    states: Sequence[str] = ()
    probabilities: Sequence[float] = ()
    """Empty for a card without bars."""
    role: Role = Role.UNOBSERVED
    highlighted: bool = False
    note: str = ""


class Stroke(Enum):
    """How an arc is drawn, as (colour, width, dashes). Later ones lie on top."""

    CUT = ("#c3cad3", 1.2, "4 4")
    PLAIN = (_FAINT, 1.2, "none")
    UNDIRECTED = (_FAINT, 1.8, "none")
    HIGHLIGHTED = (_HIGHLIGHT, 2.6, "none")


def render(cards: Sequence[Card], arcs: Mapping[Arc, Stroke], caption: Sequence[str]) -> str:
    """Arcs run between positions in `cards`. The picture has no script, style sheet or ID."""
    width, label_room = _measure(cards)
    fitted = [_FittedCard(card, width, label_room) for card in cards]
    layout = lay_out(width, [each.height for each in fitted], list(arcs))
    inner_width = max(layout.width, 360)
    lines = [line for text in caption for line in wrap(text, inner_width / _FONT_SIZE, 4)]
    left = _MARGIN + (inner_width - layout.width) / 2
    caption_top = layout.height + _MARGIN
    size = (round(inner_width + 2 * _MARGIN), round(caption_top + _LINE * len(lines) + 2 * _MARGIN))
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" '
            f'width="{size[0]}" height="{size[1]}" viewBox="0 0 {size[0]} {size[1]}" '
            f'font-family="Helvetica, Arial, sans-serif" font-size="{_FONT_SIZE}" fill="{_INK}">',
            _box(0, 0, *size, "#fff"),
            f'<g transform="translate({left:.1f} {_MARGIN})">',
            *(
                _arrow(layout.routes[arc], stroke)
                for stroke in Stroke
                for arc in arcs
                if arcs[arc] is stroke
            ),
            *(each.draw(*layout.corners[at]) for at, each in enumerate(fitted)),
            "</g>",
            *(
                _text(_MARGIN, _MARGIN + caption_top + _LINE * at, line, 'fill="#52606d"')
                for at, line in enumerate(lines)
            ),
            "</svg>\n",
        ]
    )


class _FittedCard:
    """A card's contents, fitted to its width."""

    def __init__(self, card: Card, width: float, label_room: float) -> None:
        self.card, self.width, self.label_room = card, width, label_room
        self.room = width - 2 * _PADDING
        self.title = wrap(card.name, self.room / _FONT_SIZE / _BOLD, _MOST_TITLE_LINES)
        notes = filter(None, [card.role.value[0], *card.note.split("\n")])
        self.notes = [shorten(note, self.room / _NOTE_SIZE) for note in notes]
        self.rows = _rows(card)
        self.heading_height = _LINE * (len(self.title) + len(self.notes)) + _PADDING
        self.height = self.heading_height + (_LINE * len(self.rows) + _PADDING) * bool(self.rows)

    def draw(self, x: float, y: float) -> str:
        outline = f'stroke="{_HIGHLIGHT}" stroke-width="2.6"'
        if not self.card.highlighted:
            outline = f'stroke="{_FAINT}"'
        return "".join(
            [
                f'<g transform="translate({x:.1f} {y:.1f})">',
                f"<title>{markup(self.card.name)}</title>",
                _box(0, 0, self.width, self.height, "#fff", 'rx="4"'),
                _box(0, 0, self.width, self.heading_height, self.card.role.value[1], 'rx="4"'),
                *self._draw_heading(),
                *(self._draw_row(at, *row) for at, row in enumerate(self.rows)),
                _box(0, 0, self.width, self.height, "none", f'rx="4" {outline}'),
                "</g>",
            ]
        )

    def _draw_heading(self) -> Iterator[str]:
        for at, line in enumerate([*self.title, *self.notes]):
            font = 'font-weight="bold"' if at < len(self.title) else f'font-size="{_NOTE_SIZE}"'
            top = _PADDING / 2 + _LINE * at
            yield _text(self.width / 2, top, line, f'text-anchor="middle" {font}')

    def _draw_row(self, at: int, state: str, probability: float | None) -> str:
        top = self.heading_height + _PADDING / 2 + _LINE * at
        if probability is None:
            parts = [_text(_PADDING, top, shorten(state, self.room / _FONT_SIZE))]
        else:
            left = _PADDING + self.label_room + _PADDING / 2
            track = self.width - _PADDING - _NUMBER_ROOM - left
            parts = [
                _text(_PADDING, top, shorten(state, self.label_room / _FONT_SIZE)),
                _box(left, top + 3, track, _LINE - 6, _TRACK),
                _box(left, top + 3, track * probability, _LINE - 6, self.card.role.value[2]),
                _text(self.width - _PADDING, top, percentage(probability), 'text-anchor="end"'),
            ]
        return f"<g><title>{markup(state)}</title>{''.join(parts)}</g>"


def _rows(card: Card) -> list[tuple[str, float | None]]:
    """The states in their order. Of very many, the most probable, and the rest as one."""
    weights = card.probabilities or [0.0] * len(card.states)
    room = _MOST_ROWS if len(weights) <= _MOST_ROWS else _MOST_ROWS - 1
    shown = sorted(nlargest(room, range(len(weights)), key=weights.__getitem__))
    rows = [(card.states[at], weights[at]) for at in shown]
    if hidden := set(range(len(weights))).difference(shown):
        rows.append((f"({len(hidden):,} more)", sum(weights[at] for at in hidden)))
    return [(state, weight if card.probabilities else None) for state, weight in rows]


def _measure(cards: Sequence[Card]) -> tuple[int, float]:
    """The width of a card and of its states' names. All share both, so that their bars compare."""
    longest_name = _FONT_SIZE * _BOLD * max(length(card.name) for card in cards)
    states = [state for card in cards for state, _ in _rows(card)]
    label_room = _clamp(_FONT_SIZE * max(map(length, states), default=0) + 1, _LABEL_ROOMS)
    has_bars = any(card.probabilities for card in cards)
    row = label_room + (_BAR_ROOM + _NUMBER_ROOM) * has_bars
    return round(_clamp(max(longest_name + 1, row), _WIDTHS)) + 2 * _PADDING, label_room


def _clamp(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


def _arrow(route: Sequence[Segment], stroke: Stroke) -> str:
    colour, thickness, dashes = stroke.value
    tip = route[-1]
    segments = [*route[:-1], Segment(tip.x, tip.top - _ARROW, tip.top - _ARROW)]
    path = f"M{segments[0].x:.1f} {segments[0].top:.1f}"
    for upper, lower in pairwise(segments):
        middle = (upper.bottom + lower.top) / 2
        path += (
            f"V{upper.bottom:.1f}C{upper.x:.1f} {middle:.1f} {lower.x:.1f} {middle:.1f} "
            f"{lower.x:.1f} {lower.top:.1f}"
        )
    head = f'<path d="M{tip.x:.1f} {tip.top:.1f}l-4 -{_ARROW}h8z" fill="{colour}"/>'
    if stroke is Stroke.UNDIRECTED:
        path, head = f"{path}V{tip.top:.1f}", ""
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{thickness}" '
        f'stroke-dasharray="{dashes}"/>{head}'
    )


def _box(x: float, y: float, width: float, height: float, fill: str, extra: str = "") -> str:
    place = f'x="{x:g}" y="{y:g}" width="{width:.1f}" height="{height:g}"'
    return f'<rect {place} fill="{fill}" {extra}/>'


def _text(x: float, top: float, text: str, extra: str = "") -> str:
    return f'<text x="{x:g}" y="{top + _FONT_SIZE:g}" {extra}>{markup(text)}</text>'
