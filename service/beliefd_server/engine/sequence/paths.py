"""A state for every step: the most likely ones, or ones drawn from the posterior."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.planning.problem import MAXIMISED
from beliefd_server.engine.sequence.backward import BackwardMessages
from beliefd_server.engine.sequence.choosing import choose_states
from beliefd_server.engine.sequence.planning import NEEDED, PassKind, known_throughout
from beliefd_server.engine.sequence.schedule import Run, Schedule
from beliefd_server.engine.sequence.slices import TwoSlices
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import Choices
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job

_BLOCK_ENTRIES = 2**18


class PathPass:
    """Without `random`, the best states of `variables`, which must hold the hidden interface.

    Impossible evidence raises `ZeroTotalError`.
    """

    def __init__(
        self,
        slices: TwoSlices,
        steps: Steps,
        variables: Sequence[int],
        job: Job,
        random: np.random.Generator | None = None,
    ) -> None:
        self._slices, self._steps, self._random = slices, steps, random
        self._variables = np.array(variables, np.int64)
        roles = slices.no_roles()
        roles[self._variables] = NEEDED if random else MAXIMISED
        is_blind = random and not len(steps.variables)
        self._futures = (
            None if is_blind else BackwardMessages(slices, steps, roles & MAXIMISED, job)
        )
        course = PassKind.BLIND_CHOICE if is_blind else PassKind.CHOICE
        self._schedule = Schedule(
            slices, steps, course, roles, known_throughout(slices, steps), job
        )
        self.log_joint = 0.0
        """ln P(best path, evidence), once there is a block."""

    def blocks(self) -> Iterator[NDArray[np.int32]]:
        """Consecutive steps' states, with axes (steps, variables)."""
        width = len(self._variables)
        most_steps = _BLOCK_ENTRIES // (width + len(self._schedule.sweep.plan.steps)) + 1
        for begin, futures in self._future_blocks(most_steps):
            states, log_totals = np.empty((len(futures), width), np.int32), np.empty(len(futures))
            with self._schedule.runs(begin, len(futures)) as runs:
                is_possible = all(
                    self._choose(run, begin, futures, states, log_totals) for run in runs
                )
            if not is_possible:
                raise ZeroTotalError
            if begin == 0 and self._futures:
                scales = self._futures.log_scale + self._steps.log_scales.sum()
                self.log_joint = float(log_totals[0] + scales)
            yield states

    def _choose(
        self, run: Run, begin: int, futures: Floats, states: NDArray[np.int32], log_totals: Floats
    ) -> bool:
        sweep, space, start, stop = run
        draws = (stop - start, len(sweep.plan.steps))
        choices = Choices(
            interface=self._slices.interface,
            previous=self._slices.previous,
            uniforms=self._random.random(draws) if self._random else np.empty((0, 0)),
            variables=self._variables,
            states=states[start:stop],
            log_totals=log_totals[start:stop],
        )
        return choose_states(sweep, space, begin + start, futures[start:], choices)

    def _future_blocks(self, most_steps: int) -> Iterator[tuple[int, Floats]]:
        if self._futures:
            yield from self._futures.blocks(most_steps)
            return
        for begin in range(0, len(self._steps), most_steps):
            yield begin, np.empty((min(most_steps, len(self._steps) - begin), 0))
