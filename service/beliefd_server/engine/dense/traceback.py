"""Reading states off a finished forward pass, from the last step to the first."""

import numpy as np

from beliefd_server.engine.dense.semiring import semiring_of, times
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Record
from beliefd_server.jit.compiler import inlined, kernel
from beliefd_server.jit.intrinsics import pointer


@kernel
def trace_best(plan: Plan, arena: Floats, in_logs: bool, states: Integers) -> None:
    """Set each maximised variable to its best state, given the kept variables' in `states`."""
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        if not step.maximises or step.summed_entries == 1:
            continue
        left, right = locate(plan, arena, step, states)
        semiring, lanes = semiring_of(step.maximises, in_logs), plan.tensors[step.product].inner
        product = plan.tensors[step.product]
        known_maximum = arena[product.values] if product.entries == 1 else np.inf
        best, best_value = 0, -np.inf
        for choice in range(step.summed_entries):
            value = times(semiring, left[choice * lanes], right[choice * step.right_lanes])
            if value > best_value:
                best, best_value = choice, value
            if value == known_maximum:
                break
        assign(plan, step, best, states)


@inlined
def locate(plan: Plan, arena: Floats, step: Record, states: Integers) -> tuple[Pointer, Pointer]:
    """Both operands at the states of the product's variables and the first summed entry.

    The other summed entries follow at strides of the product's `inner`, and of `right_lanes`.
    """
    product = plan.tensors[step.product]
    outer = lane = 0
    for at in range(product.first_axis, product.inner_axis):
        outer = outer * plan.axes[at].length + states[plan.axes[at].variable]
    for at in range(product.inner_axis, product.end_axis):
        lane = lane * plan.axes[at].length + states[plan.axes[at].variable]
    block, column = divmod(outer, step.right_entries)
    right_block = block // step.left_entries * step.right_entries + column
    left = block * step.summed_entries * product.inner + lane
    right = right_block * step.summed_entries * step.right_lanes + lane * (step.right_lanes > 1)
    return (
        pointer(arena, plan.tensors[step.left].values + left),
        pointer(arena, plan.tensors[step.right].values + right),
    )


@inlined
def assign(plan: Plan, step: Record, choice: int, states: Integers) -> None:
    """Set the variables that a step eliminates to the states of one of its summed entries."""
    for at in range(step.end_summed - 1, plan.tensors[step.product].end_axis - 1, -1):
        choice, states[plan.axes[at].variable] = divmod(choice, plan.axes[at].length)
