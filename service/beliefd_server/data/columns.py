"""A table of cases, column by column: each column's distinct values, and a code for each row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.network.names import find_state
from beliefd_server.network.quoting import quote
from beliefd_server.network.variable import Variable

BLANK = -1
UNMATCHED = -2

# The texts that pandas.read_csv turns into NaN unless told otherwise.
READ_AS_NAN = {"None", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan"}

Codes = NDArray[np.unsignedinteger[Any]]


class Likelihoods(dict[str, float]):
    """P(observation | state) by state name. Never changed, so it can be a distinct value."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


Uncertain = frozenset[str] | Likelihoods
Value = str | float | Uncertain


def is_uncertain(value: Value) -> bool:
    return isinstance(value, frozenset | Likelihoods)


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


@dataclass(frozen=True, eq=False)
class StateCodes:
    states: NDArray[np.int32]
    """For each row: the position of its state, BLANK or UNMATCHED."""
    errors: dict[int, InvalidQueryError]
    """Why a value matches no state, by its code. Only for values that occur in a row."""


@dataclass(frozen=True, eq=False)
class StateTable:
    """What a column's codes mean for one variable. An uncertain value is UNMATCHED."""

    state_of_code: NDArray[np.int32]
    errors: dict[int, InvalidQueryError]
    """Why a value matches no state, by its code."""

    @staticmethod
    def of(
        variable: Variable, values: Sequence[Value], check: Callable[[], None] = lambda: None
    ) -> "StateTable":
        """`check` may raise to stop it: explaining thousands of unknown values takes seconds."""
        states, errors = np.full(len(values) + 1, UNMATCHED, np.int32), {}
        states[0] = BLANK
        pending: Iterable[int] = range(1, len(states))
        if variable.edges and len(values) > len(variable.edges):
            _place_measurements(variable, values, states[1:])
            pending = np.flatnonzero(states == UNMATCHED).tolist()
        for code in pending:
            try:
                states[code] = _find_one_state(variable, values[code - 1])
            except InvalidQueryError as error:
                errors[code] = error.with_traceback(None)
                check()
        return StateTable(states, errors)

    @cached_property
    def _is_in_state_order(self) -> bool:
        return list(range(BLANK, len(self.state_of_code) - 1)) == list(self.state_of_code.tolist())

    def look_up(self, codes: Codes, states: NDArray[np.int32]) -> None:
        """Writes each code's state. The codes must be in range."""
        if self._is_in_state_order:
            np.subtract(codes, 1, out=states, dtype=np.int32, casting="unsafe")
        else:
            self.state_of_code.take(codes, out=states, mode="clip")


def state_codes(variable: Variable, column: Column) -> StateCodes:
    """Reads a whole column as a variable's states."""
    table = StateTable.of(variable, column.values)
    errors = table.errors
    if errors:
        occurrences = np.bincount(column.codes, minlength=len(table.state_of_code))
        errors = {code: error for code, error in errors.items() if occurrences[code]}
    return StateCodes(table.state_of_code.take(column.codes), errors)


def _place_measurements(
    variable: Variable, values: Sequence[Value], states: NDArray[np.int32]
) -> None:
    """Numbers strictly between the same two edges share a state, so one look-up serves them all."""
    edges = np.sort(variable.edges or ())
    numbers = np.array([value if type(value) in (int, float) else np.nan for value in values])
    gaps = edges.searchsorted(numbers)
    inside = (gaps > 0) & (gaps < len(edges)) & ~np.isin(numbers, edges)
    example = np.full(len(edges), np.nan)
    example[gaps[inside]] = numbers[inside]
    found = [UNMATCHED if np.isnan(each) else find_state(variable, each) for each in example]
    states[inside] = np.take(found, gaps[inside])


def _find_one_state(variable: Variable, value: Value) -> int:
    if is_uncertain(value):
        raise InvalidQueryError(
            f"{quote(variable.name)} needs one state here, not a set of states or likelihoods"
        )
    return find_state(variable, value)


def concatenate(pieces: Sequence[Column]) -> Column:
    """One column from consecutive pieces of it, each with values of its own."""
    if len(pieces) == 1:
        return pieces[0]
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
