"""Following a sequence as it arrives, in constant memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from beliefd_server.data.columns import Column
from beliefd_server.engine import Engine
from beliefd_server.engine.sequence.forward import ForwardPass, Posteriors
from beliefd_server.engine.sequence.steps import Belief
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.reading import Timeline, read_steps


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that a filter has to remember."""

    steps: int
    log_evidence: float
    belief: Belief


class Filter:
    def __init__(
        self, engine: Engine, targets: Sequence[int], start: Checkpoint | None, job: Job
    ) -> None:
        self._model, self._targets, self._job = engine.dynamic_model(), targets, job
        self.checkpoint = start or Checkpoint(
            0, 0.0, Belief.at_start(len(self._model.interface.variables))
        )

    def advance(self, columns: Mapping[int, Column], rows: int) -> Iterator[Posteriors]:
        """Takes in the next steps. The checkpoint moves once all their answers are out."""
        if not rows:
            return
        model, job, before = self._model, self._job, self.checkpoint
        timeline, log_evidence = Timeline.single(rows, before.steps), 0.0
        steps = read_steps(model.network, columns, timeline, job)
        run = ForwardPass(model, steps, self._targets, job, before.belief)
        with job.hold(steps.nbytes), naming_conflicts(model, steps, job, timeline, before.belief):
            for block in run.filter():
                log_evidence += float(block.log_evidence.sum())
                yield block
        log_evidence += before.log_evidence
        self.checkpoint = Checkpoint(before.steps + rows, log_evidence, run.belief)
