"""Placing a plan's large tensors in the same memory, one after another.

A recycled plan is good for one forward pass and one backward pass, after which only its inputs,
roots and their gradients can be read.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import FROM_STEP
from beliefd_server.jit.arrays import Integers, Record, Records, record
from beliefd_server.jit.compiler import inlined, kernel, routine

SLOT = record(start=np.int64, entries=np.int64, is_free=np.bool_)

_SMALL_ARENA = 2**16
_LARGE = 2048
_SLOTS_SEARCHED = 256


class _Pool(NamedTuple):
    """The places of the large tensors. Each array of one number is a counter."""

    slots: Records
    used: Integers
    end: Integers
    """Of the arena so far."""


def recycled(plan: Plan) -> Plan:
    """The plan in less memory, where that is worth the work."""
    if plan.entries < _SMALL_ARENA or plan.estimated_ns == np.inf:
        return plan
    tensors, entries = recycle(plan)
    return plan._replace(tensors=tensors, entries=entries)


@kernel
def recycle(plan: Plan) -> tuple[Records, int]:
    """The tensors with their new places, and the new size of the arena."""
    tensors, counters = plan.tensors.copy(), np.zeros(2, np.int64)
    pool = _Pool(np.zeros(2 * len(plan.steps), SLOT), counters[:1], counters[1:])
    return tensors, _place(plan, tensors, pool)


@routine
def _place(plan: Plan, tensors: Records, pool: _Pool) -> int:
    end = tensors[0].values if len(tensors) else 1  # past the room for lanes
    for tensor in tensors:
        offsets = tensor.inner * (not tensor.contiguous) + tensor.entries // tensor.inner
        tensor.offsets, end = end, (end + offsets + 7) & -8
        if not _is_recycled(tensor):
            tensor.values, tensor.gradient = end, end + tensor.entries
            end += tensor.entries * (1 + tensor.needs_gradient)
    pool.end[0] = (end + 7) & -8

    for step in plan.steps:
        left, right, product = tensors[step.left], tensors[step.right], tensors[step.product]
        product.values = _take(pool, product, product.values)
        if not right.needs_gradient:
            _free(pool, left, left.values)
        if not product.needs_gradient:
            _free(pool, right, right.values)
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        left, right, product = tensors[step.left], tensors[step.right], tensors[step.product]
        if left.needs_gradient:
            left.gradient = _take(pool, left, left.gradient)
        if right.needs_gradient:
            right.gradient = _take(pool, right, right.gradient)
            _free(pool, left, left.values)
        if product.needs_gradient:
            _free(pool, right, right.values)
            _free(pool, product, product.gradient)
    return int(pool.end[0])


@inlined
def _is_recycled(tensor: Record) -> bool:
    return bool(tensor.source == FROM_STEP and tensor.entries >= _LARGE)


@routine
def _take(pool: _Pool, tensor: Record, otherwise: int) -> int:
    """The start of the smallest free slot that holds the tensor, or of a new one."""
    if not _is_recycled(tensor):
        return otherwise
    slots, count = pool.slots, pool.used[0]
    best = count
    for at in range(max(count - _SLOTS_SEARCHED, 0), count):
        fits = slots[at].is_free and tensor.entries <= slots[at].entries <= 4 * tensor.entries
        if fits and (best == count or slots[at].entries < slots[best].entries):
            best = at
    if best == count:
        slots[best].start, slots[best].entries = pool.end[0], (tensor.entries + 7) & -8
        pool.end[0] += slots[best].entries
        pool.used[0] += 1
    slots[best].is_free = False
    return int(slots[best].start)


@routine
def _free(pool: _Pool, tensor: Record, start: int) -> None:
    if _is_recycled(tensor):
        for at in range(max(pool.used[0] - _SLOTS_SEARCHED, 0), pool.used[0]):
            pool.slots[at].is_free |= pool.slots[at].start == start
