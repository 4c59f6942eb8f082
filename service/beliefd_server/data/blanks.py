"""Blanks in a column, and the values of which only the user knows whether they are blanks."""

from collections.abc import Collection, Iterable
from math import isnan

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.network.blanks import Blanks, as_number
from beliefd_server.network.quoting import listing, quote

# The texts that pandas.read_csv turns into NaN unless told otherwise.
_READ_AS_NAN = {"None", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan"}
_SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_DOUBTFUL = (_READ_AS_NAN - {"None"}) | _SPREADSHEET_ERRORS | {"\\N"}
_DOUBTFUL_AMONG_NUMBERS = {"missing", "n.a.", "n/a", "na", "nan", "null"}


def without_blanks(
    column: Column, markers: Collection[str], states: Collection[str] = ()
) -> Column:
    """With every value that means a blank coded as one. A categorical declares its own states."""
    if column.declared and not states:
        states = [value for value in column.values if isinstance(value, str)]
    if not markers and not any(
        isinstance(value, str) and value.strip() in ("", "?") for value in column.values
    ):
        return column
    blanks = Blanks(markers, states)
    return column.recoded([None if value in blanks else value for value in column.values])


def refuse_doubtful_states(column: Column) -> None:
    """Only the user knows whether "N/A" is an answer or the lack of one."""
    if column.declared:
        return
    texts = {code: each.strip() for code, each in enumerate(column.values, 1) if type(each) is str}
    words = [text for text in texts.values() if isnan(as_number(text))]
    doubtful = set(_DOUBTFUL)
    if sum("*" in word for word in words) == 1:  # Netica's blank, unless stars are a rating
        doubtful.add("*")
    if len(words) < len(column.values) and all(map(_may_stand_for_no_number, words)):
        doubtful.update(words)
    for code, text in texts.items():
        if text in doubtful and code in column.codes:
            raise InvalidQueryError(
                f"{column.locate(column.codes == code)}: {quote(text)} may be a state or a "
                f"blank; pass blanks=[{quote(text)}] (--blanks {quote(text)}) if it is a blank, or "
                "blanks=[] (--blanks '') if it is a state"
            )


def texts_that_pandas_loses(columns: Iterable[Column]) -> set[str]:
    """Those that the columns hold, which proves that they were not turned into NaN."""
    return {text for column in columns for text in _READ_AS_NAN.intersection(column.values)}


def refuse_lost_states(name: str, states: Iterable[str]) -> None:
    """For a column with NaN: a state that pandas turned into NaN would count as not observed."""
    if lost := _READ_AS_NAN.intersection(states):
        raise InvalidQueryError(
            f"the column {quote(name)} has NaN but never its state {listing(sorted(lost))}, "
            "which pandas reads as NaN; pass the file's path, or, if NaN does mean a blank, "
            'call fillna("") on the column'
        )


def _may_stand_for_no_number(word: str) -> bool:
    if word.casefold() in _DOUBTFUL_AMONG_NUMBERS:
        return True
    return word != "+" and not word.strip("-–—._*?/")
