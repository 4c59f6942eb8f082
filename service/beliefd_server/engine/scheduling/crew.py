"""Running tasks on several threads. The leader cuts a large step into parts, and all claim them.

The leader waits only for parts that have been claimed, so helpers may come and go at any time.
The parts do not depend on who runs them, and so neither does the answer.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.contraction import (
    ArenaView,
    Part,
    contract,
    differentiate,
    list_offsets,
    view_arena,
)
from beliefd_server.engine.dense.semiring import LOG_SUM, SUM, add_scaled
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.scheduling.rescaling import keep_in_range, rescale
from beliefd_server.jit.arrays import Floats, Integers, Record, Records, Stop, integer, record
from beliefd_server.jit.atomics import exchange, fetch_add, load
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

NOTICE = record(
    step=np.int64,
    is_backward=np.bool_,
    in_logs=np.bool_,
    parts=np.int64,
    splits_left=np.bool_,  # else its shared entries
)

_PRODUCTS_PER_PART = 2**13
_MOST_PARTS, _ENOUGH_PARTS = 32, 8
_PRODUCTS_PER_COPY = 16  # of an entry of the right operand, for a partial sum to be worth adding

# In spins, each about a nanosecond.
_HELPERS_PATIENCE = 500_000
_HELPERS_SHIFT = 5_000_000
_STALL = 2_000_000


class Crew(NamedTuple):
    plan: Plan
    """With a copy of the tensors, which follows them from place to place."""
    ranges: Records
    arena: Floats
    lanes: int
    """Each thread has scratch space of this size, at the plan's end."""
    spare: int
    """From here to the arena's end is room for partial sums of a gradient."""
    notice: Records
    """The step at hand. It changes only while no part is open."""
    unclaimed: Integers
    """Counters: of the step's parts, and of the times that a helper has kept the leader waiting."""
    unfinished: Integers
    stalls: Integers
    stop: Stop


@kernel
def work(crew: Crew, member: int, tasks: Records, in_logs: bool) -> bool:
    """Member 0 leads these tasks, and says if the numbers stayed in range.

    Any other helps for a while, and says if it was kept busy.
    """
    view = view_arena(crew.arena, crew.stop)
    lanes = pointer(crew.arena, crew.plan.entries + member * crew.lanes)
    view = ArenaView(view.numbers, view.offsets, lanes, view.stop)
    if member:
        return _help(crew, view)
    crew.notice[0].in_logs = in_logs
    for task in tasks:  # noqa: SIM110, as numba has no `all` of a generator
        if is_stopped(view.stop) or not _lead(crew, view, task):
            return False
    return True


@inlined
def _help(crew: Crew, view: ArenaView) -> bool:
    idle = spent = 0
    while idle < _HELPERS_PATIENCE and spent < _HELPERS_SHIFT:
        products = _claim_parts(crew, view)
        idle, spent = 0 if products else idle + 1, spent + products + 1
    return idle < _HELPERS_PATIENCE


@inlined
def _lead(crew: Crew, view: ArenaView, task: Record) -> bool:
    tensors, step, notice = crew.plan.tensors, crew.plan.steps[task.step], crew.notice[0]
    product, own = tensors[step.product], crew.ranges[step.product]
    if task.is_backward:
        tensors[step.left].gradient = task.left_gradient
        tensors[step.right].gradient = task.right_gradient
        rescale(view, product.gradient, product.entries, own.exponent)
    else:
        product.values = task.values
        if not (notice.in_logs or own.is_known or keep_in_range(view, tensors, crew.ranges, step)):
            return False
    list_offsets(view, crew.plan.axes, product)
    notice.step, notice.is_backward = task.step, task.is_backward
    _cut(crew, step, notice)
    if notice.parts == 1:
        _run_part(crew, view, integer(0))
    else:
        _share_out(crew, view)
    if not task.is_backward:
        rescale(view, product.values, product.entries, own.exponent)
    elif notice.splits_left:
        _add_partial_sums(crew, view, tensors[step.right])
    return True


@inlined
def _cut(crew: Crew, step: Record, notice: Record) -> None:
    """Along the shared entries if they are enough, as those parts need no partial sums."""
    right, products = crew.plan.tensors[step.right], _products(crew, step)
    wanted = max(min(products // _PRODUCTS_PER_PART, _MOST_PARTS), 1)
    by_shared, by_left = min(wanted, step.shared_entries), min(wanted, step.left_entries)
    if notice.is_backward and right.needs_gradient and by_left > 1:
        copies = min(len(crew.arena) - crew.spare, products // _PRODUCTS_PER_COPY) // right.entries
        by_left = min(by_left, 1 + copies)
    notice.splits_left = by_shared < min(by_left, _ENOUGH_PARTS)
    notice.parts = by_left if notice.splits_left else by_shared


@inlined
def _share_out(crew: Crew, view: ArenaView) -> None:
    exchange(crew.unfinished, crew.notice[0].parts)
    exchange(crew.unclaimed, crew.notice[0].parts)
    products, spins = _claim_parts(crew, view), 0
    while load(crew.unfinished):
        spins += 1
    if spins > _STALL + products:
        fetch_add(crew.stalls, 1)


@inlined
def _claim_parts(crew: Crew, view: ArenaView) -> int:
    """Run parts until none is left, and return their multiplications."""
    products = 0
    while load(crew.unclaimed) > 0:
        left = fetch_add(crew.unclaimed, -1)
        if left > 0:
            notice = crew.notice[0]
            products += _products(crew, crew.plan.steps[notice.step]) // notice.parts
            _run_part(crew, view, notice.parts - left)
            fetch_add(crew.unfinished, -1)
    return products


@routine
def _run_part(crew: Crew, view: ArenaView, index: int) -> None:
    tensors, notice = crew.plan.tensors, crew.notice[0]
    step = crew.plan.steps[notice.step]
    right, start = tensors[step.right], integer(0)
    entries = step.left_entries if notice.splits_left else step.shared_entries
    first, end = entries * index // notice.parts, entries * (index + 1) // notice.parts
    if notice.splits_left:
        gradient = crew.spare + (index - 1) * right.entries if index else right.gradient
        part = Part(start, step.shared_entries, first, end, gradient)
    else:
        part = Part(first, end, start, step.left_entries, right.gradient)
    if notice.in_logs and notice.is_backward:
        differentiate(LOG_SUM, view, tensors, step, part)
    elif notice.in_logs:
        contract(LOG_SUM, view, tensors, step, part)
    elif notice.is_backward:
        differentiate(SUM, view, tensors, step, part)
    else:
        contract(SUM, view, tensors, step, part)


@inlined
def _add_partial_sums(crew: Crew, view: ArenaView, right: Record) -> None:
    gradient = pointer(view.numbers, right.gradient)
    for index in range(crew.notice[0].parts - 1 if right.needs_gradient else 0):
        partial = pointer(view.numbers, crew.spare + index * right.entries)
        if crew.notice[0].in_logs:
            add_scaled(LOG_SUM, gradient, partial, 0.0, right.entries)
        else:
            add_scaled(SUM, gradient, partial, 1.0, right.entries)


@inlined
def _products(crew: Crew, step: Record) -> int:
    return int(crew.plan.tensors[step.product].entries * step.summed_entries)
