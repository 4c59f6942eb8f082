"""Questions about whole sequences. Each gives its answer a block of steps at a time."""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.engine import Engine, MixedEngine
from beliefd_server.engine.continuous.drawing import Drawer
from beliefd_server.engine.routing import Purpose
from beliefd_server.engine.sequence.forward import ForwardPass, Posteriors
from beliefd_server.engine.sequence.paths import PathPass
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job
from beliefd_server.temporal.impossible_evidence import naming_conflicts
from beliefd_server.temporal.lowering import Lowered, lower
from beliefd_server.temporal.reading import Timeline

States = NDArray[np.int32]
"""With axes (steps, variables)."""


def smooth(
    engine: Engine, steps: Steps, targets: Sequence[int], job: Job, timeline: Timeline | None = None
) -> Iterator[Posteriors]:
    with lower(engine, steps, targets, job) as lowered:
        model, steps = lowered.model(), lowered.steps
        with naming_conflicts(model, steps, job, timeline):
            yield from lowered.complete(ForwardPass(model, steps, lowered.targets, job).smooth())


def sample(
    engine: Engine, steps: Steps, count: int, seed: int | None, job: Job
) -> Iterator[tuple[States, Floats]]:
    """`count` sequences end to end, each drawn from the posterior.

    A block has the discrete variables' states, and then the continuous ones' values.
    """
    variables = engine.network.variables
    discrete = [index for index, variable in enumerate(variables) if variable.states]
    random, drawer = np.random.default_rng(seed), None
    if isinstance(engine, MixedEngine):
        continuous = sorted(engine.regressions.variables)
        key = secrets.randbits(64) if seed is None else seed
        drawer = Drawer(engine.regressions, continuous, steps.readings, engine.forced, key)
    switches = np.searchsorted(discrete, drawer.switches if drawer else [])
    with lower(engine, steps, (), job) as lowered:
        model, steps = lowered.model(), lowered.steps
        with job.hold(steps.nbytes * count), naming_conflicts(model, steps, job):
            for states in PathPass(model, steps.repeated(count), discrete, job, random).blocks():
                yield states, drawer.draw(states.T[switches], job).T if drawer else np.empty(0)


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
        for variable in (engine.network.variables[index] for index in over):
            if variable.is_continuous:
                raise InvalidQueryError(
                    f"{quote(variable.name)} is continuous, so it cannot have a most probable "
                    "state; leave it out of over=, or call smooth for its mean and variance"
                )
        hidden = np.setdiff1d(engine.discrete_part().interface.variables, steps.always_seen)
        if left_out := np.setdiff1d(hidden, over).tolist():
            names = listing([engine.network.variables[index].name for index in left_out])
            raise InvalidQueryError(
                f"over= must include {names}: a path cannot sum out a hidden variable that the "
                "next step depends on"
            )

    def __iter__(self) -> Iterator[States]:
        with lower(self._engine, self._steps, (), self._job) as lowered:
            yield from self._trace(lowered)

    def _trace(self, lowered: Lowered) -> Iterator[States]:
        steps, sums, job = lowered.steps, lowered.model(), self._job
        run = PathPass(lowered.model(Purpose.MAXIMA), steps, self._over, job)
        # P(evidence) takes a pass of its own, which another core can make meanwhile.
        with (
            naming_conflicts(sums, steps, job, self._timeline),
            ThreadPoolExecutor(1, "beliefd-evidence") as pool,
        ):
            log_evidence = pool.submit(ForwardPass(sums, steps, (), job).log_evidence)
            yield from run.blocks()
            self.log_joint, self.log_evidence = run.log_joint, log_evidence.result()
