"""Joining a data file's own columns with the answers for its rows, a part at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from beliefd import Model, PosteriorBatch, StateColumn
from beliefd.calls.operation import Blocking
from beliefd.calls.streaming import blanks_unknown
from beliefd.results.base import side_by_side
from beliefd.results.batch import Batch
from beliefd_server.cli.common.output import complain
from beliefd_server.cli.common.tables import Write
from beliefd_server.data.columns import Column
from beliefd_server.data.files import DataFile

_NAMES_SHOWN = 20
_FAILURES_SHOWN = 5
_MOST_VALUES_REPEATED = 1_000  # in every message; beyond it, each lists just the values it holds


class Scoring:
    def __init__(
        self,
        model: Model[Blocking],
        data: DataFile,
        targets: list[str],
        **options: Any,
    ) -> None:
        self._model, self._data, self._targets = model, data, targets
        self._options = options
        # Asking about no rows finds the columns that the server has no use for. They stay here.
        no_rows: dict[str, list[str]] = {column.name: [] for column in data.columns}
        self.ignored = model.posterior_batch(targets, no_rows, **self._options).ignored
        self.failed = self.blanked = 0
        self.first_failures: dict[str, int] = {}
        """A few distinct messages, each with the first row that it is about."""

    def run(self, write: Write, progress: Callable[[int, int], object]) -> None:
        def receive(part: PosteriorBatch) -> None:
            self._count_failures(part)
            write(self._join(part))

        unused = set(self.ignored)
        rows = {
            each.name: cells_to_send(each) for each in self._data.columns if each.name not in unused
        }
        self._model.stream_posteriors(
            self._targets, rows, receive, progress=progress, **self._options
        )

    def _count_failures(self, part: PosteriorBatch) -> None:
        self.failed += len(part.errors)
        self.blanked += len(part.blanked)
        for row, error in part.errors.items():
            if len(self.first_failures) == _FAILURES_SHOWN:
                break
            self.first_failures.setdefault(str(error), part.start + row)

    def _join(self, part: PosteriorBatch) -> dict[str, Any]:
        rows = slice(part.start, part.start + len(part))
        answers = answer_columns(part, self._options["unknown"], can_fail=True)
        return side_by_side(
            ((column.name, part_of(column, rows)) for column in self._data.originals),
            answers.items(),
        )


def answer_columns(answer: Batch, unknown: str, *, can_fail: bool) -> dict[str, Any]:
    """With every remark that a row may get, since the header is written before any row has one."""
    remarks = [*["blanked"] * blanks_unknown(unknown), *["error"] * can_fail]
    found = dict(answer._remarks())
    none = StateColumn((), np.zeros(len(answer), np.uint8))
    columns = side_by_side(answer._answers(), ((name, found.get(name, none)) for name in remarks))
    return {
        name: Column(name, cells.states, cells.codes) if isinstance(cells, StateColumn) else cells
        for name, cells in columns.items()
    }


def note_blanked(rows: int) -> None:
    if rows:
        complain(f"note: unknown values count as blanks in {rows:,} rows; see the blanked column")


def note_ignored(columns: list[str]) -> None:
    if columns:
        more = f" and {len(columns) - _NAMES_SHOWN:,} more" if len(columns) > _NAMES_SHOWN else ""
        complain(f"note: not used as evidence: {', '.join(columns[:_NAMES_SHOWN])}{more}")


def cells_to_send(column: Column) -> object:
    values: Any = column.values
    if len(values) <= _MOST_VALUES_REPEATED:
        return StateColumn(values, column.codes)
    return np.array([None, *values], object).take(column.codes)


def part_of(column: Column, rows: slice) -> Column:
    """With only the values of these rows: a column of IDs has far more than a part has rows."""
    codes = column.codes[rows]
    if len(column.values) <= len(codes):
        return replace(column, codes=codes)
    used, positions = np.unique(np.append(codes, 0), return_inverse=True)
    values = tuple([column.values[code - 1] for code in used[1:].tolist()])
    return replace(column, values=values, codes=positions[:-1].astype(np.uint32))
