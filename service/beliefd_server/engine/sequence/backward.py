"""The backward pass: for each step, the likelihood of the evidence after it."""

import math
from collections.abc import Iterator

import numpy as np

from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.sequence.loops import carry_backward
from beliefd_server.engine.sequence.markov import HiddenMarkov, in_turns
from beliefd_server.engine.sequence.planning import PassKind, known_throughout
from beliefd_server.engine.sequence.schedule import Schedule
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job

_MOST_BYTES = 2**28
_SHARE_OF_MEMORY = 8


class BackwardMessages:
    """Where they are too many to keep, it recomputes them from a checkpoint for each stretch."""

    def __init__(self, model: Model, steps: Steps, roles: Integers, job: Job) -> None:
        self._steps, self._job = len(steps), job
        known = known_throughout(model, steps)
        self._schedule = Schedule(model, steps, PassKind.BACKWARD, roles, known, job)
        self._sweep = self._schedule.sweep
        self.markov = HiddenMarkov.of(
            model, steps, self._sweep, np.flatnonzero(roles).tolist(), job
        )
        room = min(_MOST_BYTES, job.memory.limit // _SHARE_OF_MEMORY) // (8 * self._sweep.sent)
        self._stretch = max(min(room, len(steps)), math.isqrt(len(steps)), 1)
        self.log_scale = 0.0
        """ln of what was divided out of the first step's message, once there is a block."""

    def blocks(self, most_steps: int) -> Iterator[tuple[int, Floats]]:
        """In order: a first step, and the messages from it on. Each is good until the next."""
        size, begins = self._sweep.sent, range(0, self._steps, self._stretch)
        with self._job.hold(8 * (size + 1) * (self._stretch + 2 + len(begins))):
            rows, ends = np.empty((self._stretch + 1, size)), np.empty((len(begins) + 1, size))
            ends[-1] = 0.0 if self._sweep.maximises else 1.0
            for number in reversed(range(len(begins))):
                self.log_scale += self._fill(begins[number], rows, ends[number + 1])
                ends[number] = rows[0]
            for number, begin in enumerate(begins):
                if number:
                    self._fill(begin, rows, ends[number + 1])
                betas = rows[1 : 1 + self._steps - begin]
                for at in range(0, len(betas), most_steps):
                    yield begin + at, betas[at : at + most_steps]

    def _fill(self, begin: int, rows: Floats, last: Floats) -> float:
        count = min(self._stretch, self._steps - begin)
        rows[count], log_scales = last, np.empty(count)

        def quick(done: int) -> int:
            assert self.markov
            return self.markov.backward(begin, rows, log_scales[: count - done])

        def general(done: int, stretch: int) -> None:
            first = count - done - stretch
            with self._schedule.runs(begin + first, stretch) as runs:
                is_possible = all(
                    carry_backward(
                        sweep,
                        space,
                        begin + first + start,
                        rows[first + start :],
                        log_scales[first:][start:stop],
                    )
                    for sweep, space, start, stop in reversed(runs)
                )
            if not is_possible:
                raise ZeroTotalError

        in_turns(count, quick if self.markov else None, general)
        return float(log_scales.sum())
