"""Running a plan: a forward pass for the total, a backward pass for the inputs' posteriors."""

import math

import numpy as np

from beliefd_server.engine.dense.contraction import (
    ArenaView,
    contract,
    differentiate,
    gather,
    list_offsets,
    offset_of,
    outer_offsets,
    view_arena,
    whole,
)
from beliefd_server.engine.dense.semiring import (
    LOG_MAX,
    SMALLEST_TRUSTED,
    SUM,
    add_products,
    fill,
    semiring_of,
)
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import ALL_ONES, FROM_STEP, FROM_TABLES, TARGET
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Record, Stop
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer


@kernel
def forward(
    plan: Plan,
    arena: Floats,
    tables: Floats,
    likelihoods: Floats,
    in_logs: bool,
    again: bool,
    stop: Stop,
    shifts: Integers | None = None,
) -> float:
    """Compute every tensor, and return the logarithm of the roots' product.

    In plain numbers, minus infinity says only that a root is too small to trust.
    `again` says that the arena holds the last run, so that only what varies is redone.
    `shifts` moves each input within its source, to the slice for other observed states.
    """
    view = view_arena(arena, stop)
    for index, tensor in enumerate(plan.tensors):
        if is_stopped(stop):
            return -np.inf
        if not again:
            list_offsets(view, plan.axes, tensor)
        if tensor.source == ALL_ONES:
            fill(pointer(arena, tensor.values), 0.0 if in_logs else 1.0, tensor.entries)
        elif tensor.source != FROM_STEP and (tensor.varies or not again):
            source = pointer(tables, 0) if tensor.source == FROM_TABLES else pointer(likelihoods, 0)
            _load(view, tensor, pointer(source, _source_start(tensor, index, shifts)))
    for step in plan.steps:
        if again and not plan.tensors[step.product].varies:
            continue
        # The two semirings that nearly all the time goes to get loops of their own.
        semiring, part = semiring_of(step.maximises, in_logs), whole(plan.tensors, step)
        if semiring == SUM:
            contract(SUM, view, plan.tensors, step, part)
        elif semiring == LOG_MAX:
            contract(LOG_MAX, view, plan.tensors, step, part)
        else:
            contract(semiring, view, plan.tensors, step, part)
        if is_stopped(stop):
            return -np.inf

    log_total, product = 0.0, 1.0
    for root in plan.roots:
        value = arena[plan.tensors[root].values]
        if in_logs:
            log_total += value
        elif value < SMALLEST_TRUSTED:
            return -np.inf
        elif product * value < SMALLEST_TRUSTED:  # a logarithm for every root would be slow
            log_total, product = log_total + math.log(product), value
        else:
            product *= value
    return log_total + math.log(product)


@kernel
def backward(plan: Plan, arena: Floats, in_logs: bool, weight: float, stop: Stop) -> None:
    """Compute the needed gradients of `weight` times the logarithm of the roots' product.

    Where the plan has a result, the caller has set that tensor's gradient.
    """
    view = view_arena(arena, stop)
    for index in plan.roots:
        root = plan.tensors[index]
        if root.needs_gradient:
            value = arena[root.values]
            arena[root.gradient] = math.log(weight) - value if in_logs else weight / value
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        if plan.tensors[step.product].needs_gradient and not is_stopped(stop):
            semiring, part = semiring_of(step.maximises, in_logs), whole(plan.tensors, step)
            if semiring == SUM:
                differentiate(SUM, view, plan.tensors, step, part)
            else:
                differentiate(semiring, view, plan.tensors, step, part)


@kernel
def collect(
    plan: Plan,
    arena: Floats,
    source: int,
    into: Floats,
    in_logs: bool,
    stop: Stop,
    shifts: Integers | None = None,
) -> None:
    """Add the posterior of each asked input from `source` to `into`, laid out like that source."""
    view = view_arena(arena, stop)
    for index, tensor in enumerate(plan.tensors):
        if tensor.needs_gradient and tensor.source == source:
            values, gradient = pointer(arena, tensor.values), pointer(arena, tensor.gradient)
            sink = pointer(into, _source_start(tensor, index, shifts))
            for outer in range(tensor.entries // tensor.inner):
                if is_stopped(stop):
                    return
                if tensor.contiguous and not in_logs:
                    run = pointer(sink, outer_offsets(view, tensor)[outer])
                    add_products(SUM, run, values, gradient, tensor.inner)
                else:
                    for inner in range(tensor.inner):
                        value, slope = values[inner], gradient[inner]
                        posterior = math.exp(value + slope) if in_logs else value * slope
                        sink[offset_of(view, tensor, outer, inner)] += posterior
                values, gradient = pointer(values, tensor.inner), pointer(gradient, tensor.inner)


@kernel
def normalise_targets(
    state_start: Integers, observed: Integers, roles: Integers, posteriors: Floats
) -> None:
    """Remove the rounding from each target's sum. An observed target is a point mass."""
    for variable in range(len(roles)):
        if roles[variable] & TARGET:
            if observed[variable] >= 0:
                posteriors[state_start[variable] + observed[variable]] = 1.0
            total = 0.0
            for at in range(state_start[variable], state_start[variable + 1]):
                total += posteriors[at]
            for at in range(state_start[variable], state_start[variable + 1]):
                posteriors[at] /= total


@inlined
def _source_start(tensor: Record, index: int, shifts: Integers | None) -> int:
    if shifts is None:
        return int(tensor.source_start)
    return int(tensor.source_start + shifts[index])


@routine
def _load(view: ArenaView, tensor: Record, source: Pointer) -> None:
    places = outer_offsets(view, tensor)
    for outer in range(tensor.entries // tensor.inner):
        into = pointer(view.numbers, tensor.values + outer * tensor.inner)
        gather(view, tensor, into, pointer(source, places[outer]))
        if is_stopped(view.stop):
            return
