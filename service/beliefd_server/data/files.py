"""Data files: CSV as people save it, gzipped or not, and Parquet."""

import gzip
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.cells import (
    loosely,
    refuse_points_between_thousands,
    value_of,
    with_decimal_points,
    with_numbers,
)
from beliefd_server.data.columns import Cell, Column, concatenate
from beliefd_server.data.csv.layout import Layout
from beliefd_server.data.csv.reader import CsvFile
from beliefd_server.data.frames import check_size, coded_columns
from beliefd_server.data.selection import EVERY_COLUMN, Selection
from beliefd_server.data.text import GZIP_MAGIC, inflates_past, open_text
from beliefd_server.network.quoting import quote

States = Mapping[str, Collection[str]]

_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_CELLS_AT_ONCE, _PARQUET_ROWS_AT_ONCE = 2**23, 2**20


@dataclass(frozen=True)
class DataFile:
    originals: list[Column]
    """Every column as the file spells it, to be copied beside the answers.

    One that was not selected is blank throughout.
    """
    states: States
    layout: Layout | None = None
    """Of a CSV file."""
    needs_all: bool = False

    @property
    def count(self) -> int:
        """How many rows there are."""
        return len(self.originals[0].codes) if self.originals else 0

    @cached_property
    def columns(self) -> list[Column]:
        """The named columns, with padding removed and every kind of blank coded as 0."""
        states = {loosely(name): names for name, names in self.states.items()} | dict(self.states)
        return [
            self._tidied(column, states) if column.values else column
            for column in self.originals
            if column.name
        ]

    def _tidied(self, column: Column, all_states: States) -> Column:
        states = all_states.get(column.name) or all_states.get(loosely(column.name), ())
        known = frozenset(states) | frozenset(map(str, column.values) if column.declared else ())
        meanings: Sequence[Cell] = [
            value_of(value, known) if isinstance(value, str) else value for value in column.values
        ]
        if (layout := self.layout) and layout.separator != ",":
            written, meanings = meanings, with_decimal_points(column.name, meanings, known)
            mark = layout.decimal_mark
            if (states or self.needs_all) and (
                mark == "," or (not mark and layout.separator == ";")
            ):
                refuse_points_between_thousands(
                    column.name, written, known, has_decimal_commas=mark == ","
                )
        return column.recoded(with_numbers(meanings, known) if states else meanings)


def read_rows(
    source: str | PathLike[str] | bytes | IO[bytes],
    states: States | None = None,
    *,
    keep_gaps: bool = False,
    encoding: str | None = None,
    selection: Selection = EVERY_COLUMN,
) -> DataFile:
    """Read a path, bytes or a seekable file, which may get closed. The content tells the format.

    `states` are the variables that columns may stand for, where a model says so. They help to find
    the header, and say where `NA` or `?` is a state and not a blank. With `keep_gaps`, as for the
    steps of a sequence, every row of empty cells before the end counts as a row.
    """
    if isinstance(source, str | PathLike):
        with Path(source).open("rb") as file:
            seekable = file if file.seekable() else file.read()
            return read_rows(
                seekable, states, keep_gaps=keep_gaps, encoding=encoding, selection=selection
            )
    stream, states = BytesIO(source) if isinstance(source, bytes) else source, states or {}
    stream.seek(0)
    magic = stream.read(4)
    stream.seek(0)
    if magic in _WORKBOOK_MAGICS:
        raise InvalidQueryError("the file is a workbook or an archive; save the sheet as CSV")
    if magic == _PARQUET_MAGIC:
        return DataFile(_read_parquet(stream, selection), states)
    try:
        with open_text(_inflated(stream) if magic[:2] == GZIP_MAGIC else stream, encoding) as text:
            return _read_csv(CsvFile(text, states), states, keep_gaps, selection)
    except UnicodeError:
        raise InvalidQueryError(
            f'the file is not {encoding or "UTF-8"} text; save it as "CSV UTF-8", or name its '
            'encoding, as in encoding="cp1252" (--encoding)'
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidQueryError(f"the gzip file is damaged: {error}") from None
    except pl.exceptions.PolarsError as error:
        raise InvalidQueryError(f"the CSV file cannot be read: {str(error)[:200]}") from None


def _read_parquet(file: IO[bytes], selection: Selection) -> list[Column]:
    try:
        table = pl.scan_parquet(file)
        names, count = table.collect_schema().names(), table.select(pl.len()).collect().item()
        used = selection.positions(names)
        check_size(count, len(names), len(used))
        table = table.select([pl.nth(at) for at in used])
        step = min(_PARQUET_ROWS_AT_ONCE, _PARQUET_CELLS_AT_ONCE // max(len(used), 1))
        frames = (table.slice(start, step).collect() for start in range(0, max(count, 1), step))
        columns = _joined(coded_columns(frame, frame.columns, selection) for frame in frames)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InvalidQueryError(f"the Parquet file cannot be read: {str(error)[:200]}") from None
    return _among_blank_columns(dict(zip(used, columns, strict=True)), names, count)


def _inflated(file: IO[bytes]) -> IO[bytes]:
    inflating = gzip.GzipFile(fileobj=file, mode="rb")
    if inflates_past(inflating, limit := limits.MAX_DECOMPRESSED_BYTES):
        raise InvalidQueryError(f"the file inflates to more than {limit:,} bytes, the limit")
    return cast(IO[bytes], inflating)


def _read_csv(file: CsvFile, states: States, keep_gaps: bool, selection: Selection) -> DataFile:
    names, used = file.names, selection.positions(file.names)
    check_size(0, len(names), len(used))
    _refuse_repeated_names(names, file.layout.header.line)
    may_have_decimal_commas = file.layout.separator != ","  # which only a whole column can tell
    columns = _joined(file.pieces(used, EVERY_COLUMN if may_have_decimal_commas else selection))
    file.refuse_totals(states.get(names[0], ()))
    if not (kept := file.rows_to_keep(keep_gaps)).all():
        columns = [column.take(kept) for column in columns]
    check_size(count := int(kept.sum()), len(names), len(used))
    columns = _among_blank_columns(dict(zip(used, columns, strict=True)), names, count)
    empty = file.empty_among({at for at, name in enumerate(names) if not name})
    columns = [column for at, column in enumerate(columns) if at not in empty]
    if not file.layout.recognised and not all(column.name for column in columns[1:]):
        raise InvalidQueryError("a column has values, but no name in the header")
    return DataFile(columns, states, file.layout, selection.are_needed)


def _joined(pieces: Iterable[list[Column]]) -> list[Column]:
    kept, count = [], 0
    for piece in pieces:
        kept.append(piece)
        count += len(piece[0].codes) if piece else 0
        check_size(count, len(piece), len(piece))
    return [concatenate(parts) for parts in zip(*kept, strict=True)]


def _among_blank_columns(
    read: Mapping[int, Column], names: Sequence[str], rows: int
) -> list[Column]:
    """The columns that were not read keep their names, and share one array of blanks."""
    blanks = np.zeros(rows, np.uint8)
    return [read.get(at) or Column(name, (), blanks) for at, name in enumerate(names)]


def _refuse_repeated_names(names: Sequence[str], line: int) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InvalidQueryError(f"line {line}: the header names {quote(name)} {count} times")
