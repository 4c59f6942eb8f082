"""Joining a file of steps with the beliefs about them."""

from dataclasses import replace
from typing import Any

import numpy as np

from beliefd import Beliefs, BestPath, Model, StateColumn
from beliefd.calls.operation import Blocking
from beliefd.calls.streaming import Progress
from beliefd.encoding.evidence import Evidence
from beliefd.encoding.rows.tables import Table
from beliefd.results.base import side_by_side
from beliefd_server.cli.common.scoring import cells_to_send, part_of
from beliefd_server.cli.common.tables import Write
from beliefd_server.data.columns import Column
from beliefd_server.data.files import DataFile

_CELLS_AT_ONCE = 2**20


class Tracking:
    """Call `filter` or `look_back`, and then `write`."""

    def __init__(
        self,
        model: Model[Blocking],
        data: DataFile | None,
        targets: list[str],
        do: Evidence,
        progress: Progress,
    ) -> None:
        self._model, self._data, self._targets = model, data, targets
        self._options: dict[str, Any] = {"do": do, "progress": progress}
        self._answers: list[Beliefs | BestPath] = []
        self.totals: dict[str, float] = {}

    @property
    def steps(self) -> int:
        return sum(map(len, self._answers))

    @property
    def ignored(self) -> list[str]:
        return self._answers[0].ignored

    def filter(self, resume: str | None, predicted: int) -> str:
        """Returns the token from before the prediction."""
        seen = self._model.filter(self._targets, self._evidence(0), resume=resume, **self._options)
        self._answers, self.totals = [seen], {"log_evidence": seen.log_evidence}
        if predicted:
            blank = Table({}, predicted)
            ahead = self._model.filter(self._targets, blank, resume=seen.resume, **self._options)
            self._answers.append(ahead)
        return seen.resume

    def look_back(self, for_path: bool, predicted: int) -> None:
        steps = self._evidence(predicted)
        if for_path:
            path = self._model.most_likely_path(steps, over=self._targets, **self._options)
            self._answers = [path]
            self.totals = {"log_evidence": path.log_evidence, "log_joint": path.log_joint}
        else:
            beliefs = self._model.smooth(self._targets, steps, **self._options)
            self._answers, self.totals = [beliefs], {"log_evidence": beliefs.log_evidence}

    def write(self, write: Write) -> None:
        """The file's own columns, and then the answers; a name that is taken gains underscores."""
        first, done = self._answers[0].start, 0
        originals = (
            [_padded(each, self.steps) for each in self._data.originals] if self._data else []
        )
        for answer in self._answers:
            columns = answer._columns()
            most = _CELLS_AT_ONCE // (len(columns) + len(originals)) + 1
            for start in range(0, len(answer) or 1, most):
                own = slice(start, min(start + most, len(answer)))
                rows = slice(done + own.start, done + own.stop)
                step = [("step", np.arange(first + rows.start, first + rows.stop))]
                given = ((column.name, part_of(column, rows)) for column in originals)
                found = ((name, _cells(name, cells[own])) for name, cells in columns.items())
                write(side_by_side(given, step, found))
            done += len(answer)

    def _evidence(self, predicted: int) -> object:
        if not self._data:
            return Table({}, predicted)
        rows = self._data.count + predicted
        return {each.name: cells_to_send(_padded(each, rows)) for each in self._data.columns}


def _padded(column: Column, rows: int) -> Column:
    return replace(column, codes=np.pad(column.codes, (0, rows - len(column.codes))))


def _cells(name: str, cells: Any) -> Any:
    return Column(name, cells.states, cells.codes) if isinstance(cells, StateColumn) else cells
