"""Making a circuit: listing the products of a plan that some evidence could make non-zero."""

import numpy as np

from beliefd_server.engine.circuits.circuit import GROUP, NODE, ROW, Circuit
from beliefd_server.engine.dense.contraction import ArenaView, offset_of, view_arena
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, FROM_TABLES
from beliefd_server.jit.arrays import Floats, Integers, Record, Records, Stop, integer
from beliefd_server.jit.compiler import kernel, routine
from beliefd_server.jit.intrinsics import pointer

_DEAD = -1


@kernel
def number_entries(
    plan: Plan, arena: Floats, owners: Integers, tables: Floats, values: Floats, stop: Stop
) -> Records:
    """After both passes in logarithms, number the entries that have a posterior above zero.

    Each entry's number replaces its gradient. Tables' numbers are copied into `values`.
    `owners` has the variable of every state.
    """
    view, nodes = view_arena(arena, stop), np.zeros(len(plan.tensors), NODE)
    numbered = len(owners)
    for index, tensor in enumerate(plan.tensors):
        node, is_likelihood = nodes[index], tensor.source == FROM_LIKELIHOODS
        node.left = node.right = node.variable = -1
        node.start = numbered
        for at in range(tensor.entries):
            number = _DEAD
            if arena[tensor.values + at] + arena[tensor.gradient + at] > -np.inf:
                number = tensor.source_start + at if is_likelihood else numbered
                numbered += not is_likelihood
                if tensor.source == FROM_TABLES:
                    place = offset_of(view, tensor, at // tensor.inner, at % tensor.inner)
                    values[number] = tables[tensor.source_start + place]
            view.offsets[tensor.gradient + at] = number
        node.end = numbered
        if is_likelihood:
            node.variable = owners[tensor.source_start]
            node.start, node.end = tensor.source_start, tensor.source_start + tensor.entries
    for root in plan.roots:
        nodes[root].is_root = True
    return nodes


@kernel
def list_rows(plan: Plan, arena: Floats, nodes: Records, most: int, stop: Stop) -> Circuit:
    """The circuit over the numbered entries. It has `most` rows only if it was cut short."""
    circuit = Circuit(nodes, np.empty(most + 1, GROUP), np.empty(most, ROW))
    groups = rows = integer(0)
    for step in plan.steps:
        node = nodes[step.product]
        node.left, node.right, node.first_group = step.left, step.right, groups
        groups, rows = _list_step(
            view_arena(arena, stop), plan.tensors, step, circuit, groups, rows
        )
        node.end_group = groups
    return Circuit(nodes, circuit.groups[:groups], circuit.rows[:rows])


@routine
def _list_step(
    view: ArenaView, tensors: Records, step: Record, circuit: Circuit, groups: int, rows: int
) -> tuple[int, int]:
    product = tensors[step.product]
    lefts = pointer(view.offsets, tensors[step.left].gradient)
    rights = pointer(view.offsets, tensors[step.right].gradient)
    products = pointer(view.offsets, product.gradient)
    for entry in range(tensors[step.right].entries):
        if rights[entry] == _DEAD:
            continue
        rest, first_lane = divmod(entry, step.right_lanes)
        rest, summed = divmod(rest, step.summed_entries)
        shared, column = divmod(rest, step.right_entries)
        group = circuit.groups[groups]
        group.right, group.first_row = rights[entry], rows
        for block in range(shared * step.left_entries, (shared + 1) * step.left_entries):
            for lane in range(first_lane, product.inner, step.right_lanes):
                left = lefts[(block * step.summed_entries + summed) * product.inner + lane]
                place = offset_of(view, product, block * step.right_entries + column, lane)
                if left != _DEAD and products[place] != _DEAD:
                    if rows == len(circuit.rows):
                        return groups, rows
                    circuit.rows[rows].left, circuit.rows[rows].product = left, products[place]
                    rows += 1
        group.end_row = rows
        groups += group.end_row > group.first_row
    return groups, rows
