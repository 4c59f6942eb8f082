"""A table of cases, column by column: each column's distinct values, and a code for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.blanks import as_number
from beliefd_server.network.quoting import quote

if TYPE_CHECKING:
    import polars as pl

Codes = NDArray[np.unsignedinteger[Any]]
Cells: TypeAlias = "Column | NDArray[Any] | pl.Series"
"""A column on its way into a file."""

MAX_NUMERIC_STATES = 32
"""More distinct numbers than this are a measurement."""


class Likelihoods(dict[str, float]):
    """P(observation | state) by state name. Never changed, so it can be a distinct value."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


Uncertain = frozenset[str] | Likelihoods
Value = str | float | Uncertain
Cell = Value | None


def is_uncertain(value: Value) -> bool:
    return isinstance(value, frozenset | Likelihoods)


def whole_as_int(number: float) -> float:
    """A whole number becomes an int, whose name is "1" and not "1.0"."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: tuple[Value, ...]
    codes: Codes
    """0 is a blank, and i is values[i - 1]."""
    declared: bool = False
    """Whether the values are a categorical's categories, in order; some may not occur."""
    has_nan: bool = False
    """Whether some blanks were NaN, which is what pandas makes of a text such as "None"."""
    raw: NDArray[np.float64] | None = None
    """Each row's number or NaN, in place of `values`: a measurement has as many of those as rows.

    Codes then say only whether a row has one. It is set only where a `Selection` asks for it.
    """

    @staticmethod
    def of_numbers(name: str, numbers: NDArray[np.float64]) -> "Column":
        return Column(name, (), (~np.isnan(numbers)).view(np.uint8), raw=numbers)

    @property
    def nbytes(self) -> int:
        """Of its arrays. A blank column shares its codes."""
        if self.raw is not None:
            return self.codes.nbytes + self.raw.nbytes
        return self.codes.nbytes if self.values else 0

    def coded(self) -> "Column":
        """With distinct values, if it is raw."""
        if self.raw is None:
            return self
        numbers, positions = np.unique(self.raw, return_inverse=True)
        values = tuple(map(whole_as_int, numbers[~np.isnan(numbers)].tolist()))
        codes = np.where(self.codes, positions + 1, 0).astype(np.min_scalar_type(len(values)))
        return Column(self.name, values, codes, has_nan=self.has_nan)

    def take(self, rows: slice | NDArray[Any]) -> "Column":
        raw = None if self.raw is None else self.raw[rows]
        return replace(self, codes=self.codes[rows], raw=raw)

    def compacted(self) -> "Column":
        """With only the values that its rows have."""
        used, positions = np.unique(np.append(self.codes, 0), return_inverse=True)
        values = tuple([self.values[code - 1] for code in used[1:].tolist()])
        return replace(self, values=values, codes=positions[:-1].astype(self.codes.dtype))

    def recoded(self, meanings: Sequence[Cell]) -> "Column":
        """With each value replaced by its meaning. None is a blank, and equal meanings merge."""
        if tuple(meanings) == self.values:
            return self
        values = tuple(dict.fromkeys(meaning for meaning in meanings if meaning is not None))
        code_of: dict[Cell, int] = {value: code for code, value in enumerate((None, *values))}
        codes = np.array([0, *map(code_of.get, meanings)], self.codes.dtype).take(self.codes)
        return replace(self, values=values, codes=codes)

    def counts(self, weights: NDArray[np.float64] | None = None) -> NDArray[Any]:
        """How many rows have each value, or how much weight."""
        return np.bincount(self.codes, weights, minlength=len(self.values) + 1)[1:]

    def numbers(self) -> NDArray[np.float64]:
        """By code: NaN for the blank, and for a value that is no number."""
        if set(map(type, self.values)) <= {int, float}:
            return np.array((np.nan, *self.values), np.float64)
        return np.array([np.nan, *map(as_number, self.values)])

    def locate(self, is_at_fault: NDArray[np.bool_]) -> str:
        """The first such cell, as a message names it."""
        return f"{row_name(int(is_at_fault.argmax()))}, column {quote(self.name)}"


def row_name(index: int) -> str:
    return f"row {index + 1} (index {index})"


def concatenate(pieces: Sequence[Column]) -> Column:
    """One column from consecutive pieces of it, each with values of its own."""
    if len(pieces) == 1:
        return pieces[0]
    if any(piece.raw is not None for piece in pieces):
        if not any(np.isnan(piece.numbers()[1:]).any() for piece in pieces):
            lines = [
                piece.numbers().take(piece.codes) if piece.raw is None else piece.raw
                for piece in pieces
            ]
            return Column.of_numbers(pieces[0].name, np.concatenate(lines))
        pieces = [piece.coded() for piece in pieces]
    values = tuple(dict.fromkeys(value for piece in pieces for value in piece.values))
    code_of = {value: code for code, value in enumerate(values, 1)}
    dtype = np.min_scalar_type(len(values))
    codes = [
        np.array([0, *map(code_of.get, piece.values)], dtype).take(piece.codes) for piece in pieces
    ]
    return Column(
        pieces[0].name,
        values,
        np.concatenate(codes),
        declared=any(piece.declared for piece in pieces),
        has_nan=any(piece.has_nan for piece in pieces),
    )
