"""Running one slice of a schedule."""

import math
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.passes import collect, forward
from beliefd_server.engine.planning.plan import NO_TENSOR
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, FROM_STEP
from beliefd_server.engine.scheduling.crew import NOTICE, Crew, work
from beliefd_server.engine.scheduling.rescaling import RANGE
from beliefd_server.engine.scheduling.schedule import MOST_THREADS, Schedule, lane_entries
from beliefd_server.jit.arrays import Floats, Integers, Stop

_APART = 16  # counters this many entries apart share no cache line


class Sum(NamedTuple):
    log_total: float
    posterior: Floats
    """Flat, over the kept variables if there are any. Else the targets', like the likelihoods."""


IMPOSSIBLE = Sum(-math.inf, np.empty(0))


class SliceRunner:
    def __init__(self, schedule: Schedule, arena: Floats, stop: Stop) -> None:
        plan, self._schedule = schedule.plan, schedule
        lanes = lane_entries(plan)
        unclaimed, unfinished, stalls = np.zeros((3, _APART), np.int64)
        self.crew = Crew(
            plan=plan._replace(tensors=plan.tensors.copy()),
            ranges=np.empty(len(plan.tensors), RANGE),
            arena=arena[: schedule.entries],
            lanes=lanes,
            spare=plan.entries + MOST_THREADS * lanes,
            notice=np.zeros(1, NOTICE),
            unclaimed=unclaimed,
            unfinished=unfinished,
            stalls=stalls,
            stop=stop,
        )
        inputs = plan.tensors[plan.tensors["source"] != FROM_STEP]
        self._inputs = plan._replace(tensors=inputs, steps=plan.steps[:0], roots=plan.roots[:0])

    def run(
        self, shifts: Integers, tables: Floats, likelihoods: Floats, in_logs: bool
    ) -> Sum | None:
        """None if plain numbers cannot hold this slice even when rescaled, or if it was stopped."""
        crew, tasks, middle = self.crew, self._schedule.tasks, self._schedule.forward_tasks
        plan, arena = crew.plan, crew.arena
        forward(self._inputs, arena, tables, likelihoods, in_logs, False, crew.stop, shifts)
        crew.ranges[:] = 0
        if not work(crew, 0, tasks[:middle], in_logs):
            return None
        roots = plan.tensors[plan.roots]
        totals = arena[roots["values"]]
        if (totals == (-math.inf if in_logs else 0)).any():
            return IMPOSSIBLE
        log_total = float((totals if in_logs else np.log(totals)).sum())
        log_total -= math.log(2) * int(crew.ranges["exponent"].sum())
        if plan.result != NO_TENSOR:
            return self._read_result(log_total, in_logs)

        asked = roots["needs_gradient"]
        with np.errstate(over="ignore"):
            arena[roots["gradient"][asked]] = -totals[asked] if in_logs else 1 / totals[asked]
        work(crew, 0, tasks[middle:], in_logs)
        posterior = np.zeros(len(likelihoods))
        collect(self._inputs, arena, FROM_LIKELIHOODS, posterior, in_logs, crew.stop, shifts)
        # The gradient of an entry that is zero has no bound, and may have overflowed.
        return Sum(log_total, posterior) if np.isfinite(posterior).all() else None

    def _read_result(self, log_total: float, in_logs: bool) -> Sum:
        result = self.crew.plan.tensors[self.crew.plan.result]
        values = self.crew.arena[result["values"] : result["values"] + result["entries"]]
        return normalised(values, log_total, in_logs)


def normalised(values: Floats, log_factor: float, in_logs: bool) -> Sum:
    """A copy of a table that sums to one, and ln of its total times the factor."""
    largest = float(values.max())
    if largest == (-math.inf if in_logs else 0):
        return IMPOSSIBLE
    table = values - largest if in_logs else values / largest
    if in_logs:
        np.exp(table, out=table)
    total = float(table.sum())
    table /= total
    return Sum(log_factor + (largest if in_logs else math.log(largest)) + math.log(total), table)
