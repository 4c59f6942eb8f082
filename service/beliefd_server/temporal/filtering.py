"""Following sequences as they arrive, in memory that does not grow with their length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beliefd_server.data.groups import Groups
from beliefd_server.engine import Engine
from beliefd_server.engine.sequence.forward import ForwardPass, Posteriors
from beliefd_server.engine.sequence.steps import Belief, Steps
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.lowering import lower
from beliefd_server.temporal.reading import Timeline


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that a filter has to remember."""

    keys: Sequence[str] | None
    """What each sequence is called; None for a lone one."""
    steps: Integers
    """How many each has had."""
    log_evidence: float
    """Of them all."""
    belief: Belief

    @staticmethod
    def at_start(interface: int, *, has_keys: bool) -> "Checkpoint":
        count = 0 if has_keys else 1
        belief = Belief.at_start(interface, count)
        return Checkpoint([] if has_keys else None, np.zeros(count, np.int64), 0.0, belief)


class Filter:
    def __init__(self, engine: Engine, targets: Sequence[int], start: Checkpoint, job: Job) -> None:
        self._engine, self._targets, self._job = engine, targets, job
        self._positions = {key: at for at, key in enumerate(start.keys or ())}
        self.checkpoint = start

    def place(self, rows: int, groups: Groups | None = None) -> Timeline:
        """Where the next rows lie. A key that is new starts a sequence."""
        before, known = self.checkpoint, self._positions
        if groups is None:
            return Timeline.single(rows, int(before.steps[0]))
        positions = np.array([known.setdefault(key, len(known)) for key in groups.keys], np.int64)
        if new := len(known) - len(before.steps):
            with self._job.hold(8 * len(known) * before.belief.tables.shape[1]):
                steps, belief = np.pad(before.steps, (0, new)), before.belief.with_more(new)
            self.checkpoint = Checkpoint(list(known), steps, before.log_evidence, belief)
        members = positions[groups.members]
        numbers = self.checkpoint.steps[members] + groups.ranks()
        return Timeline(numbers, Groups(self.checkpoint.keys or (), members))

    def advance(self, steps: Steps, timeline: Timeline) -> Iterator[Posteriors]:
        """Takes in the steps last placed. The checkpoint moves once all their answers are out."""
        if not len(steps):
            return
        job, before = self._job, self.checkpoint
        taken, log_evidence = np.array([len(steps)]), 0.0
        if timeline.groups:
            steps = replace(steps, owners=timeline.groups.members)
            taken = np.bincount(steps.owners, minlength=len(before.steps))
        with lower(self._engine, steps, self._targets, job) as lowered:
            model, steps = lowered.model(), lowered.steps
            run = ForwardPass(model, steps, lowered.targets, job, before.belief)
            with job.hold(run.nbytes), naming_conflicts(model, steps, job, timeline, before.belief):
                for block in lowered.complete(run.filter()):
                    log_evidence += float(block.log_evidence.sum())
                    yield block
        log_evidence += before.log_evidence
        self.checkpoint = Checkpoint(before.keys, before.steps + taken, log_evidence, run.belief)
