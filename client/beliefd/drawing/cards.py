"""A variable's card: its title, and a bar for each state or a density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from heapq import nlargest

from beliefd.drawing import density as densities
from beliefd.drawing import svg
from beliefd.drawing.svg import FONT_SIZE, LINE, SMALL_SIZE
from beliefd.drawing.text_width import length, shorten, wrap
from beliefd.text.formatting import markup, percentage

_BOLD = 1.1  # how much longer bold text is
_PADDING = 6
_NUMBER_ROOM = 48
_NARROWEST, _WIDEST, _WIDEST_OF_FEW, _FEW = 114, 156, 220, 16
_MOST_TITLE_LINES = 3
_MOST_ROWS = 8
_BEVEL = 9
_TAG_SIZE = 9
_STATES_MEASURED = 100


class Role(Enum):
    """What a variable is, or what is known of it: (its card's tag, heading and bar colour)."""

    UNOBSERVED = ("", "#dfe8f5", "#9dbdea")
    OBSERVED = ("observed", "#ffdf91", "#f7c65c")
    GIVEN = ("given", "#ffdf91", "#9dbdea")
    UNCERTAIN = ("uncertain evidence", "#fff1cc", "#f7c65c")
    SET = ("set by do", "#c5ebd3", "#8ad1a6")
    EARLIER = ("", svg.TRACK, svg.FAINT)
    DECISION = ("", "#e6dcf7", "#c3aeea")
    UTILITY = ("", "#fadbe0", "")


@dataclass(frozen=True)
class Card:
    name: str
    states: Sequence[str] = ()
    probabilities: Sequence[float] = ()
    """Empty for a card without bars."""
    role: Role = Role.UNOBSERVED
    highlighted: bool = False
    note: str = ""
    title: str = ""
    comment: str = ""
    position: svg.Point | None = None
    density: densities.Density | None = None
    type: str = ""
    """As in `Description.types`. It decides the shape."""


class FittedCard:
    """A card's contents, fitted to its width. `data-variable` and `data-state` name its parts.

    Its size depends on no evidence, so that the pictures of two cases have one layout.
    """

    def __init__(self, card: Card, width: float) -> None:
        self.card, self.width = card, width
        self.room = width - 2 * _PADDING
        self.title = wrap(_heading(card), self.room / FONT_SIZE / _BOLD, _MOST_TITLE_LINES)
        notes = filter(None, card.note.split("\n"))
        self.notes = [shorten(note, self.room / SMALL_SIZE) for note in notes]
        self.rows = _rows(card)
        self.heading_height = LINE * (len(self.title) + len(self.notes)) + _PADDING
        self.height = self.heading_height + (LINE * len(self.rows) + _PADDING) * bool(self.rows)
        self.height += (densities.HEIGHT + _PADDING) * bool(card.density)

    def draw(self, x: float, y: float) -> str:
        card, outline = self.card, f'stroke="{svg.HIGHLIGHT}" stroke-width="2.6"'
        outline = outline if card.highlighted else f'stroke="{svg.FAINT}"'
        band = self._shape(self.heading_height, card.role.value[1], svg.part("band"))
        tooltip = f"{card.name}\n{card.comment}".strip()
        parts = [
            self._shape(self.height, "#fff", svg.part("body")),
            svg.group(tooltip, [band, *self._draw_heading()], svg.part("heading")),
            self._shape(self.height, "none", f"{outline} {svg.part('outline')}"),
            *self._draw_tag(),
            *(self._draw_row(at, *row) for at, row in enumerate(self.rows)),
            *self._draw_density(),
        ]
        place = f'transform="translate({x:.1f} {y:.1f})" data-variable="{markup(card.name)}"'
        marks = f'data-role="{card.role.name.lower()}"' + ' data-highlighted=""' * card.highlighted
        return svg.group(card.name, parts, f"{place} {marks}")

    def _shape(self, height: float, fill: str, extra: str = "") -> str:
        """By custom a decision is a rectangle, a utility a hexagon, and chance is rounded."""
        if self.card.type != "utility":
            radius = 0 if self.card.type == "decision" else 5
            return svg.box(0, 0, self.width, height, fill, f'rx="{radius}" {extra}')
        left = [(_BEVEL, 0), (0, height / 2), (_BEVEL, height)]
        corners = [*left, *((self.width - x, y) for x, y in reversed(left))]
        return f'<polygon points="{svg.coordinates(corners)}" fill="{fill}" {extra}/>'

    def _draw_heading(self) -> Iterator[str]:
        for at, line in enumerate([*self.title, *self.notes]):
            font = 'font-weight="bold"' if at < len(self.title) else f'font-size="{SMALL_SIZE}"'
            yield svg.text(self.width / 2, _PADDING / 2 + LINE * at, line, f"{svg.CENTRED} {font}")

    def _draw_tag(self) -> Iterator[str]:
        """Under the card, where it takes no room and hides no arrowhead from above."""
        if word := self.card.role.value[0]:
            width = length(word) * _TAG_SIZE + _PADDING
            font = f'{svg.CENTRED} font-size="{_TAG_SIZE}" fill="#fff"'
            label = [
                svg.box(_PADDING, self.height - 2, width, 12, svg.INK, 'rx="3"'),
                svg.text(_PADDING + width / 2, self.height - 5, word, font),
            ]
            yield svg.group(word, label, svg.part("tag"))

    def _draw_density(self) -> Iterator[str]:
        if density := self.card.density:
            top, fill = self.heading_height + _PADDING, self.card.role.value[2]
            yield densities.draw_density(density, _PADDING, top, self.room, fill)

    def _draw_row(self, at: int, state: str, index: int | None, probability: float | None) -> str:
        top = self.heading_height + _PADDING / 2 + LINE * at
        room = self.room - _NUMBER_ROOM * (probability is not None)
        parts = [svg.text(_PADDING, top, shorten(state, room / FONT_SIZE))]
        marks = "" if index is None else f'data-state="{markup(state)}" data-index="{index}"'
        if probability is not None:
            left, track, fill = _PADDING / 2, self.width - _PADDING, self.card.role.value[2]
            marks += f' data-probability="{probability!r}"'
            parts = [
                svg.box(left, top + 1, track, LINE - 2, svg.TRACK, svg.part("track")),
                svg.box(left, top + 1, track * probability, LINE - 2, fill, svg.part("bar")),
                *parts,
                svg.text(self.width - _PADDING, top, percentage(probability), svg.RIGHT),
            ]
        return svg.group(state, parts, marks)


def fit(cards: Sequence[Card]) -> list[FittedCard]:
    """All get one width, so that their bars compare."""
    longest_heading = FONT_SIZE * _BOLD * max(length(_heading(card)) for card in cards)
    longest_state = FONT_SIZE * max(
        (length(s) for card in cards for s in card.states[:_STATES_MEASURED]), default=0
    )
    row = longest_state + _NUMBER_ROOM * any(card.probabilities for card in cards)
    widest = _WIDEST_OF_FEW if len(cards) <= _FEW else _WIDEST
    width = max(min(longest_heading + 1, _WIDEST), min(row + 1, widest), _NARROWEST)
    return [FittedCard(card, round(width) + 2 * _PADDING) for card in cards]


def _heading(card: Card) -> str:
    return " ".join(card.title.split()) or card.name


def _rows(card: Card) -> list[tuple[str, int | None, float | None]]:
    """Each state's name, index and probability. Of many, the likeliest, and the rest as one."""
    weights = card.probabilities or [0.0] * len(card.states)
    room = _MOST_ROWS if len(weights) <= _MOST_ROWS else _MOST_ROWS - 1
    shown = sorted(nlargest(room, range(len(weights)), key=weights.__getitem__))
    rows: list[tuple[str, int | None, float]] = [(card.states[at], at, weights[at]) for at in shown]
    if hidden := set(range(len(weights))).difference(shown):
        rows.append((f"({len(hidden):,} more)", None, sum(weights[at] for at in hidden)))
    return [(state, at, weight if card.probabilities else None) for state, at, weight in rows]
