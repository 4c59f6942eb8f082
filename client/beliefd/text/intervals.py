"""States that name intervals, such as pandas' `(38.0, 42.0]`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf, isinf, nextafter
from typing import NamedTuple

_BOUND = r"\s*([-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf))\s*"
_INTERVAL = re.compile(rf"([\[(]){_BOUND}[,;]{_BOUND}([\])\[])", re.IGNORECASE)


class Interval(NamedTuple):
    """The numbers from `start` up to but not including `stop`, as a model's edges mean it."""

    start: float
    stop: float


def read_interval(state: str) -> Interval | None:
    if not (found := _INTERVAL.fullmatch(state)):
        return None
    start, stop = float(found[2]), float(found[3])
    return Interval(
        _next_up(start) if found[1] == "(" else start, _next_up(stop) if found[4] == "]" else stop
    )


def edges_of(states: Sequence[str]) -> tuple[float, ...] | None:
    """If the states are rising intervals with no gap or overlap, so that queries take numbers."""
    intervals = [each for each in map(read_interval, states) if each and each.start < each.stop]
    if not states or len(intervals) < len(states):
        return None
    if any(lower.stop != upper.start for lower, upper in pairwise(intervals)):
        return None
    stop = intervals[-1].stop
    highest = stop if isinf(stop) else nextafter(stop, -inf)  # the last edge is itself inside
    return (*(each.start for each in intervals), highest)


def _next_up(bound: float) -> float:
    return bound if isinf(bound) else nextafter(bound, inf)
