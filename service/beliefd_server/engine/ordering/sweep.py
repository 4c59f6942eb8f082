"""Elimination orders that sweep across a network, and carry one frontier along.

Greedy orders grow many separate cliques, which may be far wider when at last they meet. Below
chains of noisy findings, a sweep's frontier is one helper for each finding, as in Quickscore.
"""

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.jit.arrays import Integers
from beliefd_server.jit.compiler import kernel

_LOG_OF_ANY_SIZE = 600.0


@kernel
def arrival_ranks(graph: FactorGraph) -> Integers:
    """Each variable's rank, if the roots come in turn and any other as soon as its parents have."""
    count = len(graph.cardinality)
    # For each variable, a linked list of the places in `families` where it is a parent.
    heads, links = np.full(count, -1), np.empty(len(graph.families), np.int64)
    children, waiting = np.empty(len(links), np.int64), np.zeros(count, np.int64)
    ready, ranks, height = np.empty(count, np.int64), np.zeros(count, np.int64), 0
    for child in range(count):
        for at in range(graph.family_start[child], graph.family_start[child + 1] - 1):
            parent = graph.families[at]
            children[at], links[at], heads[parent] = child, heads[parent], at
            waiting[child] += 1
    for root in range(count - 1, -1, -1):
        if not waiting[root]:
            ready[height], height = root, height + 1
    rank = 0
    while height:
        variable, height = ready[height - 1], height - 1
        ranks[variable], rank, at = rank, rank + 1, heads[variable]
        while at >= 0:
            waiting[children[at]] -= 1
            if not waiting[children[at]]:
                ready[height], height = children[at], height + 1
            at = links[at]
    return ranks


def sweep_order(problem: Problem, ranks: Integers) -> tuple[Integers, float]:
    """The order, and the size of all its cliques at most.

    Each variable goes once the last variable that shares a tensor with it has arrived.
    """
    tensors, axes = problem.tensors, problem.axes
    present, first, variables = np.unique(axes["variable"], return_index=True, return_inverse=True)
    counts = tensors["end_axis"] - tensors["first_axis"]
    arrivals = np.append(ranks, 0)[axes["variable"]]  # the last is the row of a batch
    complete = np.maximum.reduceat(arrivals, tensors["first_axis"][counts > 0])
    complete = np.repeat(complete, counts[counts > 0])
    enters, leaves = np.full(len(present), len(ranks)), np.zeros(len(present), np.int64)
    np.minimum.at(enters, variables, complete)
    np.maximum.at(leaves, variables, complete)

    logs, end = np.log(axes["length"][first]), len(ranks) + 1
    frontier = np.cumsum(np.bincount(enters, logs, end) - np.bincount(leaves + 1, logs, end))
    size = np.exp(np.minimum(frontier[leaves], _LOG_OF_ANY_SIZE)).sum()
    return present[np.argsort(leaves, kind="stable")], float(size)
