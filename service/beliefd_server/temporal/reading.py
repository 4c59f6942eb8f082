"""From columns of findings to the steps that the engine takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.data.evidence import EvidenceColumns
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.network import Network
from beliefd_server.resources.job import Job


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
    filled = {index: columns[index] for index in sorted(columns) if columns[index].codes.any()}
    rows = len(timeline.starts)
    with job.hold(rows * (4 * len(filled) + 8)):
        evidence = EvidenceColumns(network, filled, job)
        matrix = evidence.matrix(0, rows)
    if matrix.errors:
        first = min(matrix.errors)
        raise InvalidQueryError(f"{timeline.name(first)}: {matrix.errors[first]}")
    return Steps(
        variables=np.array(matrix.variables, np.int64),
        codes=matrix.codes,
        log_likelihoods=matrix.log_likelihoods,
        log_floor=evidence.log_floor,
        log_scales=matrix.log_scales,
        starts=timeline.starts,
    )
