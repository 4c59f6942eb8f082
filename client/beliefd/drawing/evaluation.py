"""A confusion matrix beside a calibration curve."""

from collections.abc import Iterator, Sequence
from math import sqrt

from beliefd.drawing import svg
from beliefd.drawing.text_width import length, shorten

_SIDE, _TOP, _BETWEEN = 280, 48, 90
_MOST_STATES = 10
_LONGEST_LABEL = 130
_BOLD = 'font-weight="bold"'
_SMALL = f'font-size="{svg.SMALL_SIZE}"'


def evaluation_chart(
    states: Sequence[str],
    confusion: Sequence[Sequence[float]],
    curve_title: str,
    curve: Sequence[tuple[float, float, float]],
    caption: Sequence[str],
) -> str:
    """`curve` has (predicted, observed, cases) for each bin."""
    by_size = sorted(range(len(states)), key=lambda at: -sum(confusion[at]))
    shown = sorted(by_size[:_MOST_STATES])
    left = min(max(length(states[at]) for at in shown) * svg.FONT_SIZE, _LONGEST_LABEL) + 10
    right = left + max(_SIDE, 44 * len(shown))
    parts = [*_matrix(states, confusion, shown, left, right - left)]
    parts += _curve(curve_title, curve, right + _BETWEEN)
    return svg.document(right + _BETWEEN + _SIDE + 8, _TOP + _SIDE + 2.5 * svg.LINE, parts, caption)


def _matrix(
    states: Sequence[str],
    confusion: Sequence[Sequence[float]],
    shown: list[int],
    left: float,
    width: float,
) -> Iterator[str]:
    """A cell is shaded by its share of the true state's cases."""
    across, down = width / len(shown), _SIDE / len(shown)
    which = f" (the {len(shown)} commonest)" if len(shown) < len(states) else ""
    yield svg.text(left, 0, f"True state, by predicted state{which}", _BOLD)
    for row, true in enumerate(shown):
        top, middle = _TOP + down * row, _TOP + down * (row + 0.5) - svg.LINE / 2
        heading = shorten(states[true], (across - 2) / svg.FONT_SIZE)
        yield svg.text(left + across * (row + 0.5), _TOP - 20, heading, svg.CENTRED)
        yield svg.text(left - 8, middle, shorten(states[true], left / svg.FONT_SIZE), svg.RIGHT)
        for column, predicted in enumerate(shown):
            cases, x = confusion[true][predicted], left + across * column
            shade = 0.05 + 0.55 * cases / (sum(confusion[true]) or 1)
            colour = svg.BLUE if true == predicted else svg.ORANGE
            cell = [
                svg.box(
                    x + 1, top + 1, across - 2, down - 2, colour, f'fill-opacity="{shade:.2f}"'
                ),
                svg.text(x + across / 2, middle, f"{cases:,.7g}", svg.CENTRED),
            ]
            yield svg.group(f"truly {states[true]}, predicted {states[predicted]}", cell)


def _curve(title: str, curve: Sequence[tuple[float, float, float]], left: float) -> Iterator[str]:
    """A dot's area shows its cases."""

    def place(predicted: float, observed: float) -> svg.Point:
        return left + _SIDE * predicted, _TOP + _SIDE * (1 - observed)

    yield svg.text(left, 0, shorten(title, _SIDE / svg.FONT_SIZE), _BOLD)
    yield svg.text(left - 26, _TOP - 24, "observed share")
    yield svg.text(left + _SIDE / 2, _TOP + _SIDE + 22, "predicted probability", svg.CENTRED)
    for tick in 0, 0.2, 0.4, 0.6, 0.8, 1:
        x, y = place(tick, tick)
        yield svg.line([place(tick, 0), place(tick, 1)], "#dde1e6")
        yield svg.line([place(0, tick), place(1, tick)], "#dde1e6")
        yield svg.text(x, _TOP + _SIDE + 6, f"{tick:g}", f"{svg.CENTRED} {_SMALL}")
        yield svg.text(left - 10, y - 8, f"{tick:g}", f"{svg.RIGHT} {_SMALL}")
    yield svg.line([place(0, 0), place(1, 1)], svg.FAINT, 'stroke-dasharray="4 4"')
    yield svg.line((place(*each[:2]) for each in curve), svg.BLUE, 'stroke-width="1.6"')
    most = max(cases for *_, cases in curve)
    for predicted, observed, cases in curve:
        (x, y), radius = place(predicted, observed), 2 + 5 * sqrt(cases / most)
        dot = f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{svg.BLUE}"/>'
        tooltip = f"predicted {predicted:.3f}, observed {observed:.3f}, in {cases:,.7g} cases"
        yield svg.group(tooltip, [dot])
