"""An arithmetic circuit (Darwiche): a model's whole plan, less the products that must be zero.

It needs no planning per query, so it wins on small networks, and on those whose tables are mostly
zeros. Every tensor starts at its value without evidence, and only what evidence reaches is redone.
"""

import math
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.semiring import (
    LOG_MAX,
    SMALLEST_TRUSTED,
    SUM,
    fill,
    plus,
    times,
    zero,
)
from beliefd_server.engine.planning.problem import FREE, SOFT, TARGET
from beliefd_server.jit.arrays import (
    Floats,
    Integers,
    Pointer,
    Record,
    Records,
    record,
)
from beliefd_server.jit.compiler import brief_kernel, inlined, kernel, routine
from beliefd_server.jit.intrinsics import integers, pointer

NODE = record(
    start=np.int32,  # its entries among the values; likelihoods come first, in state order
    end=np.int32,
    variable=np.int32,  # whose likelihood it is, or -1
    left=np.int32,  # its operands, or -1 for an input
    right=np.int32,
    first_group=np.uint32,
    end_group=np.uint32,
    is_root=np.bool_,
)
GROUP = record(right=np.uint32, first_row=np.uint32, end_row=np.uint32)
"""The rows that share an entry of the right operand: all are skipped when that is zero."""
ROW = record(left=np.uint32, product=np.uint32)

# What a query does with a node.
_CHANGED = 1  # evidence reaches it
_NEEDS_GRADIENT = 2  # it leads to a target, so it gets a gradient
_NEEDS_VALUE = 4  # its value is read; those between a lone target and the root are not
_REPORTS = 8  # it leads to the one target whose sum stands for its root's total
_REDONE = _CHANGED | _NEEDS_VALUE


class Circuit(NamedTuple):
    nodes: Records
    """The tensors, operands before products."""
    groups: Records
    rows: Records


class Values(NamedTuple):
    """A node's entries have the same indices in both."""

    priors: Pointer
    redone: Pointer
    flags: Pointer


@brief_kernel
def count_work(circuit: Circuit, observed: Integers, roles: Integers) -> int:
    """The rows that a query would visit, at most."""
    flags, work = np.empty(len(circuit.nodes), np.int64), 0
    _flag_nodes(circuit.nodes, observed, roles, pointer(flags, 0))
    for index, node in enumerate(circuit.nodes):
        if node.end_group > node.first_group:
            first, last = circuit.groups[node.first_group], circuit.groups[node.end_group - 1]
            passes = (flags[index] & _REDONE == _REDONE) + (flags[index] & _NEEDS_GRADIENT != 0)
            work += passes * np.int64(last.end_row - first.first_row)
    return work


@kernel
def evaluate(circuit: Circuit, priors: Floats, maximises: bool) -> None:
    """Compute every product from the inputs in `priors`; maxima are taken in logarithms."""
    values = pointer(priors, 0)
    for node in circuit.nodes:
        if node.left >= 0:
            _multiply(LOG_MAX if maximises else SUM, circuit, node, values, values, values)


@brief_kernel
def circuit_marginals(
    circuit: Circuit,
    priors: Floats,
    observed: Integers,
    likelihoods: Floats,
    roles: Integers,
    arena: Floats,
    marginals: Floats,
) -> float:
    """Set the targets' posteriors, and return ln of the total: minus infinity if not trusted."""
    values = update(SUM, circuit, priors, observed, likelihoods, roles, arena)
    gradient, log_total = pointer(arena, len(priors)), 0.0
    for index in range(len(circuit.nodes) - 1, -1, -1):
        node, flags, total = circuit.nodes[index], values.flags[index], 1.0
        if not flags & _NEEDS_GRADIENT:
            if node.is_root and flags & _CHANGED:
                total = values.redone[node.start]
        else:
            if node.is_root:
                gradient[node.start] = 1.0
            if node.left >= 0:
                _differentiate(circuit, node, values, gradient)
            else:
                total = _set_marginal(node, entries_of(values, index), gradient, marginals)
        if total < SMALLEST_TRUSTED:
            return -np.inf
        if total != 1 and flags & _REPORTS:
            log_total += math.log(total)
    return log_total


@brief_kernel
def circuit_mpe(
    circuit: Circuit,
    priors: Floats,
    observed: Integers,
    log_likelihoods: Floats,
    roles: Integers,
    arena: Floats,
    states: Integers,
) -> float:
    """Set every variable's best state, and return ln of their joint probability."""
    values = update(LOG_MAX, circuit, priors, observed, log_likelihoods, roles, arena)
    chosen, log_total = integers(pointer(arena, len(priors))), 0.0
    for index in range(len(circuit.nodes) - 1, -1, -1):
        node = circuit.nodes[index]
        if node.is_root:
            chosen[index] = node.start
            log_total += entries_of(values, index)[node.start]
            if log_total == -np.inf:
                return -np.inf
        if node.left >= 0:
            chosen[node.left], chosen[node.right] = _best_row(circuit, index, chosen[index], values)
        elif node.variable >= 0:
            states[node.variable] = chosen[index] - node.start
    return log_total


def arena_entries(circuit: Circuit, priors: Floats) -> int:
    """Values, their gradients, and the nodes' flags."""
    return 2 * len(priors) + len(circuit.nodes)


@routine
def _flag_nodes(nodes: Records, observed: Integers, roles: Integers, flags: Pointer) -> None:
    for index, node in enumerate(nodes):
        if node.left >= 0:
            flags[index] = flags[node.left] | flags[node.right]
        elif node.variable >= 0:
            changed, is_target = observed[node.variable] != FREE, roles[node.variable] & TARGET != 0
            flags[index] = changed * _CHANGED + is_target * _NEEDS_GRADIENT
        else:
            flags[index] = 0
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.is_root:
            flags[index] |= _REPORTS | (0 if flags[index] & _NEEDS_GRADIENT else _NEEDS_VALUE)
        if node.left >= 0:
            left, right = flags[node.left] & _NEEDS_GRADIENT, flags[node.right] & _NEEDS_GRADIENT
            needed, reports = flags[index] & _NEEDS_VALUE, flags[index] & _REPORTS
            flags[node.left] |= (_NEEDS_VALUE if right else needed) | (reports if left else 0)
            flags[node.right] |= _NEEDS_VALUE if left else needed | (reports if right else 0)
        elif flags[index] & _NEEDS_GRADIENT:
            flags[index] |= _NEEDS_VALUE


@routine
def update(
    semiring: int,
    circuit: Circuit,
    priors: Floats,
    observed: Integers,
    likelihoods: Floats,
    roles: Integers,
    arena: Floats,
) -> Values:
    flags = integers(pointer(arena, 2 * len(priors)))
    _flag_nodes(circuit.nodes, observed, roles, flags)
    values = Values(pointer(priors, 0), pointer(arena, 0), flags)
    for index, node in enumerate(circuit.nodes):
        if flags[index] & _REDONE != _REDONE:
            continue
        if node.left >= 0:
            left, right = entries_of(values, node.left), entries_of(values, node.right)
            _multiply(semiring, circuit, node, left, right, values.redone)
        else:
            state = observed[node.variable]
            for at in range(node.start, node.end):
                is_allowed = state == SOFT or state == at - node.start
                values.redone[at] = likelihoods[at] if is_allowed else zero(semiring)
    return values


@inlined
def entries_of(values: Values, node: int) -> Pointer:
    """Where a node was not redone, its prior is either its value or at least as large."""
    return values.redone if values.flags[node] & _REDONE == _REDONE else values.priors


@inlined
def _multiply(
    semiring: int, circuit: Circuit, node: Record, left: Pointer, right: Pointer, product: Pointer
) -> None:
    fill(pointer(product, node.start), zero(semiring), node.end - node.start)
    for index in range(node.first_group, node.end_group):
        group = circuit.groups[index]
        scale = right[group.right]
        if scale != zero(semiring):
            for at in range(group.first_row, group.end_row):
                entry, term = circuit.rows[at].product, left[circuit.rows[at].left]
                product[entry] = plus(semiring, product[entry], times(semiring, term, scale))


@inlined
def _differentiate(circuit: Circuit, node: Record, values: Values, gradient: Pointer) -> None:
    to_left, to_right = (
        values.flags[node.left] & _NEEDS_GRADIENT,
        values.flags[node.right] & _NEEDS_GRADIENT,
    )
    left, right = entries_of(values, node.left), entries_of(values, node.right)
    for operand in (node.left, node.right):
        if values.flags[operand] & _NEEDS_GRADIENT:
            start, end = circuit.nodes[operand].start, circuit.nodes[operand].end
            fill(pointer(gradient, start), 0.0, end - start)
    for index in range(node.first_group, node.end_group):
        group = circuit.groups[index]
        scale, slope = right[group.right], 0.0
        if scale != 0:
            for at in range(group.first_row, group.end_row):
                entry, incoming = circuit.rows[at].left, gradient[circuit.rows[at].product]
                if to_right:
                    slope += incoming * left[entry]
                if to_left:
                    gradient[entry] += incoming * scale
            gradient[group.right] = slope


@inlined
def _set_marginal(node: Record, likelihood: Pointer, gradient: Pointer, marginals: Floats) -> float:
    total = 0.0
    for at in range(node.start, node.end):
        total += likelihood[at] * gradient[at]
    for at in range(node.start, node.end):
        marginals[at] = likelihood[at] * gradient[at] / total
    return total


@inlined
def _best_row(circuit: Circuit, index: int, entry: int, values: Values) -> tuple[int, int]:
    """The operands' entries that gave this entry of the product: their sum is that very number."""
    node, best = circuit.nodes[index], entries_of(values, index)[entry]
    left, right = entries_of(values, node.left), entries_of(values, node.right)
    for position in range(node.first_group, node.end_group):
        group = circuit.groups[position]
        if right[group.right] != -np.inf:
            for at in range(group.first_row, group.end_row):
                row = circuit.rows[at]
                if row.product == entry and left[row.left] + right[group.right] == best:
                    return row.left, group.right
    return np.uint32(0), np.uint32(0)  # type: ignore[return-value]
