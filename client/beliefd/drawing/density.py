"""A continuous variable's density, as a small plot on its card."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from beliefd.drawing import svg
from beliefd.drawing.svg import LINE, SMALL_SIZE
from beliefd.text.formatting import in_scale

HEIGHT = 3 * LINE
"""Of the plot and the labels of its ends."""

_CELLS = 72
_DEVIATIONS = 3.5
_FAINT = 1e-3  # of the heaviest component's weight; a lighter one would not show


class Mixture(Protocol):
    @property
    def components(self) -> Sequence[tuple[float, float, float]]: ...
    def cdf(self, x: float) -> float: ...


class Density(NamedTuple):
    low: float
    high: float
    masses: Sequence[float]
    """Of equal cells. Unlike samples of the curve, these miss no narrow peak or point mass."""


def density_of(mixture: Mixture) -> Density:
    components = mixture.components
    least = _FAINT * max(weight for weight, _, _ in components)
    ends = [
        mean + side * _DEVIATIONS * variance**0.5
        for weight, mean, variance in components
        for side in (-1, 1)
        if weight >= least
    ]
    low, high = min(ends), max(ends)
    if low == high:
        return Density(low, high, [float(at == _CELLS // 2) for at in range(_CELLS)])
    step = (high - low) / (_CELLS - 1)
    below = [mixture.cdf(low + (at - 0.5) * step) for at in range(_CELLS + 1)]
    return Density(low, high, [after - before for before, after in pairwise(below)])


def draw_density(density: Density, left: float, top: float, width: float, fill: str) -> str:
    low, high, masses = density
    base, scale = top + HEIGHT - LINE, (HEIGHT - LINE) / (max(masses) or 1)
    curve = [
        (left + width * at / (_CELLS - 1), base - scale * each) for at, each in enumerate(masses)
    ]
    outline = svg.coordinates([(left, base), *curve, (left + width, base)])
    small = f'font-size="{SMALL_SIZE}"'
    plot = f'<polygon points="{outline}" fill="{fill}" {svg.part("curve")}/>'
    if low == high:
        return plot + svg.text(left + width / 2, base, f"{low:z.12g}", f"{svg.CENTRED} {small}")
    first, last = (in_scale(end, high - low, 3) for end in (low, high))
    parts = [
        plot,
        svg.text(left, base, first, small),
        svg.text(left + width, base, last, f"{svg.RIGHT} {small}"),
    ]
    return svg.group(f"density from {first} to {last}", parts, f'data-density="{low!r} {high!r}"')
