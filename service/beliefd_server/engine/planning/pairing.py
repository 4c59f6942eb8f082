"""Planning one step: which operand goes where, what it eliminates, and how both are laid out."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.planning.problem import (
    FROM_STEP,
    KEPT_STAGE,
    MAX_STAGE,
    add_axis,
    begin_tensor,
)
from beliefd_server.jit.arrays import Record, Records, integer, record
from beliefd_server.jit.compiler import inlined, routine

VARIABLE = record(
    stage=np.int64,
    position=np.int64,  # in the elimination order
    uses=np.int64,  # by tensors that no step has read yet
    group=np.int64,  # in the step being planned
    stride=np.int64,  # in the tensor being laid out
)
COUNTS = record(tensors=np.int64, steps=np.int64, axes=np.int64)

NO_GROUP, _LEFT, _RIGHT, _SHARED, _SUMMED, _LANE = range(6)
MOST_LANES = 256  # so that a step's working set stays in the first cache
_ENOUGH_LANES = 16


class Draft(NamedTuple):
    """A plan in the making."""

    tensors: Records
    steps: Records
    axes: Records
    variables: Records
    """The last is the row of a batch."""
    made: Records
    """One record: how many of the tensors, steps and axes are in use."""


@routine
def add_step(draft: Draft, first: int, second: int, stage: int, only: int) -> int:
    """Plan the product of two tensors, and return it. With `only`, eliminate no other variable."""
    if _belongs_left(draft, draft.tensors[second], draft.tensors[first]):
        first, second = second, first
    left, right, made = draft.tensors[first], draft.tensors[second], draft.made[0]
    _assign_groups(draft, left, right, stage, only)
    lanes_are_shared = _choose_lanes(draft, left) == _SHARED

    step, product = draft.steps[made.steps], draft.tensors[made.tensors]
    step.left, step.right, step.product = first, second, made.tensors
    step.maximises, step.at_zeros = stage == MAX_STAGE, False
    begin_tensor(product, made.axes, integer(FROM_STEP))
    product.needs_gradient = left.needs_gradient or right.needs_gradient
    product.varies = left.varies or right.varies

    step.shared_entries = _add_group(draft, product, left, integer(_SHARED))
    end_shared = product.end_axis
    step.left_entries = _add_group(draft, product, left, integer(_LEFT))
    end_left = product.end_axis
    step.right_entries = _add_group(draft, product, right, integer(_RIGHT))
    product.inner_axis = product.end_axis
    product.inner = _add_group(draft, product, left, integer(_LANE))
    end_axis, entries = product.end_axis, product.entries
    step.summed_entries = _add_group(draft, product, left, integer(_SUMMED))
    step.end_summed, product.end_axis, product.entries = product.end_axis, end_axis, entries
    step.right_lanes = product.inner if lanes_are_shared else 1

    for operand, first_own, end_own, lanes in (
        (left, end_shared, end_left, product.inner),
        (right, end_left, product.inner_axis, step.right_lanes),
    ):
        set_strides(draft, product.inner_axis, end_axis, integer(1))
        stride = set_strides(draft, end_axis, step.end_summed, lanes)
        stride = set_strides(draft, first_own, end_own, stride)
        set_strides(draft, product.first_axis, end_shared, stride)
        lay_out(draft, operand)

    for at in range(product.first_axis, step.end_summed):
        draft.variables[draft.axes[at].variable].group = NO_GROUP
    made.steps, made.tensors, made.axes = made.steps + 1, made.tensors + 1, step.end_summed
    return int(step.product)


@inlined
def set_strides(draft: Draft, first_axis: int, end_axis: int, stride: int) -> int:
    """Nest these axes around a block of `stride` entries, and return the new block's size."""
    for at in range(end_axis - 1, first_axis - 1, -1):
        draft.variables[draft.axes[at].variable].stride = stride
        stride *= draft.axes[at].length
    return stride


@routine
def lay_out(draft: Draft, tensor: Record) -> None:
    """Have a step scatter its product to the strides just set, or an input be gathered so."""
    axes, variables = draft.axes, draft.variables
    for at in range(tensor.first_axis, tensor.end_axis):
        variable, length, stride = axes[at].variable, axes[at].length, axes[at].stride
        if tensor.source == FROM_STEP:
            axes[at].stride = variables[variable].stride
            continue
        while (
            at > tensor.first_axis
            and variables[axes[at - 1].variable].stride < variables[variable].stride
        ):
            axes[at] = axes[at - 1]
            at -= 1
        axes[at].variable, axes[at].length, axes[at].stride = variable, length, stride


@routine
def shared_entries(draft: Draft, first: Record, second: Record) -> int:
    """The size of the axes that two tensors have in common."""
    entries = 1
    for at in range(first.first_axis, first.end_axis):
        for other in range(second.first_axis, second.end_axis):
            if draft.axes[at].variable == draft.axes[other].variable:
                entries *= draft.axes[at].length
    return entries


@inlined
def _has_rows(draft: Draft, tensor: Record) -> bool:
    """The row is the last axis of every tensor that has it."""
    return bool(
        tensor.end_axis > tensor.first_axis
        and draft.axes[tensor.end_axis - 1].variable == len(draft.variables) - 1
    )


@inlined
def _belongs_left(draft: Draft, tensor: Record, other: Record) -> bool:
    if _has_rows(draft, tensor) != _has_rows(draft, other):
        return _has_rows(draft, tensor)
    return bool(tensor.entries > other.entries)


@inlined
def _assign_groups(draft: Draft, left: Record, right: Record, stage: int, only: int) -> None:
    for at in range(left.first_axis, left.end_axis):
        draft.variables[draft.axes[at].variable].group = _LEFT
    for at in range(right.first_axis, right.end_axis):
        index = draft.axes[at].variable
        variable = draft.variables[index]
        if variable.group == NO_GROUP:
            variable.group = _RIGHT
            continue
        variable.uses -= 1
        is_due = variable.stage == stage != KEPT_STAGE and (only < 0 or only == index)
        variable.group = _SUMMED if is_due and variable.uses == 1 else _SHARED


@inlined
def _choose_lanes(draft: Draft, left: Record) -> int:
    """Move the last axes of the best group to the lanes, and return that group.

    Where the summed axes are the only long ones there are no lanes, and the step is dot products.
    """
    if _has_rows(draft, left):
        row = draft.variables[-1]
        group, row.group = row.group, _LANE
        return int(group)
    own, first_own = _trailing(draft, left, integer(_LEFT))
    shared, first_shared = _trailing(draft, left, integer(_SHARED))
    summed, _ = _trailing(draft, left, integer(_SUMMED))
    if own >= min(_ENOUGH_LANES, max(shared, summed)):
        group, first = _LEFT, first_own
    elif shared >= min(_ENOUGH_LANES, summed):
        group, first = _SHARED, first_shared
    else:
        return NO_GROUP
    for at in range(first, left.end_axis):
        variable = draft.variables[draft.axes[at].variable]
        if variable.group == group:
            variable.group = _LANE
    return group


@inlined
def _trailing(draft: Draft, tensor: Record, group: int) -> tuple[int, int]:
    """The size of as many of a group's last axes as fit in the lanes, and the first of them."""
    entries, first = 1, tensor.end_axis
    for at in range(tensor.end_axis - 1, tensor.first_axis - 1, -1):
        axis = draft.axes[at]
        if draft.variables[axis.variable].group == group:
            if entries >= _ENOUGH_LANES and entries * axis.length > MOST_LANES:
                break
            entries, first = entries * axis.length, at
    return entries, first


@inlined
def _add_group(draft: Draft, product: Record, operand: Record, group: int) -> int:
    entries = 1
    for at in range(operand.first_axis, operand.end_axis):
        axis = draft.axes[at]
        if draft.variables[axis.variable].group == group:
            add_axis(product, draft.axes, axis.variable, axis.length, integer(0))
            entries *= axis.length
    return entries
