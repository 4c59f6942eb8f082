"""Names for states that a file gives only as numbers."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf


def name_number(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def name_intervals(edges: Sequence[float]) -> list[str]:
    return [_name_interval(min(pair), max(pair)) for pair in pairwise(edges)]


def fill_names(given: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    """The given names, with a fallback for each that is empty, or for all if none is given."""
    if len(given) != len(fallbacks):
        return list(given or fallbacks)
    return [name or fallback for name, fallback in zip(given, fallbacks, strict=True)]


def _name_interval(low: float, high: float) -> str:
    if low == high:
        return name_number(low)
    if low == -inf and high != inf:
        return f"< {name_number(high)}"
    if high == inf and low != -inf:
        return f">= {name_number(low)}"
    return f"{name_number(low)} to {name_number(high)}"
