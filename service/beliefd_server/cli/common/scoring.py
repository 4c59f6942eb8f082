"""Joining a table's own columns with the answers for its rows, a piece at a time."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from beliefd.calls.streaming import blanks_unknown
from beliefd.encoding.rows.coding import Encoded, encode_numbers
from beliefd.encoding.rows.tables import Table
from beliefd.results.base import side_by_side
from beliefd.results.batch import Batch
from beliefd_server.cli.common.output import complain
from beliefd_server.cli.common.tables import Write, as_cells, read_ahead
from beliefd_server.data.columns import Cells, Column
from beliefd_server.data.pieces import Piece, TableFiles

_NAMES_SHOWN = 20
_FAILURES_SHOWN = 5
_ANSWERS_AT_ONCE = 2**22


class Scoring:
    """Each piece is a call of its own, so no limit or deadline of a call bounds the table."""

    def __init__(self, ask: Callable[..., Batch], files: TableFiles, unknown: str) -> None:
        self._ask = partial(ask, unknown=unknown)
        self._files, self._unknown = files, unknown
        # Asking about no rows finds the columns that the server has no use for. They stay here.
        empty = self._ask({name: [] for name in files.names})
        self.ignored = empty.ignored
        self._rows_at_once = _ANSWERS_AT_ONCE // len(empty._columns()) + 1
        self.rows = self.failed = self.blanked = 0
        self.first_failures: dict[str, str] = {}
        """A few distinct messages, each with the first row that it is about."""
        self.followed_policy: list[str] = []
        self._rows_of: Counter[Path | None] = Counter()

    def run(self, write: Write, progress: Callable[[int, int], object]) -> None:
        unused = set(self.ignored)
        pieces = self._files.pieces([name for name in self._files.names if name not in unused])
        with closing(read_ahead(pieces)) as coming:
            for piece in coming:
                for start in range(0, piece.rows or 1, self._rows_at_once):
                    write(self._score(piece, slice(start, start + self._rows_at_once)))
                    progress(self.rows, self._files.count)

    def _score(self, piece: Piece, rows: slice) -> dict[str, Cells]:
        columns = [column.take(rows) for column in piece.columns]
        answer = self._ask(table_to_send(columns, len(range(piece.rows)[rows])))
        self._count(answer, piece.path)
        given = ((name, rows_of(cells, rows)) for name, cells in piece.cells.items())
        return side_by_side(given, answer_columns(answer, self._unknown, can_fail=True).items())

    def _count(self, answer: Batch, path: Path | None) -> None:
        for row, error in answer.errors.items():
            if len(self.first_failures) == _FAILURES_SHOWN:
                break
            place = f"row {self._rows_of[path] + row + 1:,}"
            self.first_failures.setdefault(str(error), f"{path}: {place}" if path else place)
        self._rows_of[path] += len(answer)
        self.rows += len(answer)
        self.failed += len(answer.errors)
        self.blanked += len(answer.blanked)
        self.followed_policy = list(dict.fromkeys(self.followed_policy + answer.followed_policy))


def answer_columns(answer: Batch, unknown: str, *, can_fail: bool) -> dict[str, Any]:
    remarks = ["blanked"] * blanks_unknown(unknown) + ["error"] * can_fail
    return as_cells(answer._fixed_columns(remarks))


def note_blanked(rows: int) -> None:
    if rows:
        complain(f"note: unknown values count as blanks in {rows:,} rows; see the blanked column")


def note_ignored(columns: list[str]) -> None:
    if columns:
        more = f" and {len(columns) - _NAMES_SHOWN:,} more" if len(columns) > _NAMES_SHOWN else ""
        complain(f"note: not used as evidence: {', '.join(columns[:_NAMES_SHOWN])}{more}")


def table_to_send(columns: Iterable[Column], rows: int) -> Table:
    return Table({column.name: partial(_encode, column) for column in columns}, rows)


def rows_of(cells: Cells, rows: slice) -> Cells:
    return _part_of(cells, rows) if isinstance(cells, Column) else cells[rows]


def _encode(column: Column, rows: slice) -> Encoded:
    if column.raw is not None:
        filled = np.flatnonzero(column.codes[rows])
        return encode_numbers(column.raw[rows], filled)._replace(has_nan=False)
    part = _part_of(column, rows)
    return Encoded(part.values, part.codes, declared=True)


def _part_of(column: Column, rows: slice) -> Column:
    """With only the values of these rows, where the whole has far more."""
    part = column.take(rows)
    return part if len(column.values) <= max(len(part.codes) // 16, 256) else part.compacted()
