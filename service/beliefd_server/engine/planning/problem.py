"""What one query has to eliminate: the tables that matter, with the evidence sliced out."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.jit.arrays import Integers, Record, Records, record
from beliefd_server.jit.compiler import allocating, inlined, kernel

# In `observed`, a variable has its state or one of these.
FREE = -1
SOFT = -2  # it has a likelihood, in the query's likelihoods

# In `roles`, what the query wants of a variable; any role keeps it from being pruned.
TARGET = 1  # its posterior
COUNTED = 2  # the posterior of its whole table
MAXIMISED = 4  # its best state

# The stages of elimination, in order.
SUM_STAGE, MAX_STAGE, KEPT_STAGE = range(3)

NOTHING_KEPT = np.empty(0, np.int64)

# Where a tensor's numbers come from.
FROM_TABLES, FROM_LIKELIHOODS, ALL_ONES, FROM_STEP = range(4)

AXIS = record(variable=np.int64, length=np.int64, stride=np.int64)
"""An input's stride is into its source; a step's is into the layout that its consumer reads."""

TENSOR = record(
    first_axis=np.int64,
    end_axis=np.int64,
    entries=np.int64,
    source=np.int64,
    source_start=np.int64,
    needs_gradient=np.bool_,  # the backward pass must reach it
    varies=np.bool_,  # it changes between runs of one plan
    divides=np.bool_,  # in a sampler: it guided earlier draws, and now leaves the weight
    # The planner sets these. Places are counted in entries from the arena's start.
    contiguous=np.bool_,  # the inner axes have consecutive strides
    inner_axis=np.int64,  # the axes from here on are walked by the innermost loop
    inner=np.int64,  # their entries
    values=np.int64,
    gradient=np.int64,
    offsets=np.int64,  # the offset of every inner entry, then of every outer one
    # Mini-buckets and samplers read a tensor where it lies, and set these instead.
    consumer=np.int64,  # the message that it goes into, or the variable that is drawn from it
    following=np.int64,  # the next tensor in its bucket
)
"""The one record of a factor, from a query's problem to whichever algorithm takes it."""


class Problem(NamedTuple):
    tensors: Records
    axes: Records
    stage: Integers
    """For each variable, and for one more: the row of a batch, which is never eliminated."""
    kept: Integers
    """The axes of the result, in order."""


@kernel
def prune_and_slice(
    graph: FactorGraph, observed: Integers, roles: Integers, kept: Integers, rows: int
) -> Problem:
    """Keep the ancestors of what is asked or observed: all other tables sum to one.

    With `rows`, each likelihood has one column per row, and `kept` must end with the row.
    A target gets a likelihood too, if only of ones: its gradient is the posterior.
    """
    count = len(observed)
    stage = np.empty(count + 1, np.int64)
    for variable in range(count):
        stage[variable] = MAX_STAGE if roles[variable] & MAXIMISED else SUM_STAGE
    stage[count] = KEPT_STAGE
    for variable in kept:
        stage[variable] = KEPT_STAGE

    tensors = np.empty(2 * count, TENSOR)
    axes = np.empty(len(graph.families) + 2 * count, AXIS)
    made = end_axis = 0
    for variable in _ancestors(graph, observed, roles, stage):
        if graph.cut[variable]:
            continue
        table = _begin(tensors[made], end_axis, FROM_TABLES, graph.table_start[variable])
        table.needs_gradient = (roles[variable] & COUNTED) != 0
        stride = graph.table_start[variable + 1] - graph.table_start[variable]
        for at in range(graph.family_start[variable], graph.family_start[variable + 1]):
            member = graph.families[at]
            stride //= graph.cardinality[member]
            if observed[member] >= 0:
                table.source_start += observed[member] * stride
            else:
                add_axis(table, axes, member, graph.cardinality[member], stride)
        made, end_axis = made + 1, table.end_axis

        is_target = (roles[variable] & TARGET) != 0
        if observed[variable] == SOFT or (is_target and observed[variable] == FREE):
            columns = max(rows, 1)
            start = graph.state_start[variable] * columns
            likelihood = _begin(tensors[made], end_axis, FROM_LIKELIHOODS, start)
            likelihood.needs_gradient = is_target
            add_axis(likelihood, axes, variable, graph.cardinality[variable], columns)
            add_axis(likelihood, axes, count, columns, 1)
            made, end_axis = made + 1, likelihood.end_axis
    return Problem(tensors[:made], axes[:end_axis], stage, kept)


def whole_problem(graph: FactorGraph, role: int = TARGET) -> Problem:
    """All variables asked, and none observed: every other problem is a part of this one."""
    count = len(graph.cardinality)
    return prune_and_slice(graph, np.full(count, FREE), np.full(count, role), NOTHING_KEPT, 0)


@inlined
def begin_tensor(tensor: Record, first_axis: int, source: int) -> None:
    """Make `tensor` a scalar, to which axes can be added."""
    tensor.first_axis = tensor.end_axis = first_axis
    tensor.entries = 1
    tensor.source = source
    tensor.needs_gradient = False
    tensor.varies = source == FROM_LIKELIHOODS


@inlined
def add_axis(tensor: Record, axes: Records, variable: int, length: int, stride: int) -> None:
    """An axis of length one is left out, so that a tensor's size bounds its number of axes."""
    if length > 1:
        axis = axes[tensor.end_axis]
        axis.variable, axis.length, axis.stride = variable, length, stride
        tensor.end_axis += 1
        tensor.entries *= length


@inlined
def _begin(tensor: Record, first_axis: int, source: int, source_start: int) -> Record:
    begin_tensor(tensor, first_axis, source)
    tensor.source_start = source_start
    return tensor


@allocating
def _ancestors(
    graph: FactorGraph, observed: Integers, roles: Integers, stage: Integers
) -> Integers:
    found = np.empty(len(observed), np.int64)
    is_found = np.empty(len(observed), np.bool_)
    count = 0
    for variable in range(len(observed)):
        is_found[variable] = observed[variable] != FREE or roles[variable] or stage[variable]
        if is_found[variable]:
            found[count] = variable
            count += 1
    done = 0
    while done < count:
        child, done = found[done], done + 1
        for at in range(graph.family_start[child], graph.family_start[child + 1] - 1):
            parent = graph.families[at]
            if not is_found[parent] and not graph.cut[child]:
                is_found[parent] = True
                found[count] = parent
                count += 1
    return found[:count]
