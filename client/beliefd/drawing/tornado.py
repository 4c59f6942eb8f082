"""A tornado chart: how far each parameter swings a posterior, the widest swing on top."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from beliefd.drawing import svg
from beliefd.drawing.text_width import length, shorten

_ROW, _PLOT_WIDTH, _WIDEST_LABEL, _GAP = 22, 380, 520, 14
_TOP = 2 * svg.LINE


class Swing(NamedTuple):
    label: str
    lowered: float
    """The posterior with the parameter lowered."""
    raised: float


def tornado(swings: Sequence[Swing], now: float, caption: str) -> str:
    if not swings:
        return svg.document(0, 0, [], [caption, "No parameter has any effect."])
    left = min(max(length(swing.label) for swing in swings) * svg.FONT_SIZE, _WIDEST_LABEL) + _GAP
    ticks = _ticks([now, *(end for swing in swings for end in swing[1:])])
    bottom = _TOP + _ROW * len(swings)

    def x_of(value: float) -> float:
        return left + _PLOT_WIDTH * (value - ticks[0]) / (ticks[-1] - ticks[0])

    parts = list(_legend(left))
    for tick in ticks:
        parts.append(svg.line([(x_of(tick), _TOP), (x_of(tick), bottom + 4)], "#dde1e6"))
        parts.append(svg.text(x_of(tick), bottom + 6, f"{tick:.10g}", svg.CENTRED))
    for row, (label, lowered, raised) in enumerate(swings):
        top = _TOP + _ROW * row + 3
        bars = [
            svg.text(left - _GAP, top, shorten(label, _WIDEST_LABEL / svg.FONT_SIZE), svg.RIGHT)
        ]
        for end, colour in (lowered, svg.ORANGE), (raised, svg.BLUE):
            start, stop = sorted((x_of(now), x_of(end)))
            bars.append(svg.box(start, top, stop - start, _ROW - 6, colour))
        parts.append(svg.group(f"{label}\nlowered: {lowered:.6g}\nraised: {raised:.6g}", bars))
    parts.append(svg.line([(x_of(now), _TOP - 4), (x_of(now), bottom + 4)], svg.INK))
    return svg.document(left + _PLOT_WIDTH + _GAP, bottom + 6 + svg.LINE, parts, [caption])


def _legend(left: float) -> Iterator[str]:
    for at, (words, colour) in enumerate((("lowered", svg.ORANGE), ("raised", svg.BLUE))):
        yield svg.box(left + 150 * at, 2, 12, 12, colour)
        yield svg.text(left + 150 * at + 18, 0, f"parameter {words}")


def _ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers, from below the least to above the greatest."""
    low, high = min(values), max(values)
    span = max(high - low, 1e-6 * high, 1e-300)
    unit = 10.0 ** floor(log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span <= 6 * unit * factor)
    first = floor(low / step)
    return [step * at for at in range(first, max(ceil(high / step), first + 1) + 1)]
