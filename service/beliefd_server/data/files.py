"""Data files: CSV as people save it, gzipped or not, and Parquet."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO, TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.cells import Cell, loosely, value_of, with_decimal_points, with_numbers
from beliefd_server.data.columns import Column, concatenate
from beliefd_server.data.csv.reader import CsvFile
from beliefd_server.data.frames import check_size, coded_columns
from beliefd_server.data.text import GZIP_MAGIC, inflates_past
from beliefd_server.network.quoting import quote

States = Mapping[str, Collection[str]]

_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_CELLS_AT_ONCE = 2**23
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class DataFile:
    originals: list[Column]
    """Every column as the file spells it, to be copied beside the answers."""
    states: States
    may_have_decimal_commas: bool = False

    @property
    def count(self) -> int:
        """How many rows there are."""
        return len(self.originals[0].codes) if self.originals else 0

    @cached_property
    def columns(self) -> list[Column]:
        """The named columns, with padding removed and every kind of blank coded as 0."""
        states = {loosely(name): names for name, names in self.states.items()} | dict(self.states)
        return [
            self._tidied(column, states.get(column.name) or states.get(loosely(column.name), ()))
            for column in self.originals
            if column.name
        ]

    def _tidied(self, column: Column, states: Collection[str]) -> Column:
        known = frozenset(states) | frozenset(map(str, column.values) if column.declared else ())
        meanings: Sequence[Cell] = [
            value_of(value, known) if isinstance(value, str) else value for value in column.values
        ]
        if self.may_have_decimal_commas:
            meanings = with_decimal_points(column.name, meanings, known)
        return _recoded(column, with_numbers(meanings, known) if states else meanings)


def read_rows(
    source: str | PathLike[str] | bytes | IO[bytes],
    states: States | None = None,
    *,
    keep_gaps: bool = False,
) -> DataFile:
    """Read a path, bytes or a seekable file, which may get closed. The content tells the format.

    `states` are the variables that columns may stand for, where a model says so. They help to find
    the header, and say where `NA` or `?` is a state and not a blank. With `keep_gaps`, as for the
    steps of a sequence, every row of empty cells before the end counts as a row.
    """
    if isinstance(source, str | PathLike):
        with Path(source).open("rb") as file:
            seekable = file if file.seekable() else file.read()
            return read_rows(seekable, states, keep_gaps=keep_gaps)
    stream, states = BytesIO(source) if isinstance(source, bytes) else source, states or {}
    stream.seek(0)
    magic = stream.read(4)
    stream.seek(0)
    if magic in _WORKBOOK_MAGICS:
        raise InvalidQueryError("the file is a workbook or an archive; save the sheet as CSV")
    if magic == _PARQUET_MAGIC:
        return DataFile(_read_parquet(stream), states)
    return _read_csv(stream, magic.startswith(GZIP_MAGIC), states, keep_gaps)


def _read_parquet(file: IO[bytes]) -> list[Column]:
    try:
        table = pl.scan_parquet(file)
        names, count = table.collect_schema().names(), table.select(pl.len()).collect().item()
        check_size(count, len(names))
        step = _PARQUET_CELLS_AT_ONCE // max(len(names), 1)
        frames = (table.slice(start, step).collect() for start in range(0, max(count, 1), step))
        return _joined(coded_columns(frame, names) for frame in frames)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InvalidQueryError(f"the Parquet file cannot be read: {str(error)[:200]}") from None


def _read_csv(file: IO[bytes], is_gzipped: bool, states: States, keep_gaps: bool) -> DataFile:
    try:
        if is_gzipped:
            inflating = gzip.GzipFile(fileobj=file, mode="rb")
            file = cast(IO[bytes], inflating)
            if inflates_past(inflating, limit := limits.MAX_DECOMPRESSED_BYTES):
                raise InvalidQueryError(
                    f"the file inflates to more than {limit:,} bytes, the limit"
                )
        with TextIOWrapper(file, encoding="utf-8-sig") as text:
            csv_file = CsvFile(text, states)
            _refuse_repeated_names(csv_file.names, csv_file.layout.header.line)
            columns = _joined(csv_file.pieces())
    except UnicodeDecodeError:
        raise InvalidQueryError('the file is not UTF-8 text; save it as "CSV UTF-8"') from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidQueryError(f"the gzip file is damaged: {error}") from None
    columns = _without_empty_rows(columns, keep_gaps)
    columns = [column for column in columns if column.name or _filled(column).any()]
    if not csv_file.layout.recognised and not all(column.name for column in columns[1:]):
        raise InvalidQueryError("a column has values, but no name in the header")
    if columns:
        _refuse_totals(columns[0], states.get(columns[0].name, ()))
    return DataFile(columns, states, may_have_decimal_commas=csv_file.layout.separator != ",")


def _joined(pieces: Iterable[list[Column]]) -> list[Column]:
    kept, count = [], 0
    for piece in pieces:
        kept.append(piece)
        count += len(piece[0].codes) if piece else 0
        check_size(count, len(piece))
    return [concatenate(parts) for parts in zip(*kept, strict=True)]


def _refuse_repeated_names(names: Sequence[str], line: int) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InvalidQueryError(f"line {line}: the header names {quote(name)} {count} times")


def _refuse_totals(first: Column, states: Collection[str]) -> None:
    if len(first.codes) > 1 and (code := first.codes[-1]) and code not in first.codes[:-1]:
        label = str(first.values[code - 1])
        if _TOTAL.fullmatch(label) and loosely(label) not in map(loosely, states):
            raise InvalidQueryError(
                f"the last row starts with {quote(label)}, so it seems to hold totals; delete it"
            )


def _filled(column: Column) -> NDArray[np.bool_]:
    is_filled = map(bool, map(str.strip, map(str, column.values)))
    return np.array([False, *is_filled]).take(column.codes)


def _without_empty_rows(columns: list[Column], keep_gaps: bool) -> list[Column]:
    """Bare separators are a spreadsheet's empty row, or a case in which nothing was observed.

    They are taken for a case if they come before the end, and every column has other blanks too.
    """
    kept = np.zeros(len(columns[0].codes), bool)
    most_filled = 0
    for column in columns:
        filled = _filled(column)
        kept |= filled
        if (most_filled := max(most_filled, int(filled.sum()))) == len(kept):
            return columns
    if keep_gaps or most_filled < kept.sum():
        kept = np.logical_or.accumulate(kept[::-1])[::-1]
    if len(columns) == 1 and "" in columns[0].values:  # a lone blank, quoted to tell it from none
        kept |= columns[0].codes == columns[0].values.index("") + 1
    return [replace(column, codes=column.codes[kept]) for column in columns]


def _recoded(column: Column, meanings: Sequence[Cell]) -> Column:
    if tuple(meanings) == column.values:
        return column
    values = tuple(dict.fromkeys(meaning for meaning in meanings if meaning is not None))
    code_of = {value: code for code, value in enumerate(values, 1)}
    recoded = [0 if meaning is None else code_of[meaning] for meaning in meanings]
    codes = np.array([0, *recoded], column.codes.dtype).take(column.codes)
    return replace(column, values=values, codes=codes)
