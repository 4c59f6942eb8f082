"""The elements of a picture. It has no script, style sheet or ID, so any page can hold several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from beliefd.drawing.text_width import wrap
from beliefd.text.formatting import markup

FONT_SIZE, SMALL_SIZE, LINE, MARGIN = 12, 10, 16, 16
INK, SOFT_INK, FAINT, TRACK = "#1f2933", "#52606d", "#7b8794", "#f1f3f6"
BLUE, ORANGE, HIGHLIGHT = "#3b74c4", "#d98b00", "#d6336c"
CENTRED, RIGHT = 'text-anchor="middle"', 'text-anchor="end"'

Point = tuple[float, float]

_NARROWEST = 360
_MOST_IN_A_NOTEBOOK = 120


@dataclass(frozen=True)
class Picture:
    svg: str = field(repr=False)
    variables: Sequence[str] = field(default=(), repr=False)
    """Those that have a card, in the order of the cards."""

    def _repr_svg_(self) -> str:
        return self.svg

    @property
    def html(self) -> str:
        """For a page, in which it shrinks to the width that it is given."""
        return self.svg.replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)


def can_draw(variables: int) -> bool:
    """Whether a notebook should show a graph: it is small, and the layout library is installed."""
    return 0 < variables <= _MOST_IN_A_NOTEBOOK and find_spec("fast_sugiyama") is not None


def document(width: float, height: float, parts: Iterable[str], caption: Sequence[str]) -> str:
    """The parts, which have this size in all, with a margin around and the caption below."""
    inner = max(width, _NARROWEST)
    lines = [line for each in caption for line in wrap(each, inner / FONT_SIZE, 4)]
    top = height + 2 * MARGIN
    size = round(inner + 2 * MARGIN), round(top + LINE * len(lines) + MARGIN * bool(lines))
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" '
            f'width="{size[0]}" height="{size[1]}" viewBox="0 0 {size[0]} {size[1]}" '
            f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" fill="{INK}">',
            box(0, 0, *size, "#fff", part("paper")),
            f'<g transform="translate({MARGIN + (inner - width) / 2:.1f} {MARGIN})">',
            *parts,
            "</g>",
            *(
                text(MARGIN, top + LINE * at, line, f'fill="{SOFT_INK}" {part("caption")}')
                for at, line in enumerate(lines)
            ),
            "</svg>\n",
        ]
    )


def part(name: str) -> str:
    """The attribute by which a page, such as the explorer, finds and styles an element."""
    return f'data-part="{name}"'


def group(tooltip: str, parts: Iterable[str], extra: str = "") -> str:
    lines = "\n".join(map(markup, tooltip.split("\n")))
    return f"<g {extra}><title>{lines}</title>{''.join(parts)}</g>"


def box(x: float, y: float, width: float, height: float, fill: str, extra: str = "") -> str:
    place = f'x="{x:g}" y="{y:g}" width="{width:.1f}" height="{height:g}"'
    return f'<rect {place} fill="{fill}" {extra}/>'


def text(x: float, top: float, content: str, extra: str = "") -> str:
    return f'<text x="{x:g}" y="{top + FONT_SIZE:g}" {extra}>{markup(content)}</text>'


def line(points: Iterable[Point], colour: str, extra: str = "") -> str:
    return f'<polyline points="{coordinates(points)}" fill="none" stroke="{colour}" {extra}/>'


def coordinates(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
