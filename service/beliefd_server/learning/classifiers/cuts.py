"""Supervised discretisation: Fayyad and Irani's entropy splits, stopped by description length."""

from heapq import heappop, heappush
from math import floor, log, log10
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from beliefd_server.jit.arrays import Floats

MOST_BINS = 64


class _Split(NamedTuple):
    """Of the values from `start` to before `stop`. The best split sorts first."""

    loss: float
    """Minus the information that it gains, in nats over all cases."""
    start: int
    at: int
    stop: int
    pays: bool


def supervised_cuts(values: Floats, counts: Floats) -> list[float]:
    """`values` are distinct and ascending, and `counts` has axes (class, value).

    A column that tells nothing alone is still cut at its median: it may matter with another.
    """
    if len(values) < 2:
        return []
    before = np.zeros((len(counts), len(values) + 1))
    counts.cumsum(axis=1, out=before[:, 1:])
    waiting, starts = [_best_split(before, 0, len(values))], list[int]()
    while waiting and len(starts) < MOST_BINS - 1:
        if (split := heappop(waiting)).pays:
            starts.append(split.at)
            for start, stop in (split.start, split.at), (split.at, split.stop):
                if stop - start > 1 and np.count_nonzero(before[:, stop] - before[:, start]) > 1:
                    heappush(waiting, _best_split(before, start, stop))
    if not starts:
        totals = before.sum(axis=0)
        starts = [1 + int(np.abs(totals[1:-1] - totals[-1] / 2).argmin())]
    return [_between(float(values[at - 1]), float(values[at])) for at in sorted(starts)]


def _best_split(before: Floats, start: int, stop: int) -> _Split:
    below = before[:, start + 1 : stop + 1] - before[:, start, None]
    sides = np.array([below, below[:, -1:] - below])  # (side, class, cut); the last cut is none
    cases = sides.sum(axis=1)
    entropies = xlogy(cases, cases) - xlogy(sides, sides).sum(axis=1)
    remaining = entropies[0] + entropies[1]
    best = int(remaining[:-1].argmin())
    gain = float(remaining[-1] - remaining[best])

    def spread(side: int, cut: int) -> float:
        classes = np.count_nonzero(sides[side, :, cut])
        return float(classes * entropies[side, cut] / (cases[side, cut] or 1))

    classes = max(int(np.count_nonzero(below[:, -1])), 1)
    price = log(max(cases[0, -1] - 1, 1)) + log(3**classes - 2)
    price += spread(0, best) + spread(1, best) - spread(0, -1)
    return _Split(-gain, start, start + 1 + best, stop, gain > price)


def _between(low: float, high: float) -> float:
    """A short decimal near the middle, above `low` and at most `high`."""
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    first = -floor(log10(reach)) - 1 if reach else 0
    rounded = (round(middle, digits) for digits in range(first, first + 3))
    return next(
        (cut + 0.0 for cut in rounded if low < cut and abs(cut - middle) <= reach / 2), high
    )
