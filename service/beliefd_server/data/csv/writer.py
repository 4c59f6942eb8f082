"""Writing CSV in which no cell is a formula.

Each distinct value is spelled once. Neighbouring columns with few values are spelled together, and
looked up by their combined code, so that a line is joined from a few texts and not from every cell.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.data.cells import MAY_BE_FORMULA, PLAIN_NUMBER, defuse
from beliefd_server.data.columns import Cells, Column

if TYPE_CHECKING:
    import polars as pl  # slow to import, and a table of states does without it

_CELLS_AT_ONCE = 2**22
_ROWS_PER_COMBINATION = 16  # fewer would not repay spelling the combination out
_NEEDS_QUOTES = re.compile('[",\r\n]')


class _Texts(NamedTuple):
    spellings: NDArray[np.object_]
    """By code, as they stand in the file."""
    codes: NDArray[Any]


def write_csv(
    file: IO[bytes],
    columns: Mapping[str, Cells] | Iterable[tuple[str, Cells]],
    *,
    header: bool = True,
) -> None:
    """Write columns under their headings. A blank, None or NaN is an empty cell.

    Numbers keep every digit. Call again with `header=False` to add rows.
    """
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    if not pairs:
        return
    blank = '""' if len(pairs) == 1 else ""  # most readers skip a line with nothing on it
    if header:
        file.write((",".join(_spell(heading, blank) for heading, _ in pairs) + "\n").encode())
    sources = [_source(cells, blank) for _, cells in pairs]
    count = len(sources[0].codes if isinstance(sources[0], _Texts) else sources[0])
    step = _CELLS_AT_ONCE // len(sources) + 1
    for start in range(0, count, step):
        _write_lines(file, sources, slice(start, start + step), blank)


def _source(cells: Cells, blank: str) -> Any:
    if isinstance(cells, Column):
        values, codes = [None, *cells.values], cells.codes
    elif not isinstance(cells, np.ndarray):
        return _spell_series(cells)
    elif cells.dtype.kind in "fiu":
        return cells
    else:
        values, codes = cells.tolist(), np.arange(len(cells), dtype=np.uint32)
    return _Texts(np.array([_spell(value, blank) for value in values], object), codes)


def _spell(value: object, blank: str) -> str:
    text = "" if value is None else defuse(str(value))
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text or blank


def _spell_series(series: "pl.Series") -> "pl.Series":
    """For a column with too many values to spell each in Python."""
    import polars as pl

    from beliefd_server.data.frames import as_text_or_numbers

    if (plain := as_text_or_numbers(series)).dtype.is_numeric():
        return plain
    texts = plain.cast(pl.String)
    if series.dtype.is_temporal() and series.dtype != pl.Duration:
        return texts
    if (is_suspect := texts.str.contains(MAY_BE_FORMULA)).any():
        suspects = texts.filter(is_suspect)
        suspects = suspects.filter(~suspects.str.contains(PLAIN_NUMBER)).unique()
        if len(suspects):
            texts = texts.replace(suspects, list(map(defuse, suspects)))
    if (needs_quotes := texts.str.contains(_NEEDS_QUOTES.pattern)).any():
        quoted = '"' + texts.str.replace_all('"', '""', literal=True) + '"'
        texts = quoted.zip_with(needs_quotes.fill_null(False), texts)
    return texts


def _write_lines(file: IO[bytes], sources: list[Any], rows: slice, blank: str) -> None:
    fields: list[Any] = []
    for are_texts, run in groupby(sources, lambda source: isinstance(source, _Texts)):
        if are_texts:
            fields += _combined(_part(each, rows) for each in run)
        else:
            fields += (each[rows] for each in run)
    if all(isinstance(field, _Texts) for field in fields):
        texts = [field.spellings.take(field.codes).tolist() for field in fields]
        file.write("\n".join([*map(",".join, zip(*texts, strict=True)), ""]).encode())
    else:
        _write_with_polars(file, fields, blank)


def _part(texts: _Texts, rows: slice) -> _Texts:
    """With no more spellings than rows: a column of IDs has one for every row of the table."""
    codes = texts.codes[rows]
    if len(texts.spellings) > len(codes):
        return _Texts(texts.spellings.take(codes), np.arange(len(codes)))
    return _Texts(texts.spellings, codes)


def _combined(columns: Iterator[_Texts]) -> Iterator[_Texts]:
    left = next(columns)
    for right in columns:
        combinations = len(left.spellings) * len(right.spellings)
        if combinations * _ROWS_PER_COMBINATION > len(left.codes):
            yield left
            left = right
        else:
            codes = left.codes.astype(np.min_scalar_type(combinations)) * len(right.spellings)
            spellings = np.add.outer(left.spellings + ",", right.spellings)
            left = _Texts(spellings.ravel(), codes + right.codes)
    yield left


def _write_with_polars(file: IO[bytes], fields: list[Any], blank: str) -> None:
    import polars as pl

    from beliefd_server.data.frames import as_series

    def series(field: Any) -> pl.Series:
        if isinstance(field, _Texts):
            return pl.Series(field.spellings.tolist(), dtype=pl.String).gather(field.codes)
        return as_series(field)

    file.flush()  # polars writes to the descriptor, past the buffer
    frame = pl.DataFrame({str(at): series(field) for at, field in enumerate(fields)})
    try:
        frame.write_csv(file, include_header=False, null_value=blank, quote_style="never")
    except OSError as error:
        # polars gives the number only as text, and without it `| head` would not end quietly.
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from None
        raise
