"""Planning variable (bucket) elimination: from a problem and an order to a plan, and its cost."""

import numpy as np

from beliefd_server.engine.planning.pairing import (
    COUNTS,
    MOST_LANES,
    VARIABLE,
    Draft,
    add_step,
    lay_out,
    shared_entries,
)
from beliefd_server.engine.planning.plan import HOPELESS_ENTRIES, NO_TENSOR, STEP, Plan
from beliefd_server.engine.planning.problem import (
    ALL_ONES,
    AXIS,
    FROM_STEP,
    KEPT_STAGE,
    TENSOR,
    Problem,
    add_axis,
    begin_tensor,
)
from beliefd_server.jit.arrays import Integers, Record, Records, integer
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine

_AXES_PER_STEP = 82  # two operands of hopeless size, in binary variables
_PAIRS_WINDOW = 6
_LONG_RUN = 16

# Nanoseconds, fitted roughly to one machine; only their ratios steer anything.
_PER_STEP, _PER_LOOP, _PER_PRODUCT, _PER_ENTRY = 30.0, 2.0, 0.07, 0.5


@kernel
def build_plan(problem: Problem, order: Integers, one_by_one: bool) -> Plan:
    """`order` has at least the problem's variables. `one_by_one` eliminates only one a step."""
    draft = _open_draft(problem, order)
    # Each bucket is a linked list. The last two hold what has only kept variables, and scalars.
    heads = np.full(2 * len(order) + 2, NO_TENSOR)
    links = np.empty(len(draft.tensors), np.int64)
    bucket = np.empty(len(draft.tensors), np.int64)
    for tensor in range(len(problem.tensors)):
        _put_in_bucket(draft, heads, links, tensor)

    result = NO_TENSOR
    for position in range(len(heads) - 1):
        count = _take(heads, links, position, bucket)
        if count == 0:
            continue
        stage = position // max(len(order), 1) if position < len(heads) - 2 else KEPT_STAGE
        variable = order[position % len(order)] if stage != KEPT_STAGE else -1
        product = _multiply_bucket(draft, bucket, count, variable, stage, one_by_one)
        if draft.tensors[product].entries > HOPELESS_ENTRIES:
            size = draft.tensors[product].entries
            tensors, steps, axes = draft.tensors[:0], draft.steps[:0], draft.axes[:0]
            return Plan(tensors, steps, axes, bucket[:0], NO_TENSOR, size, size, np.inf, np.inf)
        if stage == KEPT_STAGE:
            result = product
            _lay_out_result(draft, draft.tensors[result], problem.kept)
        else:
            _put_in_bucket(draft, heads, links, product)
    return _close_draft(draft, bucket[: _take(heads, links, len(heads) - 1, bucket)], result)


@allocating
def _open_draft(problem: Problem, order: Integers) -> Draft:
    variables = np.zeros(len(problem.stage), VARIABLE)
    for index in range(len(variables)):
        variables[index].stage = problem.stage[index]
        variables[index].position = KEPT_STAGE * len(order)
    for position in range(len(order)):
        variable = variables[order[position]]
        if variable.stage != KEPT_STAGE:
            variable.position = variable.stage * len(order) + position
    eliminated = 0
    for axis in problem.axes:
        eliminated += variables[axis.variable].uses == 0
        variables[axis.variable].uses += 1

    most_steps = len(problem.tensors) + eliminated
    tensors = np.empty(2 * most_steps, TENSOR)
    axes = np.empty(len(problem.axes) + most_steps * min(_AXES_PER_STEP, eliminated + 1), AXIS)
    for at in range(len(problem.tensors)):
        tensors[at] = problem.tensors[at]
    for at in range(len(problem.axes)):
        axes[at] = problem.axes[at]
    made = np.zeros(1, COUNTS)
    made[0].tensors, made[0].axes = len(problem.tensors), len(problem.axes)
    return Draft(tensors, np.empty(most_steps, STEP), axes, variables, made)


@inlined
def _put_in_bucket(draft: Draft, heads: Integers, links: Integers, tensor: int) -> None:
    """That of the first of its variables to be eliminated."""
    position = len(heads) - 1
    for at in range(draft.tensors[tensor].first_axis, draft.tensors[tensor].end_axis):
        position = min(position, draft.variables[draft.axes[at].variable].position)
    links[tensor], heads[position] = heads[position], tensor


@inlined
def _take(heads: Integers, links: Integers, position: int, bucket: Integers) -> int:
    count, tensor = 0, heads[position]
    while tensor != NO_TENSOR:
        bucket[count] = tensor
        count, tensor = count + 1, links[tensor]
    return count


@routine
def _multiply_bucket(
    draft: Draft, bucket: Integers, count: int, variable: int, stage: int, one_by_one: bool
) -> int:
    """Multiply in pairs, the smallest product first. The last pair eliminates the variable."""
    if count == 1 and stage != KEPT_STAGE:
        bucket[1] = _add_ones(draft, draft.tensors[bucket[0]], variable)
        count = 2
    _sort_largest_first(draft.tensors, bucket, count)
    while count > 1:
        first, second = _smallest_pair(draft, bucket, count) if count > 2 else (0, 1)
        only = variable if one_by_one else -1
        product = add_step(draft, bucket[first], bucket[second], stage, only)
        if _is_hopeless(draft, draft.tensors[product]):
            draft.tensors[product].entries = HOPELESS_ENTRIES + 1
            return product
        count -= 1
        bucket[first], bucket[second] = product, bucket[count]
    return int(bucket[0])


@inlined
def _is_hopeless(draft: Draft, tensor: Record) -> bool:
    entries = 1.0  # a float, since the count itself may have overflowed
    for at in range(tensor.first_axis, tensor.end_axis):
        entries *= draft.axes[at].length
    return entries > HOPELESS_ENTRIES


@inlined
def _add_ones(draft: Draft, partner: Record, variable: int) -> int:
    """A step takes two operands, so a lone tensor is multiplied by ones."""
    made = draft.made[0]
    ones = draft.tensors[made.tensors]
    begin_tensor(ones, made.axes, integer(ALL_ONES))
    for at in range(partner.first_axis, partner.end_axis):
        if draft.axes[at].variable == variable:
            add_axis(ones, draft.axes, variable, draft.axes[at].length, integer(0))
    draft.variables[variable].uses += 1
    made.tensors, made.axes = made.tensors + 1, ones.end_axis
    return int(made.tensors - 1)


@inlined
def _sort_largest_first(tensors: Records, bucket: Integers, count: int) -> None:
    """Shell's sort: most buckets have three tensors, and a few have thousands."""
    gap = count
    while gap > 1:
        gap = gap // 3 + (gap < 3 or gap % 3 != 0)
        for at in range(gap, count):
            while at >= gap and tensors[bucket[at - gap]].entries < tensors[bucket[at]].entries:
                bucket[at - gap], bucket[at] = bucket[at], bucket[at - gap]
                at -= gap


@inlined
def _smallest_pair(draft: Draft, bucket: Integers, count: int) -> tuple[int, int]:
    best, smallest = (0, 1), np.inf
    for second in range(count - 1, max(count - _PAIRS_WINDOW, 0), -1):
        for first in range(second - 1, max(count - _PAIRS_WINDOW, 0) - 1, -1):
            one, other = draft.tensors[bucket[first]], draft.tensors[bucket[second]]
            if max(one.entries, other.entries) < smallest:
                entries = one.entries / shared_entries(draft, one, other) * other.entries
                if entries < smallest:
                    best, smallest = (first, second), entries
    return best


@routine
def _lay_out_result(draft: Draft, result: Record, kept: Integers) -> None:
    stride = 1
    for position in range(len(kept) - 1, -1, -1):
        for at in range(result.first_axis, result.end_axis):
            if draft.axes[at].variable == kept[position]:
                draft.variables[kept[position]].stride = stride
                stride *= draft.axes[at].length
    lay_out(draft, result)


@allocating
def _close_draft(draft: Draft, roots: Integers, result: int) -> Plan:
    """Give every tensor its place in the arena, and add up the cost."""
    made = draft.made[0]
    tensors, steps = draft.tensors[: made.tensors], draft.steps[: made.steps]
    entries, largest, operations, estimated_ns = 1, 1, 0.0, 0.0
    for step in steps:
        product = tensors[step.product]
        entries = max(entries, product.inner)
        passes = 1 + tensors[step.left].needs_gradient + tensors[step.right].needs_gradient
        products = float(product.entries) * step.summed_entries * passes
        loops = products / (product.inner if product.inner > 1 else step.summed_entries)
        operations += products
        estimated_ns += _PER_STEP * passes + _PER_LOOP * loops + _PER_PRODUCT * products
    for tensor in tensors:
        _split_axes(draft.axes, tensor)
        tensor.values = entries = _aligned(entries, tensor.entries)
        tensor.gradient = entries = _aligned(entries + tensor.entries, tensor.entries)
        tensor.offsets = entries = entries + tensor.entries * tensor.needs_gradient
        entries += tensor.inner * (not tensor.contiguous) + tensor.entries // tensor.inner
        largest = max(largest, tensor.entries)
        estimated_ns += _PER_ENTRY * tensor.entries * (1 + tensor.needs_gradient)
    axes = draft.axes[: made.axes]
    return Plan(tensors, steps, axes, roots, result, entries, largest, operations, estimated_ns)


@inlined
def _aligned(place: int, entries: int) -> int:
    """A long tensor starts on a cache line, if the arena does."""
    return (place + 7) & -8 if entries >= _LONG_RUN else place


@inlined
def _split_axes(axes: Records, tensor: Record) -> None:
    """Choose an input's inner axes: a long consecutive run if there is one, else enough of them."""
    run, first = 1, tensor.end_axis
    while first > tensor.first_axis and axes[first - 1].stride == run:
        run, first = run * axes[first - 1].length, first - 1
    if tensor.source != FROM_STEP:
        tensor.inner, tensor.inner_axis = run, first
        while run < _LONG_RUN and tensor.inner_axis > tensor.first_axis:
            tensor.inner_axis -= 1
            tensor.inner *= axes[tensor.inner_axis].length
            if tensor.inner * 4 > MOST_LANES:
                break
    tensor.contiguous = first <= tensor.inner_axis
