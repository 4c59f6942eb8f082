"""The graph of each kind of classifier. The target has no parent, and is every other's first."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from beliefd_server.learning.counting import MAX_CELLS, Cases
from beliefd_server.learning.knowledge import Rules
from beliefd_server.learning.progress import keep_quiet
from beliefd_server.learning.statistics import independence
from beliefd_server.learning.structure.search import Search, search
from beliefd_server.resources.job import Job

Parents = list[list[int]]

_MOST_PARENTS = 4
_SEARCH = Search("bdeu", equivalent_sample_size=10.0, restarts=0)


def naive_bayes(cases: Cases, target: int, seed: int, job: Job) -> Parents:
    return [[] if at == target else [target] for at in range(len(cases.sizes))]


def tree_augmented(cases: Cases, target: int, seed: int, job: Job) -> Parents:
    """TAN (Friedman, Geiger and Goldszmidt): the spanning tree with the most information, given
    the target. Its root is the first feature.
    """
    parents, size = naive_bayes(cases, target, seed, job), len(cases.sizes)
    features = [at for at in range(size) if at != target]
    tests = np.array([(target, *pair) for pair in combinations(features, 2)], np.int64)
    if not len(tests) or not len(tests := tests[cases.sizes[tests].prod(axis=1) <= MAX_CELLS]):
        return parents
    outcomes = independence.run(cases, tests, "g2", job)
    information = outcomes.statistics / np.maximum(outcomes.rows, 1)
    # The library finds the lightest tree, and takes a weight of zero for no edge.
    ends = tuple(tests.T[1:].astype(np.int32))  # older scipy takes no wider indices
    weights = coo_array((information.max() + 1 - information, ends), (size, size))
    forest, unreached = minimum_spanning_tree(weights), set(features)
    while unreached:
        order, above = breadth_first_order(forest, min(unreached), directed=False)
        for child in order[1:].tolist():
            parents[child].append(int(above[child]))
        unreached.difference_update(order.tolist())
    return parents


def searched(cases: Cases, target: int, seed: int, job: Job) -> Parents:
    """Score search for the rest: a feature may get several parents, or lose the target as one."""
    allowed = ~np.eye(len(cases.sizes), dtype=bool)
    allowed[target] = False
    rules = Rules(allowed, np.zeros_like(allowed), _MOST_PARENTS)
    edges = search(cases, rules, _SEARCH, seed, job, keep_quiet)
    return [sorted(np.flatnonzero(line).tolist(), key=lambda at: at != target) for line in edges]


METHODS: dict[str, Callable[[Cases, int, int, Job], Parents]] = {
    "naive": naive_bayes,
    "tan": tree_augmented,
    "search": searched,
}
"""The simplest first."""
