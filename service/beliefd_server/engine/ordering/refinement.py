"""Improving an order by local search: choose a costly part of its tree, and order that again."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.ordering.greedy import greedy_order, shuffle_bits
from beliefd_server.engine.planning.problem import AXIS, KEPT_STAGE, TENSOR, Problem
from beliefd_server.jit.arrays import Integers, Records, Stop, record
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

SCOPE = record(
    first_axis=np.int64,
    end_axis=np.int64,
    bucket=np.int64,  # the position of its first variable in the order
    following=np.int64,  # the next scope in that bucket, or -1
)
BUCKET = record(first_scope=np.int64, size=np.float64)

_WIDEST = 64
_LARGEST_REGION = 400


class Tree(NamedTuple):
    """An elimination tree. Bucket `p` sends scope `p`; the problem's own scopes follow those."""

    buckets: Records
    """A clique that lies within another has size 0."""
    scopes: Records
    axes: Records
    size: float


@kernel
def refine_order(
    problem: Problem, order: Integers, first_move: int, moves: int, stop: Stop
) -> tuple[Integers, float]:
    """An order no worse than this one, and its size. Moves are seeded by their numbers."""
    tree = _grow_tree(problem, order)
    for move in range(first_move, first_move + moves):
        if is_stopped(stop) or not 0 < tree.size < np.inf:
            break
        stage = np.full(len(problem.stage), KEPT_STAGE)
        top, size = _choose_region(problem, tree, order, stage, move)
        part, _ = greedy_order(_part(tree, order, stage, top), move, 2 * size, stop)
        if len(part):
            candidate = _splice(order, stage, top, part)
            candidate_tree = _grow_tree(problem, candidate)
            if candidate_tree.size <= tree.size:  # equal ones too, to wander across plateaus
                order, tree = candidate, candidate_tree
    return order, tree.size


@allocating
def _grow_tree(problem: Problem, order: Integers) -> Tree:
    count = len(order)
    buckets, scopes = np.empty(count + 1, BUCKET), np.empty(count + len(problem.tensors), SCOPE)
    axes = np.empty(len(problem.axes) + _WIDEST * count + len(problem.stage), AXIS)
    tree, positions = Tree(buckets, scopes, axes, np.inf), np.full(len(problem.stage), count)
    for position in range(count + 1):
        buckets[position].first_scope = -1
    for position in range(count):
        positions[order[position]] = position
    for at in range(len(problem.axes)):
        axes[at] = problem.axes[at]
    for index, tensor in enumerate(problem.tensors):
        _file(tree, positions, count + index, tensor.first_axis, tensor.end_axis)

    seen, end_axis, size = np.full(len(positions), -1), len(problem.axes), 0.0
    for position in range(count):
        first_axis, clique, widest = end_axis, 1.0, 0
        index = buckets[position].first_scope
        while index >= 0:
            scope = scopes[index]
            for at in range(scope.first_axis, scope.end_axis):
                if seen[axes[at].variable] != position:
                    seen[axes[at].variable] = position
                    clique *= axes[at].length
                    axes[end_axis] = axes[at]
                    end_axis += axes[at].variable != order[position]
            if index < count:
                widest = max(widest, scope.end_axis - scope.first_axis)
            index = scope.following
        if end_axis - first_axis > _WIDEST:
            return tree
        buckets[position].size = 0.0 if widest > end_axis - first_axis else clique
        size += buckets[position].size
        _file(tree, positions, position, first_axis, end_axis)
    return Tree(buckets, scopes, axes, size)


@inlined
def _file(tree: Tree, positions: Integers, index: int, first_axis: int, end_axis: int) -> None:
    scope = tree.scopes[index]
    scope.first_axis, scope.end_axis, scope.bucket = first_axis, end_axis, len(tree.buckets) - 1
    for at in range(first_axis, end_axis):
        scope.bucket = min(scope.bucket, positions[tree.axes[at].variable])
    scope.following = tree.buckets[scope.bucket].first_scope
    tree.buckets[scope.bucket].first_scope = index


@allocating
def _choose_region(
    problem: Problem, tree: Tree, order: Integers, stage: Integers, move: int
) -> tuple[int, float]:
    """Free the variables of a random subtree in `stage`. Returns its top bucket, and its size."""
    frontier, waiting = np.empty(3 * len(order), np.int64), 1
    frontier[0] = _draw_bucket(tree, shuffle_bits(3 * move))
    wanted = 8 * (_LARGEST_REGION / 8) ** (shuffle_bits(3 * move + 1) / 2**31)
    top, size, draw = 0, 0.0, 3 * move + 2
    while waiting and wanted > 0:
        draw = shuffle_bits(draw + waiting)
        position, waiting = frontier[draw % waiting], waiting - 1
        frontier[draw % (waiting + 1)] = frontier[waiting]
        if position == len(order) or stage[order[position]] != KEPT_STAGE:
            continue
        stage[order[position]] = problem.stage[order[position]]
        top, wanted = max(top, position), wanted - 1
        size += _clique_size(tree, position)
        frontier[waiting], waiting = tree.scopes[position].bucket, waiting + 1
        child = tree.buckets[position].first_scope
        while child >= 0:
            if child < len(order):
                frontier[waiting], waiting = child, waiting + 1
            child = tree.scopes[child].following
    return top, size


@routine
def _draw_bucket(tree: Tree, draw: int) -> int:
    """A bucket, the more likely the larger its clique."""
    remaining = draw / 2**31 * tree.size
    for position in range(len(tree.buckets) - 1):
        remaining -= tree.buckets[position].size
        if remaining < 0:
            return position
    return 0


@inlined
def _clique_size(tree: Tree, position: int) -> float:
    """Or, of a clique that lies within another, a size that it has at least."""
    separator = 2.0
    for at in range(tree.scopes[position].first_axis, tree.scopes[position].end_axis):
        separator *= tree.axes[at].length
    return float(max(separator, tree.buckets[position].size))


@allocating
def _part(tree: Tree, order: Integers, stage: Integers, top: int) -> Problem:
    """The region as a problem: all that enters its buckets, and the message that leaves."""
    tensors, axes = np.empty(len(tree.scopes), TENSOR), np.empty(len(tree.axes), AXIS)
    made = end_axis = 0
    for index, scope in enumerate(tree.scopes):
        is_inside = index < len(order) and stage[order[index]] != KEPT_STAGE
        enters = scope.bucket < len(order) and stage[order[scope.bucket]] != KEPT_STAGE
        if (enters and not is_inside) or index == top:
            tensors[made].first_axis = end_axis
            for at in range(scope.first_axis, scope.end_axis):
                axes[end_axis] = tree.axes[at]
                end_axis += 1
            tensors[made].end_axis = end_axis
            made += 1
    return Problem(tensors[:made], axes[:end_axis], stage, order[:0])


@allocating
def _splice(order: Integers, stage: Integers, top: int, part: Integers) -> Integers:
    """The region's variables go where its top was, after every subtree that hangs from it."""
    spliced, placed = np.empty(len(order), np.int64), 0
    for position, variable in enumerate(order):
        if position == top:
            for member in part:
                spliced[placed] = member
                placed += 1
        elif stage[variable] == KEPT_STAGE:
            spliced[placed] = variable
            placed += 1
    return spliced
