"""Questions about a whole sequence. Each gives its answer a block of steps at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.sequence.forward import ForwardPass, Posteriors
from beliefd_server.engine.sequence.paths import PathPass
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.model import DynamicModel

States = NDArray[np.int32]
"""With axes (steps, variables)."""


def smooth(
    model: DynamicModel, steps: Steps, targets: Sequence[int], job: Job
) -> Iterator[Posteriors]:
    slices = model.for_sums()
    with job.hold(steps.nbytes), naming_conflicts(slices, steps, job):
        yield from ForwardPass(slices, steps, targets, job).smooth()


def sample(
    model: DynamicModel, steps: Steps, count: int, seed: int | None, job: Job
) -> Iterator[States]:
    """`count` sequences end to end, each drawn from the posterior."""
    slices, everything = model.for_sums(), range(len(model.network.variables))
    with job.hold(steps.nbytes * (count + 1)), naming_conflicts(slices, steps, job):
        random = np.random.default_rng(seed)
        yield from PathPass(slices, steps.repeated(count), everything, job, random).blocks()


class BestPath:
    """Iterate for the states of `over`. The totals are set once that has ended."""

    def __init__(self, model: DynamicModel, steps: Steps, over: Sequence[int], job: Job) -> None:
        self._model, self._steps, self._over, self._job = model, steps, over, job
        self.log_joint = self.log_evidence = 0.0
        hidden = np.setdiff1d(model.for_sums().interface, steps.always_seen)
        if left_out := np.setdiff1d(hidden, over).tolist():
            names = listing([model.network.variables[index].name for index in left_out])
            raise InvalidQueryError(
                f"over= must include {names}: a path cannot sum out a hidden variable that the "
                "next step depends on"
            )

    def __iter__(self) -> Iterator[States]:
        steps, job = self._steps, self._job
        run = PathPass(self._model.for_maxima(), steps, self._over, job)
        sums = self._model.for_sums()
        # P(evidence) takes a pass of its own, which another core can make meanwhile.
        with (
            job.hold(steps.nbytes),
            naming_conflicts(sums, steps, job),
            ThreadPoolExecutor(1, "beliefd-evidence") as pool,
        ):
            log_evidence = pool.submit(ForwardPass(sums, steps, (), job).log_evidence)
            yield from run.blocks()
            self.log_joint, self.log_evidence = run.log_joint, log_evidence.result()
