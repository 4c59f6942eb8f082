"""Placing a plan's large tensors in the same memory, one after another.

A recycled plan is good for one forward pass and one backward pass, after which only its inputs,
roots and their gradients can be read.
"""

import numpy as np

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import FROM_STEP
from beliefd_server.jit.arrays import Record, Records, record
from beliefd_server.jit.compiler import inlined, kernel, routine

SLOT = record(start=np.int64, entries=np.int64, is_free=np.bool_)
"""The first slot stands for all the others: its `start` is their end, its `entries` their count."""

_LARGE = 2048
_SLOTS_SEARCHED = 256


@kernel
def recycle(plan: Plan) -> int:
    """Move the tensors, and return the new size of the arena."""
    return _place(plan, np.zeros(2 * len(plan.steps) + 1, SLOT))


@routine
def _place(plan: Plan, slots: Records) -> int:
    tensors = plan.tensors
    end = tensors[0].values if len(tensors) else 1  # past the room for lanes
    for tensor in tensors:
        offsets = tensor.inner * (not tensor.contiguous) + tensor.entries // tensor.inner
        tensor.offsets, end = end, (end + offsets + 7) & -8
        if not _is_recycled(tensor):
            tensor.values, tensor.gradient = end, end + tensor.entries
            end += tensor.entries * (1 + tensor.wanted)
    slots[0].start, slots[0].entries = (end + 7) & -8, 1

    for step in plan.steps:
        left, right, product = tensors[step.left], tensors[step.right], tensors[step.product]
        product.values = _take(slots, product, product.values)
        if not right.wanted:
            _free(slots, left, left.values)
        if not product.wanted:
            _free(slots, right, right.values)
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        left, right, product = tensors[step.left], tensors[step.right], tensors[step.product]
        if left.wanted:
            left.gradient = _take(slots, left, left.gradient)
        if right.wanted:
            right.gradient = _take(slots, right, right.gradient)
            _free(slots, left, left.values)
        if product.wanted:
            _free(slots, right, right.values)
            _free(slots, product, product.gradient)
    return int(slots[0].start)


@inlined
def _is_recycled(tensor: Record) -> bool:
    return bool(tensor.source == FROM_STEP and tensor.entries >= _LARGE)


@routine
def _take(slots: Records, tensor: Record, otherwise: int) -> int:
    """The start of the smallest free slot that holds the tensor, or of a new one."""
    if not _is_recycled(tensor):
        return otherwise
    head, best = slots[0], 0
    for at in range(max(head.entries - _SLOTS_SEARCHED, 1), head.entries):
        fits = slots[at].is_free and tensor.entries <= slots[at].entries <= 4 * tensor.entries
        if fits and (best == 0 or slots[at].entries < slots[best].entries):
            best = at
    if best == 0:
        best = head.entries
        slots[best].start, slots[best].entries = head.start, (tensor.entries + 7) & -8
        head.start, head.entries = head.start + slots[best].entries, head.entries + 1
    slots[best].is_free = False
    return int(slots[best].start)


@routine
def _free(slots: Records, tensor: Record, start: int) -> None:
    if _is_recycled(tensor):
        for at in range(max(slots[0].entries - _SLOTS_SEARCHED, 1), slots[0].entries):
            slots[at].is_free |= slots[at].start == start
