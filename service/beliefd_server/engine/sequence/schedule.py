"""Which plan runs on which steps, and in what memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.factors.tables import IN_LOGS
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.sequence.planning import PassKind, plan_sweep
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK, Sweep, Workspace
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_MANY_STATES = 256
_PER_RUN = 20_000  # nanoseconds to enter a loop


class Run(NamedTuple):
    """Consecutive steps with one plan. `start` and `stop` are relative to `runs`' `begin`."""

    sweep: Sweep
    space: Workspace
    start: int
    stop: int


class Schedule:
    """Usually one plan serves all steps, with a likelihood for each variable that has a gap.

    For a word from a large vocabulary, that would read the whole table at every step. Then the
    steps without a gap get a second plan.
    """

    def __init__(
        self,
        model: Model,
        steps: Steps,
        kind: PassKind,
        roles: Integers,
        known: Integers,
        job: Job,
    ) -> None:
        plan = partial(plan_sweep, model, steps, kind, roles, known, job=job)
        self.sweep = plan(steps.always_seen)
        """The plan that is valid at every step, gaps included."""
        self._sweeps, self._job = [self.sweep], job
        self._width = int(model.graph.state_start[-1]) + self.sweep.received
        self._is_quick: NDArray[np.bool_] | None = None

        is_large = model.graph.cardinality[steps.variables] >= _MANY_STATES
        is_large &= ~self.sweep.is_sliced[steps.variables]
        if is_large.any():
            is_quick = steps.codes[is_large].min(axis=0) > BLANK
            quick = plan(np.append(steps.always_seen, steps.variables[is_large]))
            saved = (self.sweep.plan.estimated_ns - quick.plan.estimated_ns) * is_quick.sum()
            if saved > _PER_RUN * np.diff(is_quick).sum() and job.fits(self._cost(quick)):
                self._sweeps.append(quick._replace(states=self.sweep.states))
                self._is_quick = is_quick

    @contextmanager
    def runs(self, begin: int, count: int) -> Iterator[list[Run]]:
        """The runs in order. Their workspaces are valid only inside the `with` block."""
        cost = self._cost(*self._sweeps[1:])
        with self._job.lease(Cost(cost.operations * count, cost.bytes)) as arena:
            plans = [
                (sweep, self._workspace(sweep, arena[place:]))
                for sweep, place in zip(self._sweeps, (0, self._entries(self.sweep)), strict=False)
            ]
            if self._is_quick is None:
                yield [Run(*plans[0], 0, count)]
                return
            choice = self._is_quick[begin : begin + count]
            bounds = [0, *(np.flatnonzero(np.diff(choice)) + 1).tolist(), count]
            yield [Run(*plans[int(choice[start])], start, stop) for start, stop in pairwise(bounds)]

    def _cost(self, *others: Sweep) -> Cost:
        """Of one step."""
        operations = max(self.sweep.plan.operations, self.sweep.plan.estimated_ns)
        return Cost(operations, 8.0 * sum(map(self._entries, (self.sweep, *others))))

    def _entries(self, sweep: Sweep) -> int:
        """Whole cache lines, so that the next arena starts on one."""
        return (sweep.plan.entries + 2 * self._width + 7) & -8

    def _workspace(self, sweep: Sweep, arena: Floats) -> Workspace:
        likelihoods = arena[sweep.plan.entries :][: 2 * self._width].reshape(2, self._width)
        likelihoods[0], likelihoods[IN_LOGS] = 1.0, 0.0
        shifts = np.zeros(len(sweep.plan.tensors), np.int64)
        return Workspace(arena, likelihoods, shifts, np.full(1, -1), self._job.stop)
