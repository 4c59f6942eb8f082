"""From the gradients of two totals to each table entry's sensitivity function.

Set one entry to x, and let the rest of its row keep their proportions. Any total is then linear in
x, so a posterior is a ratio of two lines (Castillo; Coupé and van der Gaag). A line is given here
by its ends, at x = 0 and x = 1. They are sums of products, so a zero is exactly zero.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.contraction import offset_of, view_arena
from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, FROM_TABLES
from beliefd_server.jit.arrays import Floats, Integers, Stop
from beliefd_server.jit.compiler import inlined, kernel


class Curves(NamedTuple):
    """Of the entries that bear on the posterior."""

    entries: Integers
    """Where each lies among all tables."""
    slopes: Floats
    """The posterior's derivative."""
    ends: Floats
    """With axes (entry, side, x): P(side, evidence) with the entry at 0 and at 1, over P(evidence)
    now. Side 0 is the asked state, and side 1 all the others."""


@kernel
def focus(plan: Plan, graph: FactorGraph, target: int) -> tuple[int, Integers]:
    """Limit the backward pass to the target's connected part: no other table can matter.

    Returns that part's root, and the variables whose tables in it get a gradient.
    """
    tensors, root = plan.tensors, 0
    for index, tensor in enumerate(tensors):
        if tensor.source == FROM_LIKELIHOODS and tensor.source_start == graph.state_start[target]:
            root = index
    for step in plan.steps:
        if step.left == root or step.right == root:
            root = step.product
    is_inside = np.zeros(len(tensors), np.bool_)
    is_inside[root] = True
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        is_inside[step.left] = is_inside[step.right] = is_inside[step.product]
        step.at_zeros = True
    variables, count = np.empty(len(tensors), np.int64), 0
    for index, tensor in enumerate(tensors):
        tensor.needs_gradient &= is_inside[index]
        if tensor.needs_gradient and tensor.source == FROM_TABLES:
            variables[count] = _owner(graph.table_start, tensor.source_start)
            count += 1
    return root, variables[:count]


@kernel
def collect_gradients(plan: Plan, arena: Floats, into: Floats, stop: Stop) -> None:
    """Copy the tables' gradients to `into`, which is laid out like the tables."""
    view = view_arena(arena, stop)
    for tensor in plan.tensors:
        if tensor.needs_gradient and tensor.source == FROM_TABLES:
            for outer in range(tensor.entries // tensor.inner):
                first = tensor.gradient + outer * tensor.inner
                for inner in range(tensor.inner):
                    place = tensor.source_start + offset_of(view, tensor, outer, inner)
                    into[place] = arena[first + inner]


@kernel
def trace_curves(
    graph: FactorGraph,
    variables: Integers,
    tables: Floats,
    gradients: Floats,
    shares: Floats,
    curves: Curves,
) -> int:
    """Fill in the curves of these variables' entries, and return how many there are.

    `gradients` has a line for each side, and `shares` each side's posterior.
    """
    count = 0
    for variable in variables:
        width, first = graph.cardinality[variable], count
        for row in range(graph.table_start[variable], graph.table_start[variable + 1], width):
            if width > 1 and _is_reached(gradients, row, width):
                _trace_row(tables, gradients, shares, row, width, curves, count)
                count += width
        for side in range(2):
            _add_other_rows(tables, gradients[side], width, curves, side, first, count)
    return count


@inlined
def _owner(table_start: Integers, entry: int) -> int:
    low, high = 0, len(table_start) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if table_start[middle] <= entry else (low, middle)
    return low


@inlined
def _is_reached(gradients: Floats, row: int, width: int) -> bool:
    total = 0.0
    for entry in range(row, row + width):
        total += gradients[0, entry] + gradients[1, entry]
    return total > 0


@inlined
def _trace_row(
    tables: Floats, gradients: Floats, shares: Floats, row: int, width: int, curves: Curves, at: int
) -> None:
    """The row's own part of each end. At 0, that is the weighted mean of the other gradients.

    The others are summed from both ends, since subtracting from the whole would lose small ones.
    """
    ends = curves.ends
    weight = asked = rest = 0.0
    for state in range(width):
        entry, into = row + state, at + state
        curves.slopes[into], ends[into, 0, 0], ends[into, 1, 0] = weight, asked, rest
        weight += tables[entry]
        asked += tables[entry] * gradients[0, entry]
        rest += tables[entry] * gradients[1, entry]
    weight = asked = rest = 0.0
    for state in range(width - 1, -1, -1):
        entry, into = row + state, at + state
        others = curves.slopes[into] + weight
        for side, after in enumerate((asked, rest)):
            ends[into, side, 1] = gradients[side, entry]
            if others > 0 and width > 2:  # a row of two then gets exactly opposite slopes
                ends[into, side, 0] = (ends[into, side, 0] + after) / others
            else:
                ends[into, side, 0] = _mean_of_others(gradients[side], row, width, entry)
        gain, loss = ends[into, 0, 1] - ends[into, 0, 0], ends[into, 1, 1] - ends[into, 1, 0]
        curves.entries[into], curves.slopes[into] = entry, gain * shares[1] - loss * shares[0]
        weight += tables[entry]
        asked += tables[entry] * gradients[0, entry]
        rest += tables[entry] * gradients[1, entry]


@inlined
def _mean_of_others(gradient: Floats, row: int, width: int, entry: int) -> float:
    """Zeros have no proportions to keep, so they share alike."""
    total = 0.0
    for other in range(row, row + width):
        total += gradient[other] if other != entry else 0.0
    return total / (width - 1)


@inlined
def _add_other_rows(
    tables: Floats, gradient: Floats, width: int, curves: Curves, side: int, first: int, end: int
) -> None:
    """Add what a table's other rows give, which x leaves alone: those before, then those after."""
    for start, stop, step in ((first, end, width), (end - width, first - width, -width)):
        passed = 0.0
        for row in range(start, stop, step):
            own = 0.0
            for at in range(row, row + width):
                curves.ends[at, side, 0] += passed
                curves.ends[at, side, 1] += passed
                own += tables[curves.entries[at]] * gradient[curves.entries[at]]
            passed += own
