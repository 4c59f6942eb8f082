"""Joining a file of steps with the beliefs about them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from beliefd import Beliefs, BestPath, Model
from beliefd.calls.operation import Blocking
from beliefd.encoding.rows.tables import Table
from beliefd.results.base import side_by_side
from beliefd_server.cli.common.scoring import answer_columns, rows_of, table_to_send
from beliefd_server.cli.common.tables import Write, read_ahead
from beliefd_server.data.clocks import CHECKED_ROWS
from beliefd_server.data.columns import Cells, Column, concatenate
from beliefd_server.data.frames import Coder, as_series, as_text_or_numbers
from beliefd_server.data.groups import group_rows
from beliefd_server.data.headings import Heading
from beliefd_server.data.matching import Names
from beliefd_server.data.pieces import TableFiles
from beliefd_server.data.selection import Selection
from beliefd_server.data.tidying import States

_CELLS_AT_ONCE = 2**21


class Steps(NamedTuple):
    cells: dict[str, Cells]
    """Every column as the file has it."""
    columns: list[Column]
    """What the server needs of each."""
    rows: int


NO_STEPS = Steps({}, [], 0)


def read_steps(
    files: TableFiles, states: States, by: str | None, ignore: Collection[str] | None
) -> Steps:
    names = files.names
    chosen = [names[at] for at in Selection([*states, *filter(None, [by])]).positions(names)]
    pieces = list(read_ahead(files.pieces(chosen)))
    cells = {name: _joined([piece.cells[name] for piece in pieces]) for name in pieces[0].cells}
    parts = zip(*(piece.columns for piece in pieces), strict=True)
    columns = dict(zip(chosen, map(concatenate, parts), strict=True))
    rows = sum(piece.rows for piece in pieces)
    for name in set(names) - set(chosen):
        if (by is None or Heading(name).may_hold_times) and name not in (ignore or ()):
            columns[name] = files.tidied(_for_checks(name, as_series(cells[name])))
        else:
            columns[name] = Column(name, (), np.zeros(rows, np.uint8))
    return Steps(cells, [columns[name] for name in names], rows)


def _joined(parts: Sequence[Cells]) -> Cells:
    if len(coded := [part for part in parts if isinstance(part, Column)]) == len(parts):
        return concatenate(coded)
    return pl.concat(map(as_series, parts))


def _for_checks(name: str, series: pl.Series) -> Column:
    """The server checks the first rows' values only, so one value can stand for all the others."""
    if not (series.dtype.is_numeric() or series.dtype.is_temporal()):
        series = as_text_or_numbers(series)
    is_kept = series.is_in(series.head(CHECKED_ROWS).implode()).fill_null(True)
    kept = series.filter(is_kept).append(series.filter(~is_kept).head(1))
    (column,) = Coder([name]).columns(kept.to_frame())
    codes = np.full(len(series), column.codes[-1] if len(kept) else 0, column.codes.dtype)
    codes[is_kept.to_numpy()] = column.codes[: int(is_kept.sum())]
    return replace(column, codes=codes)


class Tracking:
    """Call `filter` or `look_back`, and then `write`."""

    def __init__(
        self,
        model: Model[Blocking],
        data: Steps,
        targets: list[str],
        by: str | None,
        ignore: list[str] | None,
        options: dict[str, Any],
    ) -> None:
        self._model, self._data, self._targets = model, data, targets
        self._options: dict[str, Any] = options | {"by": by, "ignore": ignore}
        self._key = None if by is None else Names.of(self._data.columns).spelling(by)
        self._predicted = np.empty(0, np.intp)
        """For each predicted step, a row of its sequence."""
        self._answers: list[Beliefs | BestPath] = []
        self.totals: dict[str, float] = {}

    @property
    def steps(self) -> int:
        return sum(map(len, self._answers))

    @property
    def ignored(self) -> list[str]:
        return self._answers[0].ignored

    @property
    def blanked(self) -> int:
        return len(self._answers[0].blanked)

    def filter(self, resume: str | None, predicted: int) -> str:
        """Returns the token from before the prediction."""
        ask, options, count = self._model.filter, self._options, self._data.rows
        seen = ask(self._targets, self._steps(slice(count)), resume=resume, **options)
        self._answers, self.totals = [seen], {"log_evidence": seen.log_evidence}
        if predicted:
            self._predict(predicted)
            ahead = self._steps(slice(count, None))
            self._answers.append(ask(self._targets, ahead, resume=seen.resume, **options))
        return seen.resume

    def look_back(self, for_path: bool, predicted: int) -> None:
        self._predict(predicted)
        steps = self._steps(slice(None))
        if for_path:
            path = self._model.most_likely_path(steps, over=self._targets, **self._options)
            self._answers = [path]
            self.totals = {"log_evidence": path.log_evidence, "log_joint": path.log_joint}
        else:
            beliefs = self._model.smooth(self._targets, steps, **self._options)
            self._answers, self.totals = [beliefs], {"log_evidence": beliefs.log_evidence}

    def write(self, write: Write) -> None:
        """The file's own columns, and then the answers; a name that is taken gains underscores."""
        originals = {name: self._extended(name, each) for name, each in self._data.cells.items()}
        done = 0
        for answer in self._answers:
            columns = answer_columns(answer, self._options["unknown"], can_fail=False)
            most, numbers = _CELLS_AT_ONCE // (len(columns) + len(originals)) + 1, answer.steps
            for start in range(0, len(answer) or 1, most):
                own = slice(start, min(start + most, len(answer)))
                rows = slice(done + own.start, done + own.stop)
                given = ((name, rows_of(cells, rows)) for name, cells in originals.items())
                found = ((name, rows_of(cells, own)) for name, cells in columns.items())
                write(side_by_side(given, [("step", numbers[own])], found))
            done += len(answer)

    def _predict(self, steps: int) -> None:
        firsts = np.zeros(1, np.intp)
        for column in self._data.columns:
            if column.name == self._key and steps:
                firsts = np.flatnonzero(group_rows(column.coded()).ranks() == 0)
        self._predicted = np.repeat(firsts, steps)

    def _steps(self, rows: slice) -> Table:
        columns = [self._extended(each.name, each).take(rows) for each in self._data.columns]
        return table_to_send(columns, len(range(self._data.rows + len(self._predicted))[rows]))

    def _extended(self, name: str, cells: Any) -> Any:
        """With the predicted steps, which are blank but for their key."""
        if not (count := len(self._predicted)):
            return cells
        if isinstance(cells, pl.Series):
            added = cells.gather(self._predicted) if name == self._key else cells.clear(count)
            return pl.concat([cells, added])
        if name == self._key:
            return concatenate([cells, cells.take(self._predicted)])
        return concatenate([cells, Column(name, (), np.zeros(count, np.uint8))])
