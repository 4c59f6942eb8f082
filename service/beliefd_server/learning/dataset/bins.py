"""Where to cut a measurement into intervals."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from math import floor, inf, log10, nextafter

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.intervals import name_number


def choose_cuts(values: NDArray[np.float64], counts: NDArray[np.float64], bins: int) -> list[float]:
    """Cuts that give about as many rows to each bin. `values` are distinct and ascending.

    A value that would fill a bin alone gets one, as narrow as the values were recorded: most
    incomes from capital are exactly 0, and a small one is not the same as none.
    """
    if len(values) <= bins:
        return [float(value) for value in values[1:]]
    dominant = _dominant(counts, bins)
    stretches = _stretches_between(dominant, len(values))
    shares = _share_out(bins - len(dominant), [counts[stretch] for stretch in stretches])
    cuts = {float(values[at]) for at in dominant if at > 0}
    cuts |= {_just_above(values, each.start - 1) for each in stretches if each.start > 0}
    for stretch, share in zip(stretches, shares, strict=True):
        cuts.update(values[stretch][_quantiles(counts[stretch], share)].tolist())
    return sorted(cuts)


def interval_names(cuts: Sequence[float]) -> tuple[str, ...]:
    bounds = [name_number(bound) for bound in (-inf, *cuts, inf)]
    return tuple(f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in pairwise(bounds))


def _dominant(counts: NDArray[np.float64], bins: int) -> list[int]:
    """The most frequent values that each fill a bin, as long as the bins go round."""
    chosen: list[int] = []
    for at in np.argsort(-counts, kind="stable")[:bins].tolist():
        with_it = sorted([*chosen, at])
        needed = len(with_it) + len(_stretches_between(with_it, len(counts)))
        if counts[at] * bins <= counts.sum() or (chosen and needed > bins):
            break
        chosen = with_it
    return chosen


def _stretches_between(dominant: list[int], size: int) -> list[slice]:
    return [slice(a + 1, b) for a, b in pairwise([-1, *dominant, size]) if a + 1 < b]


def _share_out(bins: int, stretches: list[NDArray[np.float64]]) -> list[int]:
    """One bin for each stretch, then each further bin to the stretch whose bins are fullest."""
    rows = np.array([stretch.sum() for stretch in stretches])
    most = np.array([len(stretch) for stretch in stretches])
    shares = np.ones(len(stretches), np.int64)
    for _ in range(bins - len(stretches)):
        shares[np.argmax(np.where(shares < most, rows / shares, 0))] += 1
    return [int(share) for share in shares]


def _quantiles(counts: NDArray[np.float64], bins: int) -> list[int]:
    """Where each bin but the first starts. A heavy value shifts the later cuts, and loses none."""
    rows_before = np.concatenate([[0], np.cumsum(counts)])
    starts = [0]
    for left in range(bins, 1, -1):
        done = rows_before[starts[-1]]
        target = done + (rows_before[-1] - done) / left
        at = int(np.searchsorted(rows_before, target))
        at -= bool(target - rows_before[at - 1] < rows_before[at] - target)
        starts.append(min(max(at, starts[-1] + 1), len(counts) - left + 1))
    return starts[1:]


def _just_above(values: NDArray[np.float64], at: int) -> float:
    value = float(values[at])
    # The slack lets a gap of 0.0999... count as the 0.1 that it was written as.
    digit = floor(log10(min(np.diff(values).min(), 1.0)) + 1e-6)
    above = float(Decimal(repr(value)) + Decimal(10) ** digit)
    return min(max(above, nextafter(value, inf)), float(values[at + 1]))
