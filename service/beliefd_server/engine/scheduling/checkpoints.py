"""Listing a plan's tasks while its large tensors compete for a pool (tensor rematerialisation).

The forward pass goes depth first, and keeps every tensor until its place is needed. The backward
pass recomputes what it finds missing, from the nearest tensors that are still held.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.scheduling.pool import Pool, release, take
from beliefd_server.jit.arrays import Floats, Integers, Records, Stop, record
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

FAILED = -1

_NODE = record(
    step=np.int64,  # that makes the tensor
    first=np.int64,  # its operands, in the order in which to compute them
    second=np.int64,
    peak=np.int64,  # the memory that computing it takes
    is_operand=np.bool_,
)
_TALLY = record(tasks=np.int64, clock=np.float64, backward_clock=np.float64)


class _Listing(NamedTuple):
    plan: Plan
    pool: Pool
    """Its items are every tensor's values, and then every gradient."""
    nodes: Records
    work: Floats
    tasks: Records
    waiting: Integers
    tally: Records


@kernel
def list_tasks(plan: Plan, pool: Pool, work: Floats, tasks: Records, stop: Stop) -> tuple[int, int]:
    """The number of tasks in the forward pass, and in all. FAILED if pool or list is too small.

    `work` is each step's, and above zero.
    """
    count = len(plan.tensors)
    nodes, waiting, tally = np.zeros(count, _NODE), np.empty(count, np.int64), np.zeros(1, _TALLY)
    listing = _Listing(plan, pool, nodes, work, tasks, waiting, tally)
    _order_operands(listing)
    for step in plan.steps:
        if not nodes[step.product].is_operand and not _compute(listing, step.product, stop):
            return FAILED, FAILED
    forward_tasks = tally[0].tasks
    for at in range(forward_tasks - 1, -1, -1):
        if not _differentiate(listing, tasks[at].step, stop):
            return FAILED, FAILED
    return forward_tasks, listing.tally[0].tasks


@inlined
def _order_operands(listing: _Listing) -> None:
    """Sethi and Ullman's rule: first the operand that gives back more memory once it is made."""
    nodes, items = listing.nodes, listing.pool.items
    for index in range(len(listing.plan.steps)):
        step = listing.plan.steps[index]
        first, second, node = step.left, step.right, nodes[step.product]
        if nodes[first].peak - items[first].size < nodes[second].peak - items[second].size:
            first, second = second, first
        node.step, node.first, node.second = index, first, second
        nodes[first].is_operand = nodes[second].is_operand = True
        last = max(nodes[second].peak, items[second].size + items[step.product].size)
        node.peak = max(nodes[first].peak, items[first].size + last)
        listing.tally[0].backward_clock += listing.work[index]


@routine
def _compute(listing: _Listing, wanted: int, stop: Stop) -> bool:
    """List the steps that bring a tensor into the pool, and pin it there."""
    items, tally, waiting = listing.pool.items, listing.tally[0], listing.waiting
    waiting[0], depth = wanted, 1
    while depth:
        index = waiting[depth - 1]
        item, node = items[index], listing.nodes[index]
        if item.is_held:
            item.is_pinned, depth = True, depth - 1
        elif not (items[node.first].is_pinned and items[node.second].is_pinned):
            waiting[depth] = node.second if items[node.first].is_pinned else node.first
            depth += 1
        else:
            if item.clock == 0:
                item.clock = tally.clock = tally.clock + listing.work[node.step]
            is_placed = take(listing.pool, index, tally.backward_clock)
            if not is_placed or tally.tasks == len(listing.tasks) or is_stopped(stop):
                return False
            task, tally.tasks = listing.tasks[tally.tasks], tally.tasks + 1
            task.step, task.is_backward, task.values = node.step, False, item.place
            for operand in (node.first, node.second):
                items[operand].is_pinned = False
                if not listing.plan.tensors[index].needs_gradient:
                    release(listing.pool, operand)
    return True


@inlined
def _differentiate(listing: _Listing, index: int, stop: Stop) -> bool:
    pool, tensors, tally = listing.pool, listing.plan.tensors, listing.tally[0]
    step, gradients = listing.plan.steps[index], len(tensors)
    if not tensors[step.product].needs_gradient:
        return True
    release(pool, step.product)
    tally.backward_clock, node = pool.items[step.product].clock, listing.nodes[step.product]
    for operand in (node.first, node.second):
        is_read = operand == step.right or tensors[step.right].needs_gradient
        if is_read and not _compute(listing, operand, stop):
            return False
    for operand in (step.left, step.right):
        gradient = pool.items[gradients + operand]
        gradient.clock, gradient.is_pinned = pool.items[operand].clock, True
        if not take(pool, gradients + operand, tally.backward_clock):
            return False
    if tally.tasks == len(listing.tasks):
        return False
    task, tally.tasks = listing.tasks[tally.tasks], tally.tasks + 1
    task.step, task.is_backward = index, True
    task.left_gradient = pool.items[gradients + step.left].place
    task.right_gradient = pool.items[gradients + step.right].place
    for done in (step.left, step.right, gradients + step.product):
        release(pool, done)
    return True
