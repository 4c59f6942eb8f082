"""From columns of findings to the steps that the engine takes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.data.evidence import EvidenceColumns, EvidenceMatrix
from beliefd_server.data.groups import Groups
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job


@dataclass(frozen=True, eq=False)
class Timeline:
    """Where rows lie in their sequences."""

    numbers: Integers
    """Each row's step in its own sequence."""
    groups: Groups | None = None
    """Which sequence that is, if there are several."""

    @staticmethod
    def single(rows: int, first_step: int = 0) -> "Timeline":
        return Timeline(np.arange(first_step, first_step + rows))

    @staticmethod
    def of(groups: Groups) -> "Timeline":
        return Timeline(groups.ranks(), groups)

    @property
    def starts(self) -> NDArray[np.bool_]:
        return np.asarray(self.numbers == 0)

    def take(self, rows: Integers) -> "Timeline":
        groups = self.groups and Groups(self.groups.keys, self.groups.members[rows])
        return Timeline(self.numbers[rows], groups)

    def name(self, row: int) -> str:
        if not self.groups:
            return f"step {self.numbers[row]}"
        key = self.groups.keys[self.groups.members[row]]
        shown = quote(key).strip("'") if key.isdigit() else quote(key)
        return f"step {self.numbers[row]} of sequence {shown}"


def read_steps(
    network: Network, columns: Mapping[int, Column], timeline: Timeline, job: Job
) -> Steps:
    return steps_of(read_matrix(network, columns, timeline, job), timeline)


def read_matrix(
    network: Network,
    columns: Mapping[int, Column],
    timeline: Timeline,
    job: Job,
    *,
    lenient: bool = False,
) -> EvidenceMatrix:
    """`columns` are by variable. A value that means nothing raises, naming its step."""
    filled = {index: columns[index] for index in sorted(columns) if columns[index].codes.any()}
    rows = len(timeline.numbers)
    with job.hold(rows * (4 * len(filled) + 16)):
        matrix = EvidenceColumns(network, filled, job, lenient=lenient).matrix(0, rows)
    if matrix.errors:
        first = min(matrix.errors)
        raise InvalidQueryError(f"{timeline.name(first)}: {matrix.errors[first]}")
    return matrix


def steps_of(matrix: EvidenceMatrix, timeline: Timeline) -> Steps:
    return Steps(
        variables=np.array(matrix.variables, np.int64),
        codes=matrix.codes,
        log_likelihoods=matrix.log_likelihoods,
        log_floor=matrix.log_floor,
        log_scales=matrix.log_scales,
        starts=timeline.starts,
        readings=matrix.readings,
    )
