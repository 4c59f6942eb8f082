"""Joining a file of steps with the beliefs about them."""

from dataclasses import replace
from typing import Any

import numpy as np

from beliefd import Beliefs, BestPath, Model
from beliefd.calls.operation import Blocking
from beliefd.encoding.rows.coding import encoder_for
from beliefd.encoding.rows.tables import Table
from beliefd.results.base import side_by_side
from beliefd_server.cli.common.scoring import answer_columns, cells_to_send, part_of
from beliefd_server.cli.common.tables import Write
from beliefd_server.data.columns import Column
from beliefd_server.data.files import DataFile
from beliefd_server.data.groups import group_rows
from beliefd_server.data.matching import Names

_CELLS_AT_ONCE = 2**20


class Tracking:
    """Call `filter` or `look_back`, and then `write`."""

    def __init__(
        self,
        model: Model[Blocking],
        data: DataFile | None,
        targets: list[str],
        by: str | None,
        ignore: list[str] | None,
        options: dict[str, Any],
    ) -> None:
        self._model, self._data, self._targets = model, data or DataFile([], {}), targets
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
        ask, options, count = self._model.filter, self._options, self._data.count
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
        originals, done = list(map(self._extended, self._data.originals)), 0
        for answer in self._answers:
            columns = answer_columns(answer, self._options["unknown"], can_fail=False)
            most, numbers = _CELLS_AT_ONCE // (len(columns) + len(originals)) + 1, answer.steps
            for start in range(0, len(answer) or 1, most):
                own = slice(start, min(start + most, len(answer)))
                rows = slice(done + own.start, done + own.stop)
                given = ((column.name, part_of(column, rows)) for column in originals)
                found = ((name, _part(cells, own)) for name, cells in columns.items())
                write(side_by_side(given, [("step", numbers[own])], found))
            done += len(answer)

    def _predict(self, steps: int) -> None:
        firsts = np.zeros(1, np.intp)
        for column in self._data.columns:
            if column.name == self._key and steps:
                firsts = np.flatnonzero(group_rows(column).ranks() == 0)
        self._predicted = np.repeat(firsts, steps)

    def _steps(self, rows: slice) -> Table:
        columns = [self._extended(each).take(rows) for each in self._data.columns]
        count = len(range(self._data.count + len(self._predicted))[rows])
        return Table({each.name: encoder_for(cells_to_send(each)) for each in columns}, count)

    def _extended(self, column: Column) -> Column:
        """With the predicted steps, which are blank but for their key."""
        if column.name == self._key:
            return replace(column, codes=np.append(column.codes, column.codes[self._predicted]))
        return replace(column, codes=np.pad(column.codes, (0, len(self._predicted))))


def _part(cells: Any, rows: slice) -> Any:
    return cells.take(rows) if isinstance(cells, Column) else cells[rows]
