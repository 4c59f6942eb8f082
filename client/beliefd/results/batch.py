"""The answers to `posterior_batch` and `mpe_batch`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from beliefd.encoding.arrays import unpack_codes, unpack_doubles
from beliefd.encoding.states import StateColumn
from beliefd.encoding.status import from_reason
from beliefd.errors import BeliefdError
from beliefd.results.base import RowsOfVariables, lines_by_type, side_by_side
from beliefd.results.moments import Moments
from beliefd.results.states import find_state
from beliefd.text.formatting import first_few
from beliefd.v1 import batch_pb2


class Batch(RowsOfVariables):
    """An answer for each row, in the rows' order, all from one version."""

    def __init__(self, asked: list[str], first: batch_pb2.BatchProgress) -> None:
        super().__init__(first.model, first.variables, asked)
        self.errors: dict[int, BeliefdError] = {}
        """Why each failed row failed, by its position."""
        self.ignored: list[str] = []
        """The columns that were not used as evidence."""
        self.start = 0
        """In a part of a streamed batch, the rows before it. Its own positions count from 0."""
        self._first_row = 0
        self.index: Any = None
        """The index of the pandas frame that the rows came in, which `to_pandas` gives back."""
        self._blanked: list[tuple[str, list[int]]] = []

    @cached_property
    def blanked(self) -> dict[int, list[str]]:
        """By position, the variables whose unknown value a row was answered without."""
        variables: dict[int, list[str]] = {}
        for variable, rows in self._blanked:
            for row in rows:
                if row not in self.errors:
                    variables.setdefault(row, []).append(variable)
        return dict(sorted(variables.items()))

    def to_pandas(self) -> Any:
        frame = super().to_pandas()
        if self.index is not None:
            frame.index = self.index
        return frame

    def __repr__(self) -> str:
        failed = f"{len(self):,} rows, {len(self.errors):,} failed"
        return self._represent(first_few(self.variables), failed)

    def _add(self, response: Any) -> None:
        """Takes in the next piece of the answer."""
        raise NotImplementedError

    def _record(self, progress: batch_pb2.BatchProgress) -> slice:
        """Records a piece's errors and ignored columns, and returns the rows that it covers."""
        failed: dict[int, BeliefdError] = {}
        for each in progress.errors:
            error = from_reason(each.reason, each.message, each.findings)
            failed.update((row - self._first_row, error) for row in each.rows)
        self.errors.update(sorted(failed.items()))
        for blanked in progress.blanked:
            self._blanked.append(
                (blanked.variable, [row - self._first_row for row in blanked.rows])
            )
        self.ignored += progress.ignored
        followed = self._source.followed_policy
        followed.extend([name for name in progress.followed_policy if name not in followed])
        self._rows += progress.rows
        return slice(self._rows - progress.rows, self._rows)

    def _answers(self) -> Iterable[tuple[str, Any]]:
        raise NotImplementedError

    def _columns(self) -> dict[str, Any]:
        return side_by_side(self._answers(), self._remarks())

    def _fixed_columns(self, remarks: Iterable[str]) -> dict[str, Any]:
        """With these remarks even if no row has one, so that all parts of a table are alike."""
        found, none = dict(self._remarks()), self._sparse_column({})
        return side_by_side(self._answers(), ((name, found.get(name, none)) for name in remarks))

    def _remarks(self) -> list[tuple[str, StateColumn]]:
        """The columns `blanked` and `error`, each only if some row has one."""
        remarks = {
            "blanked": {row: ", ".join(names) for row, names in self.blanked.items()},
            "error": {row: str(error) for row, error in self.errors.items()},
        }
        return [(name, self._sparse_column(texts)) for name, texts in remarks.items() if texts]

    def _sparse_column(self, texts: Mapping[int, str]) -> StateColumn:
        code_of = {text: code for code, text in enumerate(dict.fromkeys(texts.values()), 1)}
        codes = np.zeros(len(self), np.uint32)
        codes[list(texts)] = [code_of[text] for text in texts.values()]
        return StateColumn(list(code_of), codes)


class ProbabilityRows(Batch):
    """`rows[variable]` has axes (row, state), and `rows[variable, state]` is one column of it.

    For a continuous variable, `rows[variable]` has a `mean` and a `variance` for each row.
    """

    def __init__(self, asked: list[str], first: batch_pb2.BatchProgress, rows: int) -> None:
        super().__init__(asked, first)
        self._starts = [0, *accumulate(len(states or Moments._fields) for states in self._states)]
        self._probabilities = np.empty((rows, self._starts[-1]))

    def __getitem__(self, key: str | tuple[str, object]) -> Any:
        at = self._position(key[0] if isinstance(key, tuple) else key)
        table = self._probabilities[:, self._starts[at] : self._starts[at + 1]]
        if not isinstance(key, tuple):
            return table if self._states[at] else Moments(*table.T)
        return table[:, find_state(key[1], self._states[at] or Moments._fields)]

    def _add_probabilities(self, progress: batch_pb2.BatchProgress, data: bytes) -> slice:
        rows = self._record(progress)
        self._probabilities[rows].reshape(-1)[:] = unpack_doubles(data)
        return rows

    def _probability_columns(self) -> Iterable[tuple[str, Any]]:
        names = (
            f"{name}{'=' if states else '.'}{part}"
            for name, states in self.variables.items()
            for part in states or Moments._fields
        )
        return zip(names, self._probabilities.T, strict=True)


class StateRows(Batch):
    """`rows[variable]` is its state in each row."""

    def __init__(self, asked: list[str], first: batch_pb2.BatchProgress, rows: int) -> None:
        super().__init__(asked, first)
        most_states = max(map(len, self.variables.values()))
        self._lines, discrete = lines_by_type(self._states), sum(map(bool, self._states))
        self._codes = np.empty((rows, discrete), np.min_scalar_type(most_states))

    def __getitem__(self, variable: str) -> StateColumn:
        at = self._position(variable)
        return StateColumn(self._states[at], self._codes[:, self._lines[at]])

    def _add_codes(self, progress: batch_pb2.BatchProgress, data: bytes) -> slice:
        rows = self._record(progress)
        codes = self._codes[rows].reshape(-1)
        codes[:] = unpack_codes(data, len(codes))
        return rows

    def _state_columns(self) -> Iterable[tuple[str, Any]]:
        return ((name, self[name]) for name in self.variables)


class PosteriorBatch(ProbabilityRows):
    """`batch[variable]` is P(variable | row), with axes (row, state); NaN in a failed row.

    `batch[variable, state]` is one column of it.
    """

    def __init__(
        self, asked: list[str], first: batch_pb2.BatchProgress, rows: int, conflict: bool
    ) -> None:
        super().__init__(asked, first, rows)
        self.log_evidence = np.empty(rows)
        """ln P(row)."""
        self.conflict = np.empty(rows) if conflict else None
        """If asked for, ln(product of P(finding) / P(row)): the higher, the odder the row."""

    def _add(self, response: batch_pb2.PosteriorBatchResponse) -> None:
        rows = self._add_probabilities(response.progress, response.probabilities)
        self.log_evidence[rows] = unpack_doubles(response.log_evidence)
        if self.conflict is not None:
            self.conflict[rows] = unpack_doubles(response.conflict)

    def _answers(self) -> Iterable[tuple[str, Any]]:
        conflict = [] if self.conflict is None else [("conflict", self.conflict)]
        return [*self._probability_columns(), ("log_evidence", self.log_evidence), *conflict]


class MpeBatch(StateRows):
    """`batch[variable]` is its state in each row's explanation; None in a failed row."""

    def __init__(self, first: batch_pb2.BatchProgress, rows: int) -> None:
        super().__init__([], first, rows)
        self.log_joint = np.empty(rows)
        """ln P(assignment); NaN in a failed row."""

    def assignment(self, row: int) -> dict[str, str]:
        """One row's explanation. Raises that row's error if it failed."""
        if error := self.errors.get(range(len(self))[row]):
            raise error
        chosen = zip(self.variables.items(), self._codes[row].tolist(), strict=True)
        return {name: states[code - 1] for (name, states), code in chosen}

    def _add(self, response: batch_pb2.MpeBatchResponse) -> None:
        rows = self._add_codes(response.progress, response.codes)
        self.log_joint[rows] = unpack_doubles(response.log_joint)

    def _answers(self) -> Iterable[tuple[str, Any]]:
        return [*self._state_columns(), ("log_joint", self.log_joint)]


class SolveBatch(ProbabilityRows):
    """`batch.best` is the best option of each row's next decision, which is `batch.decision`.

    `batch[decision]` has its options' expected utilities, with axes (row, option), and
    `batch[decision, option]` is one column of it. They are NaN where it is not the next.
    """

    def __init__(self, first: batch_pb2.BatchProgress, rows: int) -> None:
        super().__init__([], first, rows)
        self.expected_utility = np.empty(rows)
        """Of the best strategy; NaN in a failed row."""
        self._best = np.empty(rows, np.uint32)

    @property
    def decision(self) -> StateColumn:
        """None in a failed row, and where every decision is taken."""
        codes = np.zeros(len(self), np.uint32)
        for code, start in enumerate(self._starts[:-1], 1):
            codes[~np.isnan(self._probabilities[:, start])] = code
        return StateColumn(list(self.variables), codes)

    @property
    def best(self) -> StateColumn:
        options = [option for own in self.variables.values() for option in own]
        code_of = {option: code for code, option in enumerate(dict.fromkeys(options), 1)}
        codes = np.array([0, *map(code_of.__getitem__, options)], np.uint32)
        return StateColumn(list(code_of), codes[self._best])

    def _add(self, response: batch_pb2.SolveBatchResponse) -> None:
        rows = self._add_probabilities(response.progress, response.options)
        self.expected_utility[rows] = unpack_doubles(response.expected_utility)
        self._best[rows] = unpack_codes(response.best, response.progress.rows)

    def _answers(self) -> Iterable[tuple[str, Any]]:
        yield from (
            (name, getattr(self, name)) for name in ("decision", "best", "expected_utility")
        )
        yield from self._probability_columns()
