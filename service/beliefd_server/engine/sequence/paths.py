"""A state for every step: the most likely ones, or ones drawn from the posterior."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.planning.problem import MAXIMISED
from beliefd_server.engine.sequence.backward import BackwardMessages
from beliefd_server.engine.sequence.choosing import choose_states
from beliefd_server.engine.sequence.planning import NEEDED, PassKind, known_throughout
from beliefd_server.engine.sequence.schedule import Run, Schedule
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
        model: Model,
        steps: Steps,
        variables: Sequence[int],
        job: Job,
        random: np.random.Generator | None = None,
    ) -> None:
        self._model, self._steps, self._random = model, steps, random
        self._variables = np.array(variables, np.int64)
        roles = model.roles()
        roles[self._variables] = NEEDED if random else MAXIMISED
        is_ancestral = random and not len(steps.variables)
        self._backward = (
            None if is_ancestral else BackwardMessages(model, steps, roles & MAXIMISED, job)
        )
        kind = PassKind.ANCESTRAL if is_ancestral else PassKind.TRACEBACK
        self._schedule = Schedule(model, steps, kind, roles, known_throughout(model, steps), job)
        self.log_joint = 0.0
        """ln P(best path, evidence), once all blocks are out."""

    def blocks(self) -> Iterator[NDArray[np.int32]]:
        """Consecutive steps' states, with axes (steps, variables)."""
        markov = self._backward.markov if self._backward and not self._random else None
        width = len(self._variables) + len(self._schedule.sweep.plan.steps)
        for begin, betas in self._message_blocks(_BLOCK_ENTRIES // width + 1):
            states, log_total = (
                markov.trace(begin, betas, self._variables) if markov else self._trace(begin, betas)
            )
            if begin == 0 and self._backward:
                self.log_joint = float(self._backward.log_scale + self._steps.log_scales.sum())
            self.log_joint += log_total
            yield states

    def _trace(self, begin: int, betas: Floats) -> tuple[NDArray[np.int32], float]:
        """With the sum of the scores of the sequences that begin in these steps."""
        count = len(betas)
        states, log_totals = np.empty((count, len(self._variables)), np.int32), np.empty(count)
        with self._schedule.runs(begin, count) as runs:
            is_possible = all(self._choose(run, begin, betas, states, log_totals) for run in runs)
        if not is_possible:
            raise ZeroTotalError
        return states, float(log_totals[self._steps.starts[begin:][:count]].sum())

    def _choose(
        self, run: Run, begin: int, betas: Floats, states: NDArray[np.int32], log_totals: Floats
    ) -> bool:
        sweep, space, start, stop = run
        draws = (stop - start, len(sweep.plan.steps))
        choices = Choices(
            interface=self._model.interface.variables,
            previous=self._model.interface.previous,
            uniforms=self._random.random(draws) if self._random else np.empty((0, 0)),
            variables=self._variables,
            states=states[start:stop],
            log_totals=log_totals[start:stop],
        )
        return choose_states(sweep, space, begin + start, betas[start:], choices)

    def _message_blocks(self, most_steps: int) -> Iterator[tuple[int, Floats]]:
        if self._backward:
            yield from self._backward.blocks(most_steps)
            return
        for begin in range(0, len(self._steps), most_steps):
            yield begin, np.empty((min(most_steps, len(self._steps) - begin), 0))
