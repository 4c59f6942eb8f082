"""Running one step of a plan, forwards and backwards. `plan.py` describes the layout."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.semiring import (
    add_dot,
    add_products,
    add_rows,
    add_scaled,
    fill,
    zero,
)
from beliefd_server.jit.arrays import Floats, Pointer, Record, Records, Stop, integer
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import integers, is_stopped, pointer

_RUN_BETWEEN_POLLS = 2**16


class ArenaView(NamedTuple):
    """The arena, as the two kinds of number that it holds."""

    numbers: Pointer
    """Values and gradients."""
    offsets: Pointer
    lanes: Pointer
    """Scratch space for one row of lanes."""
    stop: Pointer


class Part(NamedTuple):
    """Some of a step's blocks. Threads can run different parts at once."""

    first_shared: int
    end_shared: int
    first_left: int
    end_left: int
    right_gradient: int
    """Where it goes. Parts with the same shared entries each need a place of their own."""


@inlined
def view_arena(arena: Floats, stop: Stop) -> ArenaView:
    numbers = pointer(arena, 0)
    return ArenaView(numbers, integers(numbers), numbers, pointer(stop, 0))


@inlined
def whole(tensors: Records, step: Record) -> Part:
    first = integer(0)
    return Part(first, step.shared_entries, first, step.left_entries, tensors[step.right].gradient)


@routine
def list_offsets(view: ArenaView, axes: Records, tensor: Record) -> None:
    """Tabulate where each of a tensor's entries lies: its outer offset plus its inner one."""
    if not tensor.contiguous:
        _list_sums(inner_offsets(view, tensor), axes, tensor.inner_axis, tensor.end_axis)
    _list_sums(outer_offsets(view, tensor), axes, tensor.first_axis, tensor.inner_axis)


@inlined
def extend_offsets(offsets: Pointer, count: int, length: int, stride: int) -> int:
    """Nest `count` offsets inside one more axis, and return how many there are now."""
    for done in range(count * (length - 1)):
        offsets[count + done] = offsets[done] + stride
    return count * length


@inlined
def inner_offsets(view: ArenaView, tensor: Record) -> Pointer:
    return pointer(view.offsets, tensor.offsets)


@inlined
def outer_offsets(view: ArenaView, tensor: Record) -> Pointer:
    return pointer(view.offsets, tensor.offsets + (0 if tensor.contiguous else tensor.inner))


@inlined
def offset_of(view: ArenaView, tensor: Record, outer: int, inner: int) -> int:
    within = inner if tensor.contiguous else inner_offsets(view, tensor)[inner]
    return int(outer_offsets(view, tensor)[outer] + within)


@inlined
def fill_arena(view: ArenaView, start: int, value: float, count: int) -> None:
    """In runs, since a long fill of fresh pages would outlast a deadline."""
    for done in range(0, count, _RUN_BETWEEN_POLLS):
        if not is_stopped(view.stop):
            fill(pointer(view.numbers, start + done), value, min(count - done, _RUN_BETWEEN_POLLS))


@inlined
def gather(view: ArenaView, tensor: Record, into: Pointer, source: Pointer) -> None:
    """Copy one run of a tensor's inner entries from where they lie."""
    if tensor.contiguous:
        for at in range(tensor.inner):
            into[at] = source[at]
    else:
        offsets = inner_offsets(view, tensor)
        for at in range(tensor.inner):
            into[at] = source[offsets[at]]


@routine
def contract(semiring: int, view: ArenaView, tensors: Records, step: Record, part: Part) -> None:
    """Compute the step's product. A constant semiring gets loops compiled for it alone."""
    product = tensors[step.product]
    lanes, summed, right_lanes = product.inner, step.summed_entries, step.right_lanes
    inner = inner_offsets(view, product)
    for shared in range(part.first_shared, part.end_shared):
        first_right = tensors[step.right].values + _right_block(step, shared)
        first_block = shared * step.left_entries + part.first_left
        left = pointer(view.numbers, tensors[step.left].values + first_block * summed * lanes)
        places = pointer(outer_offsets(view, product), first_block * step.right_entries)
        for _ in range(part.end_left - part.first_left):
            right = pointer(view.numbers, first_right)
            for column in range(step.right_entries):
                place = pointer(view.numbers, product.values + places[column])
                total = place if product.contiguous else view.lanes
                fill(total, zero(semiring), lanes)
                if lanes == 1:
                    add_dot(semiring, total, left, right, summed)
                elif right_lanes > 1:
                    for at in range(0, summed * lanes, lanes):
                        add_products(semiring, total, pointer(left, at), pointer(right, at), lanes)
                else:
                    add_rows(semiring, total, left, right, summed, lanes)
                if not product.contiguous:
                    for lane in range(lanes):
                        place[inner[lane]] = total[lane]
                if is_stopped(view.stop):
                    return
                right = pointer(right, summed * right_lanes)
            left, places = pointer(left, summed * lanes), pointer(places, step.right_entries)


@routine
def differentiate(
    semiring: int, view: ArenaView, tensors: Records, step: Record, part: Part
) -> None:
    """From the gradient of the step's product, compute those of the operands that need one.

    Unless the step says `at_zeros`, the gradient of an entry that is zero may be left zero, since
    a posterior is their product.
    """
    product, left, right = tensors[step.product], tensors[step.left], tensors[step.right]
    block, right_block = step.summed_entries * product.inner, step.summed_entries * step.right_lanes
    if right.needs_gradient:
        first, end = _right_block(step, part.first_shared), _right_block(step, part.end_shared)
        fill_arena(view, part.right_gradient + first, zero(semiring), end - first)
    for shared in range(part.first_shared, part.end_shared):
        first_block = shared * step.left_entries + part.first_left
        places = pointer(outer_offsets(view, product), first_block * step.right_entries)
        at_left = first_block * block
        for _ in range(part.end_left - part.first_left):
            if left.needs_gradient:
                fill_arena(view, left.gradient + at_left, zero(semiring), block)
            for column in range(step.right_entries):
                incoming = pointer(view.numbers, product.gradient + places[column])
                if not product.contiguous:
                    gather(view, product, view.lanes, incoming)
                    incoming = view.lanes
                at_right = _right_block(step, shared) + column * right_block
                first_operand = _operand(view, left, left.gradient, at_left)
                second_operand = _operand(view, right, part.right_gradient, at_right)
                _spread(semiring, step, product.inner, incoming, first_operand, second_operand)
                if is_stopped(view.stop):
                    return
            at_left, places = at_left + block, pointer(places, step.right_entries)


class _Operand(NamedTuple):
    """One block of an operand, [summed, lanes]."""

    values: Pointer
    gradient: Pointer
    needs_gradient: bool


@inlined
def _operand(view: ArenaView, tensor: Record, gradient: int, start: int) -> _Operand:
    values = pointer(view.numbers, tensor.values + start)
    return _Operand(values, pointer(view.numbers, gradient + start), tensor.needs_gradient)


@inlined
def _spread(
    semiring: int, step: Record, lanes: int, incoming: Pointer, left: _Operand, right: _Operand
) -> None:
    summed = step.summed_entries
    if lanes == 1:
        if left.needs_gradient:
            add_scaled(semiring, left.gradient, right.values, incoming[0], summed)
        if right.needs_gradient:
            add_scaled(semiring, right.gradient, left.values, incoming[0], summed)
        return
    for at in range(summed):
        values, gradient = pointer(left.values, at * lanes), pointer(left.gradient, at * lanes)
        if step.right_lanes > 1:
            if left.needs_gradient:
                add_products(semiring, gradient, pointer(right.values, at * lanes), incoming, lanes)
            if right.needs_gradient:
                add_products(semiring, pointer(right.gradient, at * lanes), values, incoming, lanes)
        elif right.values[at] != zero(semiring) or step.at_zeros:
            if left.needs_gradient:
                add_scaled(semiring, gradient, incoming, right.values[at], lanes)
            if right.needs_gradient:
                add_dot(semiring, pointer(right.gradient, at), values, incoming, lanes)


@inlined
def _right_block(step: Record, shared: int) -> int:
    return int(shared * step.right_entries * step.summed_entries * step.right_lanes)


@inlined
def _list_sums(sums: Pointer, axes: Records, first_axis: int, end_axis: int) -> None:
    sums[0], count = np.int64(0), 1
    for at in range(end_axis - 1, first_axis - 1, -1):
        count = extend_offsets(sums, count, axes[at].length, axes[at].stride)
