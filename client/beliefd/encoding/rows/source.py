"""A table of cases, in any form that callers have, as a stream of messages."""

import os
from collections.abc import Collection, Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from beliefd.encoding.learning import WEIGHTS_COLUMN, Weights
from beliefd.encoding.pieces import file_pieces, with_more_flag
from beliefd.encoding.rows.tables import Table, read_table, with_column, with_index_levels
from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd.v1 import rows_pb2

Rows = Any
"""A data frame, a dict of columns, a list of dicts, or the path of a CSV or Parquet file."""

_PIECE_ROWS = 2**16
_LARGEST_PIECE = 3 * 2**20  # bytes; leaves room under gRPC's 4 MiB for the rest of a request


class RowSource:
    """Encodes a piece at a time, and can start over for a retry."""

    def __init__(
        self,
        rows: Rows,
        encoding: str | None = None,
        *,
        weights: Weights | float | None = None,
        keys: Collection[str] | None = None,
    ) -> None:
        """`keys` are for steps: the names that the caller gave, which may be those of the index."""
        if isinstance(rows, str) and "\n" in rows:
            raise InvalidQueryError(
                "this text looks like a table's content, and a string is a file's path; write it "
                "to a file, or read it into a data frame"
            )
        self._path = Path(rows) if isinstance(rows, str | os.PathLike) else None
        self._encoding = encoding
        table = Table({}, 0) if self._path else read_table(rows)
        if keys is not None:
            table = with_index_levels(table, keys)
        if weights is not None and not isinstance(weights, str):
            if self._path:
                raise InvalidQueryError("with a file, weights is the name of one of its columns")
            by_row = (
                [weights] * table.rows
                if isinstance(weights, Real) and keys is not None
                else weights
            )
            table = with_column(table, WEIGHTS_COLUMN, by_row)
        self.index = table.index
        """A pandas frame's own, or None."""
        self._columns, self._cells_at_once = table.columns, table.cells_at_once
        self.count = table.rows
        """How many rows there are; 0 for a file, which only the server reads."""

    def requests(self, first: Any) -> Iterator[Any]:
        """Requests with a piece each. The first is also a copy of `first`."""
        for number, piece in enumerate(self.pieces()):
            request = type(first)()
            if number == 0:
                request.CopyFrom(first)
            request.rows.CopyFrom(piece)
            yield request

    def pieces(self) -> Iterator[rows_pb2.Rows]:
        """At least one, even of no rows."""
        if self._path:
            pieces = file_pieces(self._path, self._encoding)
            return with_more_flag(rows_pb2.Rows(file=piece) for piece in pieces)
        return self._column_pieces()

    def leave_out(self, names: Iterable[str]) -> None:
        """Omits from later pieces the columns that the server ignores. Safe on any thread."""
        if unused := set(names):
            self._columns = {name: c for name, c in self._columns.items() if name not in unused}

    def _column_pieces(self) -> Iterator[rows_pb2.Rows]:
        start, step = 0, min(_PIECE_ROWS, self._cells_at_once // (len(self._columns) + 1) + 1)
        while True:
            stop = min(start + step, self.count)
            piece = self._encode(start, stop)
            if piece.ByteSize() <= _LARGEST_PIECE:
                yield piece
                if not piece.more:
                    return
                start = stop
            elif stop - start > 1:
                step = (stop - start) * _LARGEST_PIECE // piece.ByteSize() * 3 // 4 or 1
            else:
                widest = max(piece.columns.columns, key=lambda column: column.ByteSize())
                raise QueryTooLargeError(
                    f"row {start} takes more than 3 MiB, most of all in column {widest.name!r}"
                )

    def _encode(self, start: int, stop: int) -> rows_pb2.Rows:
        piece = rows_pb2.Rows(more=stop < self.count)
        piece.columns.count = stop - start
        for name, code in self._columns.items():
            code(slice(start, stop)).fill(piece.columns.columns.add(name=name))
        return piece
