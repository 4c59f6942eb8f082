"""From columns of findings to the steps that the engine takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.data.columns import Column, StateTable, is_uncertain
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.findings import likelihoods_of
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import UNCERTAIN
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Network, Variable
from beliefd_server.resources.job import Job

_MOST_ENTRIES = 2**30  # their places must fit the codes
_BYTES_PER_ENTRY = 64  # in all the copies


@dataclass(frozen=True, eq=False)
class Timeline:
    """Where rows lie in their sequences."""

    starts: NDArray[np.bool_]
    """Whether each row is a sequence's step 0."""
    first_step: int = 0
    sequences: Sequence[str] = ()
    """What to call each, if there are several."""

    @staticmethod
    def single(rows: int, first_step: int = 0) -> "Timeline":
        starts = np.zeros(rows, np.bool_)
        starts[:1] = first_step == 0
        return Timeline(starts, first_step)

    def name(self, row: int) -> str:
        if not self.sequences:
            return f"step {self.first_step + row}"
        begun = np.flatnonzero(self.starts[: row + 1])
        return f"step {row - begun[-1]} of sequence {self.sequences[len(begun) - 1]}"


def read_steps(
    network: Network, columns: Mapping[int, Column], timeline: Timeline, job: Job
) -> Steps:
    """`columns` are by variable. A value that means nothing raises, naming its step."""
    variables = sorted(index for index, column in columns.items() if column.codes.any())
    rows, likelihoods = len(timeline.starts), _Likelihoods()
    with job.hold(rows * (4 * len(variables) + 8)):
        codes, log_scales = np.empty((len(variables), rows), np.int32), np.zeros(rows)
        for index, line in zip(variables, codes, strict=True):
            variable, column = network.variables[index], columns[index]
            table = StateTable.of(variable, column.values, job.check)
            if table.errors:
                scales = likelihoods.admit(variable, column, table, timeline, job)
                log_scales += scales.take(column.codes)
            table.state_of_code.take(column.codes, out=line, mode="clip")
    return Steps(
        variables=np.array(variables, np.int64),
        codes=codes,
        log_likelihoods=np.concatenate([np.empty(0), *likelihoods.logs]),
        log_floor=likelihoods.log_floor,
        log_scales=log_scales,
        starts=timeline.starts,
    )


class _Likelihoods:
    """Those of all uncertain findings, end to end."""

    def __init__(self) -> None:
        self.logs: list[Floats] = []
        self.log_floor = 0.0
        self._entries = 0

    def admit(
        self, variable: Variable, column: Column, table: StateTable, timeline: Timeline, job: Job
    ) -> Floats:
        """Gives the uncertain values their codes in `table`. Returns each value's log scale."""
        occurs = np.bincount(column.codes, minlength=len(table.state_of_code)) > 0
        failures = {code: error for code, error in table.errors.items() if occurs[code]}
        codes = [code for code in failures if is_uncertain(column.values[code - 1])]
        places = self._entries + len(variable.states) * np.arange(len(codes) + 1)
        self._entries = int(places[-1])
        if self._entries > min(_MOST_ENTRIES, job.memory.limit // _BYTES_PER_ENTRY):
            raise QueryTooLargeError(
                f"the sets and likelihoods of these steps take {self._entries:,} numbers, too many "
                "to hold; send fewer steps at a time, or raise the server's --query-memory"
            )
        given = np.empty((len(codes), len(variable.states)))
        for code, row in zip(codes, given, strict=True):
            try:
                row[:] = likelihoods_of(variable, column.values[code - 1])
                del failures[code]
            except InvalidQueryError as error:
                failures[code] = error
            job.check()
        if failures:
            first = int(np.isin(column.codes, list(failures)).argmax())
            raise InvalidQueryError(f"{timeline.name(first)}: {failures[column.codes[first]]}")

        logs, log_scales = logarithms(given), np.zeros(len(occurs))
        log_scales[codes] = logs.max(axis=1)
        logs -= log_scales[codes, None]
        self.logs.append(logs.reshape(-1))
        self.log_floor += logs.min(where=logs > -np.inf, initial=0)
        table.state_of_code[codes] = UNCERTAIN - places[:-1]
        return log_scales
