"""One greedy pass over a problem's graph, always eliminating the vertex that looks cheapest."""

import math

import numpy as np

from beliefd_server.engine.ordering.fill_graph import (
    FillGraph,
    empty_graph,
    join_all,
    list_neighbours,
    remove,
)
from beliefd_server.engine.planning.problem import KEPT_STAGE, Problem
from beliefd_server.jit.arrays import Floats, Integers, Record, Stop
from beliefd_server.jit.compiler import allocating, inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped

HEURISTICS = 4
_FILL_PER_NEIGHBOUR, _FILL, _WEIGHTED_FILL, _CLIQUE_SIZE = range(HEURISTICS)

_WIDEST = 80  # no table is this wide, and following the fill further would take cubic time
_STAGE_GAP = 2.0**20
_OUT_OF_ROOM = -1.0


@kernel
def greedy_order(
    problem: Problem, attempt: int, bound: float, stop: Stop
) -> tuple[Integers, float]:
    """An order of the variables to eliminate, and the total size of its maximal cliques.

    The size may be a little high, since not every clique within another is seen to be.
    The first attempts try each heuristic as it is; later ones add noise that the number seeds.
    An order whose size passes `bound` is abandoned, and its size given as infinite.
    """
    room = 2 * len(problem.axes)
    while True:
        order, size = _try_order(
            problem, empty_graph(len(problem.stage), room), attempt, bound, stop
        )
        if size != _OUT_OF_ROOM:
            return order, size
        room *= 4


@inlined
def shuffle_bits(seed: int) -> int:
    """A number below 2**31 that looks random, and is the same on every machine."""
    seed = (seed ^ (seed >> 29) ^ 0x2545F491) * 0x3F58476D1CE4E5B9
    return ((seed ^ (seed >> 32)) * 0x14D049BB133111EB >> 32) & 0x7FFFFFFF


@allocating
def _try_order(
    problem: Problem, graph: FillGraph, attempt: int, bound: float, stop: Stop
) -> tuple[Integers, float]:
    members = np.empty(len(graph.vertices), np.int64)
    order = np.empty(len(graph.vertices), np.int64)
    if not _add_scopes(problem, graph, attempt % HEURISTICS, members, stop):
        return order[:0], _OUT_OF_ROOM
    # A tournament: node i holds the winner of nodes 2i and 2i + 1, and the leaves are the vertices.
    scores = np.full(len(graph.vertices), np.inf)
    winners = np.zeros(2 * len(scores), np.int64)
    for vertex in range(len(scores)):
        winners[len(scores) + vertex] = vertex
    for node in range(len(scores) - 1, 0, -1):
        winners[node] = winners[2 * node]
    for axis in problem.axes:
        if not graph.vertices[axis.variable].changed and scores[axis.variable] == np.inf:
            score = _score(graph.vertices[axis.variable], problem.stage[axis.variable], 0, 0)
            _enter(scores, winners, axis.variable, score)

    placed, size, is_hopeless = 0, 0.0, False
    while True:
        for at in range(graph.tally[0].changed):
            index = graph.changed[at]
            graph.vertices[index].changed = False
            noise = shuffle_bits((attempt * len(scores) + placed) * len(scores) + index)
            score = _score(graph.vertices[index], problem.stage[index], attempt, noise)
            _enter(scores, winners, index, score)
        graph.tally[0].changed = 0
        index = winners[1]
        if scores[index] == np.inf:
            return order[:placed], size
        vertex = graph.vertices[index]
        size += 0.0 if vertex.covered else math.exp(min(vertex.log_clique, 600.0))
        if size > bound or is_stopped(stop):
            return order[:0], np.inf
        order[placed] = index
        placed += 1
        is_hopeless |= vertex.degree > _WIDEST
        if not is_hopeless:
            count = list_neighbours(graph, index, members)
            if vertex.fill > 0 and not join_all(graph, members, count):
                return order[:0], _OUT_OF_ROOM
            remove(graph, index, members, count)
        vertex.gone = True
        _enter(scores, winners, index, np.inf)


@routine
def _add_scopes(
    problem: Problem, graph: FillGraph, heuristic: int, members: Integers, stop: Stop
) -> bool:
    for axis in problem.axes:
        vertex = graph.vertices[axis.variable]
        if vertex.weight == 0:
            vertex.log_length = vertex.log_clique = math.log(axis.length)
            vertex.weight = 1 if heuristic == _FILL else axis.length
    for tensor in problem.tensors:
        if is_stopped(stop):
            return True
        count = tensor.end_axis - tensor.first_axis
        for at in range(count):
            members[at] = problem.axes[tensor.first_axis + at].variable
        if not join_all(graph, members, count):
            return False
    return join_all(graph, problem.kept, len(problem.kept))


@inlined
def _score(vertex: Record, stage: int, attempt: int, noise: int) -> float:
    """Lower goes first. A vertex that needs no fill can never make things worse."""
    if vertex.gone or stage == KEPT_STAGE:
        return np.inf
    score, heuristic = vertex.log_clique / 1024, attempt % HEURISTICS
    if vertex.fill > 0:
        if heuristic == _CLIQUE_SIZE:
            score = vertex.log_clique + math.log(vertex.fill) / 1024
        elif heuristic == _FILL_PER_NEIGHBOUR:
            score += math.log1p(vertex.fill / vertex.around)
        else:
            score += math.log(vertex.fill)
        if attempt >= HEURISTICS:
            score += noise / 2**31 * (0.05 + shuffle_bits(attempt) / 2**31)
        score += 1024
    return float(score + stage * _STAGE_GAP)


@inlined
def _enter(scores: Floats, winners: Integers, vertex: int, score: float) -> None:
    scores[vertex] = score
    node = (len(scores) + vertex) // 2
    while node:
        first, second = winners[2 * node], winners[2 * node + 1]
        winner = first if scores[first] <= scores[second] else second
        if winner == winners[node] and winner != vertex:
            return
        winners[node], node = winner, node // 2
