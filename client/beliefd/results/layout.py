"""A model's names, kept apart from its answers so that they are built and sent only once."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from operator import getitem
from typing import Any, NamedTuple, Protocol


class _Domain(Protocol):
    @property
    def variable(self) -> str: ...

    @property
    def states(self) -> Sequence[str]: ...


class Layout(NamedTuple):
    """Variables in order, and where their states lie among all states."""

    positions: dict[str, int]
    states: list[Sequence[str]]
    spans: list[slice]

    def assignment(self, choices: Any) -> dict[str, str]:
        """From an array that has the position of each variable's state."""
        return dict(zip(self.positions, map(getitem, self.states, choices.tolist()), strict=True))


def layout_of(domains: Iterable[_Domain]) -> Layout:
    positions: dict[str, int] = {}
    spans: list[slice] = []
    states, end = [], 0
    for domain in domains:
        positions[domain.variable] = len(spans)
        states.append(own := domain.states[:])
        spans.append(slice(end, end := end + len(own)))
    return Layout(positions, states, spans)


def unpacked(typecode: str, data: bytes) -> "array[Any]":
    """Little-endian numbers, without numpy, which is slow to import."""
    numbers = array(typecode, data)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
