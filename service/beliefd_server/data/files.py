"""Data files: CSV as people save it, gzipped or not, and Parquet."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from beliefd_server.data.clocks import CHECKED_ROWS
from beliefd_server.data.columns import Column, concatenate
from beliefd_server.data.csv.reader import CsvFile
from beliefd_server.data.frames import Coder, check_size
from beliefd_server.data.parquet import PARQUET_MAGIC, ParquetFile
from beliefd_server.data.selection import EVERY_COLUMN, Selection
from beliefd_server.data.text import GZIP_MAGIC, inflates_past, open_text
from beliefd_server.data.tidying import States, Tidier

_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class DataFile:
    originals: list[Column]
    """Every column as the file spells it. One that was not selected is blank throughout."""
    tidier: Tidier

    @property
    def count(self) -> int:
        """How many rows there are."""
        return len(self.originals[0].codes) if self.originals else 0

    @cached_property
    def columns(self) -> list[Column]:
        """The named columns, with padding removed and every kind of blank coded as 0."""
        return [self.tidier.tidied(column) for column in self.originals if column.name]


def read_rows(
    source: str | PathLike[str] | bytes | IO[bytes],
    states: States | None = None,
    *,
    keep_gaps: bool = False,
    encoding: str | None = None,
    selection: Selection = EVERY_COLUMN,
) -> DataFile:
    """All of a path, bytes or a seekable file, within the limits. See `open_table`."""
    if isinstance(source, str | PathLike):
        with Path(source).open("rb") as file:
            seekable = file if file.seekable() else file.read()
            return read_rows(
                seekable, states, keep_gaps=keep_gaps, encoding=encoding, selection=selection
            )
    stream, states = BytesIO(source) if isinstance(source, bytes) else source, states or {}
    limit = limits.MAX_DECOMPRESSED_BYTES
    with open_table(stream, states, keep_gaps=keep_gaps, encoding=encoding, limit=limit) as table:
        tidier = Tidier(states, table.layout, needs_all=selection.are_needed)
        if table.layout and table.layout.separator != ",":
            selection = selection._replace(measured=())  # only a whole column shows its marks
        return DataFile(_read_columns(table, selection), tidier)


@contextmanager
def open_table(
    file: IO[bytes],
    states: States,
    *,
    keep_gaps: bool = False,
    encoding: str | None = None,
    limit: int | None = None,
) -> Iterator[CsvFile | ParquetFile]:
    """Of a seekable file, which may get closed. The content tells the format.

    `states` are the variables that columns may stand for, where a model says so. They help to find
    the header, and say where `NA` or `?` is a state and not a blank. With `keep_gaps`, as for the
    steps of a sequence, every row of empty cells before the end counts as a row. `limit` is on the
    bytes that it inflates to.
    """
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic in _WORKBOOK_MAGICS:
        raise InvalidQueryError("the file is a workbook or an archive; save the sheet as CSV")
    if magic == PARQUET_MAGIC:
        try:
            yield ParquetFile(file)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as e:
            if isinstance(e, InvalidQueryError):
                raise
            raise InvalidQueryError(f"the Parquet file cannot be read: {str(e)[:200]}") from None
        return
    try:
        plain = _inflated(file, limit) if magic[:2] == GZIP_MAGIC else file
        with open_text(plain, encoding) as text:
            yield CsvFile(text, states, keep_gaps=keep_gaps)
    except UnicodeError:
        raise InvalidQueryError(
            f'the file is not {encoding or "UTF-8"} text; save it as "CSV UTF-8", or name its '
            'encoding, as in encoding="cp1252" or "utf-16-le" (--encoding)'
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidQueryError(f"the gzip file is damaged: {error}") from None
    except pl.exceptions.PolarsError as error:
        raise InvalidQueryError(f"the CSV file cannot be read: {str(error)[:200]}") from None


def _inflated(file: IO[bytes], limit: int | None) -> IO[bytes]:
    inflating = gzip.GzipFile(fileobj=file, mode="rb")
    if limit is not None and inflates_past(inflating, limit):
        raise InvalidQueryError(f"the file inflates to more than {limit:,} bytes, the limit")
    return cast(IO[bytes], inflating)


def _read_columns(table: CsvFile | ParquetFile, selection: Selection) -> list[Column]:
    names, used = table.names, selection.positions(table.names)
    check_size(table.count if isinstance(table, ParquetFile) else 0, len(names), len(used))
    coder, pieces, count = Coder([names[at] for at in used], selection), [], 0
    clocks = selection.clocks(names).intersection(used)
    for rows, frame in table.frames(used):
        is_checked = pl.int_range(pl.len()) < CHECKED_ROWS - count
        firsts = [pl.when(is_checked).then(pl.nth(used.index(at))) for at in clocks]
        frame = frame.with_columns(firsts) if firsts else frame  # coding distinct times is slow
        check_size(count := count + rows, len(names), len(used))
        pieces.append(coder.columns(frame))
    columns = (concatenate(parts) for parts in zip(*pieces, strict=True))
    return _among_blank_columns(dict(zip(used, columns, strict=True)), names, count)


def _among_blank_columns(read: dict[int, Column], names: Sequence[str], rows: int) -> list[Column]:
    """The columns that were not read keep their names, and share one array of blanks."""
    blanks = np.zeros(rows, np.uint8)
    return [read.get(at) or Column(name, (), blanks) for at, name in enumerate(names)]
