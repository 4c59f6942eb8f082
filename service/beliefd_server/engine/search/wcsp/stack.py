"""The cost function networks on a search's path, one on top of the other.

Variables are numbered in the order in which sweeps visit them, and a function's axes are sorted by
that number. No cost is negative, so a node's constant is a lower bound on all its solutions.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.contraction import extend_offsets
from beliefd_server.jit.arrays import Floats, Integers, Record, Records, record
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import pointer

NONE = -1

FUNCTION = record(
    first_axis=np.int64,
    end_axis=np.int64,
    start=np.int64,  # of its costs
    entries=np.int64,
    is_live=np.bool_,  # not yet part of another function
)
ARC = record(
    variable=np.int64,
    length=np.int64,
    stride=np.int64,
    function=np.int64,
    following=np.int64,  # the variable's next axis in this node
)
MEMBER = record(
    variable=np.int64,
    first_arc=np.int64,
    best=np.int64,  # its cheapest state, at the last sweep
    margin=np.float64,  # what any other state costs more; infinite if no other is left
)
VARIABLE = record(
    length=np.int64,
    first_arc=np.int64,  # in the node being built
    is_fixed=np.bool_,
    stride=np.int64,  # in the function being read, else 0
    conflicts=np.float64,
)
NODE = record(
    constant=np.float64,
    first_function=np.int64,
    end_function=np.int64,
    first_member=np.int64,
    end_member=np.int64,
    end_arc=np.int64,
    end_cost=np.int64,
    end_trail=np.int64,
    branch=np.int64,  # the member whose best state its child tries, or NONE
)


class Stack(NamedTuple):
    nodes: Records
    functions: Records
    arcs: Records
    """The functions' axes."""
    members: Records
    """Each node's variables."""
    costs: Floats
    trail: Integers
    """For each variable eliminated on the path, the sum of its functions, with its axis first."""
    variables: Records
    states: Integers
    offsets: Integers
    """Scratch space, as long as the largest function."""


@inlined
def open_function(stack: Stack, node: Record) -> Record:
    """A function without axes, on top of the node."""
    function = stack.functions[node.end_function]
    function.first_axis = function.end_axis = node.end_arc
    function.start, function.entries, function.is_live = node.end_cost, 1, True
    return function


@inlined
def add_variable(stack: Stack, function: Record, variable: int, first_axis: int) -> None:
    """Sort a variable into the axes from `first_axis` on, unless it is there."""
    arcs, at = stack.arcs, function.end_axis
    while at > first_axis and arcs[at - 1].variable > variable:
        at -= 1
    if at > first_axis and arcs[at - 1].variable == variable:
        return
    for later in range(function.end_axis, at, -1):
        arcs[later].variable = arcs[later - 1].variable
    arcs[at].variable = variable
    function.end_axis += 1
    function.entries *= stack.variables[variable].length


@routine
def close_function(stack: Stack, node: Record, value: float) -> None:
    """Lay out the open function, and give all its entries this cost."""
    function, stride = stack.functions[node.end_function], 1
    for at in range(function.end_axis - 1, function.first_axis - 1, -1):
        arc = stack.arcs[at]
        arc.length, arc.stride = stack.variables[arc.variable].length, stride
        arc.function, stride = node.end_function, stride * arc.length
    costs = pointer(stack.costs, function.start)
    for at in range(function.entries):
        costs[at] = value
    node.end_function, node.end_arc = node.end_function + 1, function.end_axis
    node.end_cost += function.entries


@routine
def add_costs(stack: Stack, into: Record, source: Record) -> None:
    """Add a function, at the fixed variables' states, to one that has all its other variables."""
    arcs, variables, start = stack.arcs, stack.variables, source.start
    for at in range(source.first_axis, source.end_axis):
        variables[arcs[at].variable].stride = arcs[at].stride
        if variables[arcs[at].variable].is_fixed:
            start += arcs[at].stride * stack.states[arcs[at].variable]
    offsets, count = pointer(stack.offsets, 0), 1
    offsets[0] = np.int64(0)
    for at in range(into.end_axis - 1, into.first_axis - 1, -1):
        count = extend_offsets(offsets, count, arcs[at].length, variables[arcs[at].variable].stride)
    costs, added = pointer(stack.costs, into.start), pointer(stack.costs, start)
    for at in range(count):
        costs[at] += added[offsets[at]]
    for at in range(source.first_axis, source.end_axis):
        variables[arcs[at].variable].stride = 0


@inlined
def has_room(stack: Stack, node: Record, axes: int, entries: int) -> bool:
    """For two more functions of this size."""
    return bool(
        node.end_function + 2 <= len(stack.functions)
        and node.end_arc + 2 * axes <= len(stack.arcs)
        and node.end_cost + 2 * entries <= len(stack.costs)
    )
