"""A batch's answers as a table, for callers who would not unpack bytes: CSV, or JSON rows."""

import io
from typing import Any

import numpy as np

from beliefd import MpeBatch, PosteriorBatch, StateColumn
from beliefd.results.base import side_by_side
from beliefd.results.batch import Batch
from beliefd.v1.batch_pb2 import BatchProgress, MpeBatchResponse
from beliefd_server.data.columns import Cells, Column
from beliefd_server.data.csv.writer import write_csv
from beliefd_server.pipeline import ActiveCall
from beliefd_server.runtime.http.connect import JSON
from beliefd_server.runtime.http.exchange import Exchange, Reply, media_type
from beliefd_server.runtime.http.json_mapping import dump, to_json

_CSV = b"text/csv; charset=utf-8"
_REMARKS = ("blanked", "error")
_IGNORED_IN_HEADER = 20


class TableWriter:
    """CSV answers CSV, and JSON the rest, unless the Accept header names just the other."""

    def __init__(self, call: ActiveCall, exchange: Exchange, request_type: str) -> None:
        self._call, self._exchange = call, exchange
        accepted = map(media_type, exchange.headers.get("accept", "").split(","))
        named = {"text/csv", "application/json"}.intersection(accepted)
        self._is_csv = (named.pop() if len(named) == 1 else request_type) == "text/csv"
        self._type = _CSV if self._is_csv else JSON
        self._first: BatchProgress | None = None
        self._ignored: list[str] = []
        self._rows = 0

    def add(self, response: Any) -> None:
        progress, is_first = response.progress, self._first is None
        first = self._first = self._first or progress
        self._ignored += progress.ignored
        columns = _columns(first, response, self._rows)
        if self._is_csv:
            write_csv(file := io.BytesIO(), columns, header=is_first)
            data = file.getvalue()
        else:
            data = b"," * bool(self._rows and progress.rows) + _json_rows(columns)
            data = b'{"model":%b,"rows":[%b' % (to_json(first.model), data) if is_first else data
        if is_first:
            self._exchange.extra_headers += [
                (b"beliefd-model", f"{first.model.id}@{first.model.version}".encode()),
                (b"beliefd-digest", first.model.digest.encode()),
                (
                    b"beliefd-ignored",
                    dump([name[:64] for name in self._ignored[:_IGNORED_IN_HEADER]]),
                ),
            ]
        self._rows += progress.rows
        self._exchange.write(self._call, self._type, data)

    def end(self) -> Reply:
        ending = b"" if self._is_csv else b'],"ignored":%b}' % dump(self._ignored)
        return Reply(200, self._type, ending)


def _columns(first: BatchProgress, response: Any, start: int) -> dict[str, Cells]:
    """The client's own columns. Remarks are always among them, as the header is sent first."""
    rows = response.progress.rows
    part: Batch
    if isinstance(response, MpeBatchResponse):
        part = MpeBatch(first, rows)
    else:
        part = PosteriorBatch([], first, rows, conflict=bool(response.conflict))
    part._first_row = start
    part._add(response)
    columns = part._columns()
    answers = dict(list(columns.items())[: len(columns) - len(remarks := dict(part._remarks()))])
    nothing = StateColumn((), np.zeros(rows, np.uint8))
    joined = side_by_side(
        answers.items(), [(name, remarks.get(name, nothing)) for name in _REMARKS]
    )
    return {
        name: Column(name, cells.states, cells.codes) if isinstance(cells, StateColumn) else cells
        for name, cells in joined.items()
    }


def _json_rows(columns: dict[str, Cells]) -> bytes:
    """Without the array's brackets. A failed row's numbers are null."""
    import polars as pl

    def series(cells: Cells) -> pl.Series:
        if isinstance(cells, Column):
            return pl.Series([None, *cells.values], dtype=pl.String).gather(cells.codes)
        return pl.Series(cells)

    frame = pl.DataFrame({name: series(cells) for name, cells in columns.items()})
    return frame.write_json().encode()[1:-1]
