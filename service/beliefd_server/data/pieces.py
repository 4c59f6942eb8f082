"""A table of any size, from a file or a folder of them, as pieces that fit in memory."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd.results.base import side_by_side
from beliefd_server.data.cells import are_words
from beliefd_server.data.columns import Cells, Column
from beliefd_server.data.csv.layout import Layout
from beliefd_server.data.csv.reader import CsvFile
from beliefd_server.data.files import open_table
from beliefd_server.data.folders import Part, find_parts
from beliefd_server.data.frames import Coder
from beliefd_server.data.parquet import ParquetFile
from beliefd_server.data.selection import Selection
from beliefd_server.data.tidying import States, Tidier
from beliefd_server.network.quoting import listing

_Schema = dict[str, pl.DataType]


class Piece(NamedTuple):
    """Consecutive rows of one file."""

    cells: dict[str, Cells]
    """Every column as the file has it, to be copied beside the answers."""
    columns: list[Column]
    """The chosen ones, tidied."""
    rows: int
    path: Path | None
    """Which of a folder's files they are from."""


class TableFiles:
    """The files of a folder must have the same columns, though in any order and either format."""

    def __init__(
        self,
        source: Path | IO[bytes],
        states: States,
        *,
        keep_gaps: bool = False,
        encoding: str | None = None,
        left_out: Path | None = None,
    ) -> None:
        """Reads each file's header, so that a fault in the last one shows at once."""
        self._states, self._keep_gaps, self._encoding = states, keep_gaps, encoding
        self._is_folder = isinstance(source, Path) and source.is_dir()
        self._spool: IO[bytes] | None = None
        self.skipped: list[Path] = []
        """A folder's files that are named neither as CSV nor as Parquet."""
        if not isinstance(source, Path) or not (self._is_folder or source.is_file()):
            self._spool, self._parts = _spooled(source), [Part(Path(), {})]
        elif self._is_folder:
            self._parts, self.skipped = find_parts(source, left_out)
        else:
            self._parts = [Part(source, {})]
        self._schema: _Schema = {}
        self._layout: Layout | None = None
        self.names: list[str] = []
        """Of the columns that have one."""
        self.count = 0
        """How many rows there are, if the headers say; else 0."""
        self._read_headers()

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    def pieces(self, chosen: Sequence[str]) -> Iterator[Piece]:
        """There is always one. Only the chosen columns cost any work for each distinct value."""
        for part in self._parts:
            with self._open(part) as table:
                yield from map(self._cutter(part, table.layout, chosen), self._frames(part, table))

    def tidied(self, column: Column) -> Column:
        """One that was not chosen."""
        return Tidier(self._states, self._layout).tidied(column)

    def _frames(self, part: Part, table: CsvFile | ParquetFile) -> Iterator[dict[str, pl.Series]]:
        for rows, frame in table.frames(range(len(table.names))):
            own = side_by_side(zip(table.names, frame, strict=True))
            for key, value in part.keys.items():
                own.setdefault(key, pl.repeat(value, rows, dtype=pl.String, eager=True))
            yield own

    def _cutter(
        self, part: Part, layout: Layout | None, chosen: Sequence[str]
    ) -> Callable[[dict[str, pl.Series]], Piece]:
        # A number needs no tidying, unless it may name a state or have marks between thousands.
        numeric = [name for name, states in self._states.items() if are_words(states)]
        is_plain = layout is None or layout.decimal_mark == "."
        coder = Coder(chosen, Selection(measured=numeric if is_plain else ()))
        tidier = Tidier(self._states, layout)

        def cut(own: dict[str, pl.Series]) -> Piece:
            coded = coder.columns(pl.DataFrame({name: own[name] for name in chosen}))
            cells: dict[str, Cells] = {
                name: own[name] if own[name].dtype == kind else own[name].cast(kind)
                for name, kind in self._schema.items()
            }
            for column in coded:  # the quicker form to write
                if column.raw is None and own[column.name].dtype == pl.String:
                    cells[column.name] = column
            rows = len(next(iter(own.values()), ()))
            path = part.path if self._is_folder else None
            return Piece(cells, list(map(tidier.tidied, coded)), rows, path)

        return cut

    def _read_headers(self) -> None:
        counts = []
        for part in self._parts:
            with self._open(part) as table:
                schema = side_by_side(zip(table.names, table.types, strict=True))
                schema |= {key: pl.String() for key in part.keys if key not in schema}
                counts.append(table.count if isinstance(table, ParquetFile) else None)
                if self._schema:
                    self._schema = _common_schema(self._schema, schema, self._parts[0].path)
                else:
                    self._schema, self._layout = schema, table.layout
                    self.names = list(filter(None, dict.fromkeys([*table.names, *part.keys])))
        self.count = 0 if None in counts else sum(filter(None, counts))

    @contextmanager
    def _open(self, part: Part) -> Iterator[CsvFile | ParquetFile]:
        # The reader closes its file, and a spool must outlive that.
        file = open(self._spool.fileno(), "rb", closefd=False) if self._spool else None  # noqa: SIM115
        try:
            with (
                file or part.path.open("rb") as file,
                open_table(
                    file, self._states, keep_gaps=self._keep_gaps, encoding=self._encoding
                ) as table,
            ):
                yield table
        except InvalidQueryError as error:
            if self._is_folder:
                raise InvalidQueryError(f"{part.path}: {error}") from None
            raise


def _spooled(pipe: Path | IO[bytes]) -> IO[bytes]:
    """On disk, since both formats are read out of order."""
    with ExitStack() as opened:
        source = opened.enter_context(pipe.open("rb")) if isinstance(pipe, Path) else pipe
        spool = TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(source, spool)
    spool.flush()
    return spool


def _common_schema(schema: _Schema, other: _Schema, first: Path) -> _Schema:
    if differing := [name for name in schema | other if (name in schema) != (name in other)]:
        raise InvalidQueryError(
            f"only one of this file and {first} has the columns {listing(differing)}; "
            "the files of a folder must have the same columns"
        )
    return {name: _common_type(name, kind, other[name]) for name, kind in schema.items()}


def _common_type(name: str, one: pl.DataType, other: pl.DataType) -> pl.DataType:
    """pandas saves whole numbers as floats where a file has a blank, and only blanks as Null."""
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    if one.is_numeric() and other.is_numeric():
        empty = [pl.DataFrame(schema={"": kind}) for kind in (one, other)]
        return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    if one.is_nested() or other.is_nested():
        raise InvalidQueryError(f"the column {listing([name])} is {other}, but elsewhere {one}")
    return pl.String()
