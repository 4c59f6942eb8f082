"""Cutting blocks of rows into tasks, each for one thread and one message."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import BeliefdError
from beliefd_server.data.columns import (
    BLANK,
    Column,
    StateTable,
    Value,
    is_uncertain,
)
from beliefd_server.network import Network
from beliefd_server.resources.job import Job
from beliefd_server.rpc.batch.threads import CORES

_ANSWER_BYTES = 2**21
_EVIDENCE_CELLS = 2**21
_MOST_ROWS = 2**15
_FEWEST_ROWS = 64


class CodedRows(NamedTuple):
    """A task's rows, sorted by how each is to be answered. Rows count from the task's first."""

    variables: list[int]
    states: NDArray[np.int32]
    """With axes (variables, rows), as the engine takes them. The rows below are blank here."""
    errors: dict[int, BeliefdError]
    """Rows with a value that matches no state."""
    uncertain: dict[int, dict[str, Value]]
    """The evidence of rows with sets or likelihoods, which need a query of their own."""


@dataclass(frozen=True)
class Task:
    network: Network
    columns: dict[int, tuple[Column, StateTable]]
    """The whole block's evidence, by variable."""
    start: int
    stop: int

    def code(self) -> CodedRows:
        states = np.empty((len(self.columns), self.stop - self.start), np.int32)
        errors: dict[int, BeliefdError] = {}
        uncertain: set[int] = set()
        for own, (column, table) in zip(states, self.columns.values(), strict=True):
            codes = column.codes[self.start : self.stop]
            table.look_up(codes, own)
            if table.errors:
                for row in np.flatnonzero(own < BLANK).tolist():
                    code = int(codes[row])
                    if is_uncertain(column.values[code - 1]):
                        uncertain.add(row)
                    else:
                        errors.setdefault(row, table.errors[code])
        states[:, [*errors, *uncertain]] = BLANK
        singles = {row: self._evidence(row) for row in uncertain - errors.keys()}
        return CodedRows(list(self.columns), states, errors, singles)

    def _evidence(self, row: int) -> dict[str, Value]:
        return {
            self.network.variables[variable].name: column.values[int(code) - 1]
            for variable, (column, _) in self.columns.items()
            if (code := column.codes[self.start + row])
        }


def split(
    network: Network, columns: dict[int, Column], rows: int, answer_bytes: int, job: Job
) -> Iterator[Task]:
    """At least one task, even for no rows. `answer_bytes` is the size of one row's answer."""
    tables = {
        variable: (column, StateTable.of(network.variables[variable], column.values, job.check))
        for variable, column in columns.items()
    }
    most = min(_MOST_ROWS, _ANSWER_BYTES // answer_bytes, _EVIDENCE_CELLS // (len(columns) or 1))
    share = max(-(-rows // CORES), _FEWEST_ROWS)
    step = max(min(most, share), 1)
    for start in range(0, rows or 1, step):
        yield Task(network, tables, start, min(start + step, rows))
