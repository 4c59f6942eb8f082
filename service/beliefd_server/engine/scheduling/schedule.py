"""A schedule: a plan's steps as a list of tasks, to be run once for each slice."""

import math
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.scheduling.slices import UNSLICED, Slices
from beliefd_server.jit.arrays import Records, record
from beliefd_server.resources.job import Cost

TASK = record(
    step=np.int64,
    is_backward=np.bool_,
    values=np.int64,  # forwards: the product's place
    left_gradient=np.int64,  # backwards: the places of the operands' gradients
    right_gradient=np.int64,
)

MOST_THREADS = 8
_SPARE_SHARE = 32  # of the arena


class Schedule(NamedTuple):
    plan: Plan
    """Of one slice, with the cost of all its tasks. They override its places."""
    tasks: Records
    """The forward pass, which has each step once or more, and then the backward pass."""
    forward_tasks: int
    slices: Slices = UNSLICED
    reserved: int = 0
    """Entries that the caller keeps outside the arena, and the lease must count."""

    @property
    def entries(self) -> int:
        return self.plan.entries + scratch_entries(self.plan, self.plan.entries)

    @property
    def estimated_ns(self) -> float:
        return self.slices.number * self.plan.estimated_ns

    @property
    def cost(self) -> Cost:
        operations = self.slices.number * self.plan.operations
        return Cost(operations, 8.0 * (self.entries + self.reserved), self.plan.largest_table)


def in_order(plan: Plan) -> Schedule:
    """The steps forwards and then backwards, with every tensor where the plan has it."""
    steps, count = plan.steps, len(plan.steps)
    backwards = np.flatnonzero(plan.tensors["needs_gradient"][steps["product"]])[::-1]
    tasks = np.zeros(count + len(backwards), TASK)
    tasks["step"] = order = np.append(np.arange(count), backwards)
    tasks["is_backward"][count:] = True
    tasks["values"] = plan.tensors["values"][steps["product"][order]]
    for side in ("left", "right"):
        tasks[f"{side}_gradient"] = plan.tensors["gradient"][steps[side][order]]
    return Schedule(plan, tasks, count)


def lane_entries(plan: Plan) -> int:
    """One thread's scratch space, in whole cache lines."""
    return 8 * math.ceil(int(plan.tensors["inner"][plan.steps["product"]].max(initial=1)) / 8)


def scratch_entries(plan: Plan, entries: int) -> int:
    """What threads need after an arena of this size: their lanes, and room for partial sums."""
    return MOST_THREADS * lane_entries(plan) + entries // _SPARE_SHARE
