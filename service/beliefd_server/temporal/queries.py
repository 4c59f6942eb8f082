"""Questions about whole sequences. Each gives its answer a block of steps at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import Engine
from beliefd_server.engine.routing import Purpose
from beliefd_server.engine.sequence.forward import ForwardPass, Posteriors
from beliefd_server.engine.sequence.paths import PathPass
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.reading import Timeline

States = NDArray[np.int32]
"""With axes (steps, variables)."""


def smooth(
    engine: Engine, steps: Steps, targets: Sequence[int], job: Job, timeline: Timeline | None = None
) -> Iterator[Posteriors]:
    model = engine.dynamic_model()
    with job.hold(steps.nbytes), naming_conflicts(model, steps, job, timeline):
        yield from ForwardPass(model, steps, targets, job).smooth()


def sample(
    engine: Engine, steps: Steps, count: int, seed: int | None, job: Job
) -> Iterator[States]:
    """`count` sequences end to end, each drawn from the posterior."""
    model, everything = engine.dynamic_model(), range(len(engine.network.variables))
    with job.hold(steps.nbytes * (count + 1)), naming_conflicts(model, steps, job):
        random = np.random.default_rng(seed)
        yield from PathPass(model, steps.repeated(count), everything, job, random).blocks()


class BestPath:
    """Iterate for the states of `over`. The totals are set once that has ended."""

    def __init__(
        self,
        engine: Engine,
        steps: Steps,
        over: Sequence[int],
        job: Job,
        timeline: Timeline | None = None,
    ) -> None:
        self._timeline = timeline
        self._engine, self._steps, self._over, self._job = engine, steps, over, job
        self.log_joint = self.log_evidence = 0.0
        hidden = np.setdiff1d(engine.dynamic_model().interface.variables, steps.always_seen)
        if left_out := np.setdiff1d(hidden, over).tolist():
            names = listing([engine.network.variables[index].name for index in left_out])
            raise InvalidQueryError(
                f"over= must include {names}: a path cannot sum out a hidden variable that the "
                "next step depends on"
            )

    def __iter__(self) -> Iterator[States]:
        steps, job = self._steps, self._job
        run = PathPass(self._engine.dynamic_model(Purpose.MAXIMA), steps, self._over, job)
        sums = self._engine.dynamic_model()
        # P(evidence) takes a pass of its own, which another core can make meanwhile.
        with (
            job.hold(steps.nbytes),
            naming_conflicts(sums, steps, job, self._timeline),
            ThreadPoolExecutor(1, "beliefd-evidence") as pool,
        ):
            log_evidence = pool.submit(ForwardPass(sums, steps, (), job).log_evidence)
            yield from run.blocks()
            self.log_joint, self.log_evidence = run.log_joint, log_evidence.result()
