"""A plan within a given memory, by recomputing messages in place of keeping them."""

import numpy as np

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import FROM_STEP
from beliefd_server.engine.scheduling.checkpoints import FAILED, list_tasks
from beliefd_server.engine.scheduling.pool import BOUNDS, ITEM, Pool
from beliefd_server.engine.scheduling.schedule import TASK, Schedule, scratch_entries
from beliefd_server.jit.arrays import Integers, Stop

_SMALL_SHARE = 16  # of the memory keeps the smallest tensors for good
_MOST_TASKS_PER_STEP = 12
_PER_STEP, _PER_PRODUCT = 60.0, 0.15  # a step's work, counted in entries written or read


def recomputing(plan: Plan, most_bytes: float, stop: Stop) -> Schedule | None:
    """None if even the tensors that one step needs at once do not fit."""
    most = int(most_bytes) // 8
    most -= scratch_entries(plan, most)
    if plan.largest_table >= most:
        return None
    placed, pool = _place_small_tensors(plan, most)
    if pool.bounds["start"][0] > most:
        return None
    steps, sizes = plan.steps, plan.tensors["entries"]
    products = sizes[steps["product"]] * steps["summed_entries"].astype(float)
    touched = sum(sizes[steps[tensor]] for tensor in ("left", "right", "product"))
    work = _PER_STEP + _PER_PRODUCT * products + touched
    tasks = np.empty(_MOST_TASKS_PER_STEP * len(steps), TASK)
    forward_tasks, count = list_tasks(placed, pool, work, tasks, stop)
    if count == FAILED:
        return None

    tasks = tasks[:count]
    repeats = np.bincount(tasks["step"][~tasks["is_backward"]], minlength=len(steps)) - 1
    needs_gradient = plan.tensors["needs_gradient"].astype(float)
    passes = 1 + needs_gradient[steps["left"]] + needs_gradient[steps["right"]]
    repeated = float((repeats * work).sum() / max((passes * work).sum(), 1))
    placed = placed._replace(
        entries=int(pool.bounds["highest"][0]),
        operations=plan.operations + float((repeats * products).sum()),
        estimated_ns=plan.estimated_ns * (1 + repeated),
    )
    return Schedule(placed, tasks, forward_tasks)


def _place_small_tensors(plan: Plan, most: int) -> tuple[Plan, Pool]:
    """They come first in the arena, with the inputs. The rest of it is the pool."""
    tensors = plan.tensors.copy()
    is_product, entries = tensors["source"] == FROM_STEP, tensors["entries"]
    sizes = np.array([entries, entries * tensors["needs_gradient"]])
    ranked = np.flatnonzero(is_product)[np.argsort(entries[is_product], kind="stable")]
    is_large = np.zeros(len(tensors), np.bool_)
    is_large[ranked] = np.cumsum(sizes.sum(axis=0)[ranked]) > most // _SMALL_SHARE
    is_large[plan.roots] = False

    # Each task lists its product's offsets anew, so all products share one place for them.
    offsets = tensors["inner"] * ~tensors["contiguous"] + entries // tensors["inner"]
    lengths = np.append(
        offsets[is_product].max(initial=0), [offsets * ~is_product, *sizes * ~is_large]
    )
    ends = np.cumsum(lengths)
    tensors["offsets"], tensors["values"], tensors["gradient"] = ends[:-1].reshape(3, -1)
    tensors["offsets"][is_product] = 0

    items = np.zeros(2 * len(tensors), ITEM)
    items["size"] = _in_cache_lines(sizes * is_large).ravel()
    items["place"] = ends[len(tensors) : -1]
    items["is_held"][: len(tensors)] = ~is_product
    start = _in_cache_lines(ends[-1])
    bounds = np.array([(start, most, 0, start)], BOUNDS)
    by_place, by_clock = np.empty((2, len(items)), np.int64)
    return plan._replace(tensors=tensors), Pool(items, by_place, by_clock, bounds)


def _in_cache_lines(entries: Integers) -> Integers:
    return (entries + 7) & -8
