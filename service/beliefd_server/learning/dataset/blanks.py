"""Telling a cell that holds nothing from one that holds a state."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import READ_AS_NAN, Column, Value
from beliefd_server.network.intervals import name_number
from beliefd_server.network.quoting import listing, quote

_ALWAYS_BLANK = frozenset(["", "?"])
_SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_DOUBTFUL = (READ_AS_NAN - {"None"}) | _SPREADSHEET_ERRORS


def with_blanks(column: Column, markers: Collection[str], states: Collection[str]) -> Column:
    """The column with each marker made a blank; also "?", unless it is declared as a state."""
    declared = set(map(_text, column.values)) if column.declared and not states else set(states)
    blanks = {*markers, *(_ALWAYS_BLANK - declared), ""}
    kept = np.array([_text(value) not in blanks for value in column.values], bool)
    if kept.all():
        return column
    recoded = np.concatenate([[0], np.cumsum(kept) * kept]).astype(column.codes.dtype)
    values = tuple(value for value, is_kept in zip(column.values, kept, strict=True) if is_kept)
    return replace(column, values=values, codes=recoded.take(column.codes))


def refuse_doubtful_states(column: Column) -> None:
    """Only the user knows whether "N/A" is an answer or the lack of one."""
    if column.declared:
        return
    for code, value in enumerate(column.values, 1):
        if (text := _text(value)) in _DOUBTFUL and code in column.codes:
            raise InvalidQueryError(
                f"{locate(column, column.codes == code)}: {quote(text)} may be a state or a "
                f"blank; pass blanks=[{quote(text)}] (--blanks {quote(text)}) if it is a blank, or "
                "blanks=[] (--blanks '') if it is a state"
            )


def refuse_lost_states(column: Column, states: Sequence[str]) -> None:
    """A state that pandas turned into NaN would be learned as one that never occurs."""
    if column.has_nan and (lost := (READ_AS_NAN & set(states)) - set(map(_text, column.values))):
        raise InvalidQueryError(
            f"the column {quote(column.name)} has NaN but never its state {listing(sorted(lost))}, "
            "which pandas reads as NaN; pass the file's path, or make the column a categorical"
        )


def locate(column: Column, is_at_fault: NDArray[np.bool_]) -> str:
    """The first such cell, as a message names it."""
    return f"{row_name(int(is_at_fault.argmax()))}, column {quote(column.name)}"


def row_name(index: int) -> str:
    return f"row {index + 1} (index {index})"


def _text(value: Value) -> str:
    return name_number(value) if isinstance(value, float) else str(value).strip()
