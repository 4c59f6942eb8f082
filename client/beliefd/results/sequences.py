"""The answers about sequences."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import unpack_doubles
from beliefd.results.base import Tabular, side_by_side
from beliefd.results.batch import Batch, ProbabilityRows, StateRows
from beliefd.text.formatting import first_few
from beliefd.v1 import batch_pb2, sequences_pb2


class _Steps(Batch):
    _numbers: tuple[bytes, ...] = ()

    @property
    def steps(self) -> NDArray[np.int64]:
        """Each row's step in its own sequence."""
        if self._numbers:
            return np.frombuffer(b"".join(self._numbers), "<i8")
        return np.arange(self.start, self.start + len(self))

    def __repr__(self) -> str:
        return self._represent(first_few(self.variables), f"{len(self):,} steps")

    def _record(self, progress: batch_pb2.BatchProgress) -> slice:
        if progress.steps:
            self._numbers += (progress.steps,)
        return super()._record(progress)


class Beliefs(_Steps, ProbabilityRows):
    """`beliefs[variable]` has axes (step, state); `beliefs[variable, state]` is one column."""

    def __init__(self, asked: list[str], first: batch_pb2.BatchProgress, steps: int) -> None:
        super().__init__(asked, first, steps)
        self.log_evidence = 0.0
        """ln P(evidence) from step 0 on, so also of the steps that a resume token stood for."""
        self.step_log_evidence = np.empty(steps)
        """ln P(step | earlier steps): the lower, the more of a surprise that step was."""

    def _add(self, response: sequences_pb2.FilterResponse | sequences_pb2.SmoothResponse) -> None:
        steps = self._add_probabilities(response.progress, response.probabilities)
        self.step_log_evidence[steps] = unpack_doubles(response.step_log_evidence)
        self.log_evidence = response.log_evidence

    def _answers(self) -> Iterable[tuple[str, Any]]:
        return [*self._probability_columns(), ("step_log_evidence", self.step_log_evidence)]


class FilteredBeliefs(Beliefs):
    """`start` is the number of the first step here: 0, unless a lone sequence was resumed."""

    resume = ""
    """Pass it to `filter` on the same version, with the next steps, to go on from here."""

    def _add(self, response: Any) -> None:
        super()._add(response)
        self.resume += response.resume
        self.start = response.first_step


class BestPath(_Steps, StateRows):
    """`path[variable]` is its state at each step."""

    log_joint: float
    """ln P(path, evidence)."""
    log_evidence: float
    """ln P(evidence)."""

    @property
    def probability(self) -> float:
        """P(path | evidence). For a long path it rounds to 0, so use the logarithms."""
        return float(np.exp(min(self.log_joint - self.log_evidence, 0)))

    def _add(self, response: sequences_pb2.MostLikelyPathResponse) -> None:
        self._add_codes(response.progress, response.codes)
        self.log_joint, self.log_evidence = response.log_joint, response.log_evidence

    def _answers(self) -> Iterable[tuple[str, Any]]:
        return self._state_columns()


class DrawnSteps(StateRows):
    """The steps of all sampled sequences, concatenated."""

    def __init__(self, asked: list[str], first: batch_pb2.BatchProgress, steps: int) -> None:
        super().__init__(asked, first, steps)
        self._values = np.empty((steps, len(self._states) - self._codes.shape[1]))

    def __getitem__(self, variable: str) -> Any:
        at = self._position(variable)
        return (
            super().__getitem__(variable) if self._states[at] else self._values[:, self._lines[at]]
        )

    def _add(self, response: sequences_pb2.SampleSequencesResponse) -> None:
        steps = self._add_codes(response.progress, response.codes)
        self._values[steps].reshape(-1)[:] = unpack_doubles(response.values)


class SampledSequences(Tabular):
    """`samples[i]` is one sequence, as a dict of columns. A data frame has all, end to end."""

    def __init__(self, drawn: DrawnSteps, count: int) -> None:
        self.model_id, self.version, self.digest = drawn.model_id, drawn.version, drawn.digest
        self.ignored = drawn.ignored
        self.steps = len(drawn) // count
        """The length of each."""
        self._count, self._drawn = count, dict(drawn._state_columns())

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> dict[str, Any]:
        if not hasattr(number, "__index__"):
            raise TypeError(f"choose a sequence first, as in samples[0][{number!r}]")
        start = range(0, self._count * self.steps, self.steps)[number]
        return {name: column[start : start + self.steps] for name, column in self._drawn.items()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(self._count))

    def __repr__(self) -> str:
        size = f"{self._count:,} sequences of {self.steps:,} steps"
        return self._represent(first_few(self._drawn), size)

    def _columns(self) -> dict[str, Any]:
        sequence, step = np.divmod(np.arange(self._count * self.steps), self.steps)
        return side_by_side(self._drawn.items(), [("sequence", sequence), ("step", step)])
