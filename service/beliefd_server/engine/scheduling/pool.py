"""Places for a plan's large tensors in a fixed stretch of the arena, with eviction."""

from typing import NamedTuple

import numpy as np

from beliefd_server.jit.arrays import Integers, Records, record
from beliefd_server.jit.compiler import inlined, routine

NO_PLACE = -1

ITEM = record(
    size=np.int64,  # 0 for a small one, which has a place of its own for good
    place=np.int64,
    is_held=np.bool_,
    is_pinned=np.bool_,  # a gradient, or an operand of a step that is waiting to run
    clock=np.float64,  # the work of the first forward pass, up to and with this tensor
    loss=np.float64,  # what evicting it would cost
)
"""A tensor's values, or its gradient."""

BOUNDS = record(start=np.int64, end=np.int64, count=np.int64, highest=np.int64)


class Pool(NamedTuple):
    items: Records
    by_place: Integers
    """The large items that are held."""
    by_clock: Integers
    """The same, as they were first computed. A gradient has its tensor's clock."""
    bounds: Records


@routine
def take(pool: Pool, index: int, clock: float) -> bool:
    """Give an item a place, evicting what is least missed. The backward pass is at `clock`."""
    items, bounds, item = pool.items, pool.bounds[0], pool.items[index]
    if item.size:
        first, end = _cheapest_window(pool, item.size, np.inf)
        if first == NO_PLACE:
            _weigh(pool, clock)
            first, end = _cheapest_window(pool, item.size, 0.0)
        if first == NO_PLACE:
            return False
        for _ in range(end - first):
            release(pool, pool.by_place[first])
        item.place = _end_of(pool, first - 1)
        later = bounds.count
        while later and items[pool.by_clock[later - 1]].clock > item.clock:
            later -= 1
        _insert(pool.by_place, bounds.count, first, index)
        _insert(pool.by_clock, bounds.count, later, index)
        bounds.count, bounds.highest = bounds.count + 1, max(bounds.highest, item.place + item.size)
    item.is_held = True
    return True


@routine
def release(pool: Pool, index: int) -> None:
    item, bounds = pool.items[index], pool.bounds[0]
    if item.size and item.is_held:
        _remove(pool.by_place, bounds.count, index)
        _remove(pool.by_clock, bounds.count, index)
        item.is_held, bounds.count = False, bounds.count - 1


@inlined
def _weigh(pool: Pool, clock: float) -> None:
    """A checkpoint is worth the gap that it would leave, the more the sooner it is needed."""
    before, count = 0.0, pool.bounds[0].count
    for at in range(count):
        item = pool.items[pool.by_clock[at]]
        after = pool.items[pool.by_clock[at + 1]].clock if at + 1 < count else clock
        item.loss = (after - before + 1) / (abs(clock - item.clock) + 1)
        before = item.clock


@routine
def _cheapest_window(pool: Pool, size: int, surcharge: float) -> tuple[int, int]:
    """The run of `by_place` whose eviction frees this size. An infinite surcharge evicts none."""
    bounds, best, least, tightest = pool.bounds[0], (NO_PLACE, NO_PLACE), np.inf, 0
    for first in range(bounds.count + 1):
        start, end, loss = _end_of(pool, first - 1), first, 0.0
        while end < bounds.count and _start_of(pool, end) - start < size and loss < np.inf:
            item = pool.items[pool.by_place[end]]
            end, loss = end + 1, np.inf if item.is_pinned else loss + item.loss + surcharge
        room = _start_of(pool, end) - start
        if room >= size and (loss < least or (loss == least and room < tightest)):
            best, least, tightest = (first, end), loss, room
    return best


@inlined
def _start_of(pool: Pool, at: int) -> int:
    bounds = pool.bounds[0]
    return int(pool.items[pool.by_place[at]].place if at < bounds.count else bounds.end)


@inlined
def _end_of(pool: Pool, at: int) -> int:
    if at < 0:
        return int(pool.bounds[0].start)
    item = pool.items[pool.by_place[at]]
    return int(item.place + item.size)


@inlined
def _insert(indices: Integers, count: int, at: int, index: int) -> None:
    for later in range(count, at, -1):
        indices[later] = indices[later - 1]
    indices[at] = index


@inlined
def _remove(indices: Integers, count: int, index: int) -> None:
    at = count - 1
    while indices[at] != index:
        at -= 1
    for later in range(at, count - 1):
        indices[later] = indices[later + 1]
