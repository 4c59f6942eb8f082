"""The pseudo tree of an AND/OR search: given a variable's state, its subtrees are separate."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.minibuckets.layout import NONE, Buckets
from beliefd_server.engine.planning.problem import FROM_STEP
from beliefd_server.jit.arrays import Integers, Records, Stop, record
from beliefd_server.jit.compiler import allocating, inlined
from beliefd_server.jit.intrinsics import is_stopped

_MOST_CONTEXTS = 2.0**62  # so that a context's states make one integer
_LONGEST_CONTEXT = 62

BRANCH = record(
    parent=np.int64,
    is_loose=np.bool_,  # a bucket in its subtree is split; the other subtrees need no search
    first_child=np.int64,  # of the loose ones
    sibling=np.int64,
    first_state=np.int64,  # in an array with an entry for every state
    context_length=np.int64,
    contexts=np.float64,  # the joint states of its context
    seen_from=np.int64,
)


class Tree(NamedTuple):
    branches: Records
    contexts: Integers
    """A line for each loose variable: the ancestors on which its subtree depends."""
    states: int
    """Of all variables together."""


@allocating
def grow_tree(layout: Buckets, stop: Stop) -> Tree:
    """The elimination tree. A variable is in the context of all between it and its factors."""
    branches, states = np.zeros(len(layout.buckets), BRANCH), 0
    for index, branch in enumerate(branches):
        bucket = layout.buckets[index]
        branch.parent = branch.first_child = branch.seen_from = NONE
        branch.is_loose, branch.contexts = bucket.end_message > bucket.first_message + 1, 1.0
        branch.first_state, states = states, states + bucket.length
    tree = Tree(branches, np.empty((len(branches), _LONGEST_CONTEXT), np.int64), states)

    # For each variable, a linked list of the buckets with a tensor that has it.
    heads = np.full(len(branches), NONE)
    links, homes = np.empty(len(layout.axes), np.int64), np.empty(len(layout.axes), np.int64)
    for variable in layout.order:
        index = layout.buckets[variable].first_factor
        while index != NONE:
            factor = layout.factors[index]
            if factor.source != FROM_STEP:
                for at in range(factor.first_axis, factor.end_axis):
                    member = layout.axes[at].variable
                    homes[at], links[at], heads[member] = variable, heads[member], at
            index = factor.following
        at, branches[variable].seen_from = heads[variable], variable
        while at != NONE and not is_stopped(stop):
            _climb(tree, homes[at], variable, layout.buckets[variable].length)
            at = links[at]
    return tree


@inlined
def is_cached(tree: Tree, variable: int) -> bool:
    branch = tree.branches[variable]
    return bool(branch.is_loose and branch.contexts <= _MOST_CONTEXTS)


@inlined
def _climb(tree: Tree, below: int, variable: int, length: int) -> None:
    top = tree.branches[variable]
    while tree.branches[below].seen_from != variable:
        branch = tree.branches[below]
        branch.seen_from = variable
        branch.contexts *= length
        if is_cached(tree, below):
            tree.contexts[below, branch.context_length] = variable
            branch.context_length += 1
        if branch.parent == NONE:
            branch.parent = variable
            if branch.is_loose:
                top.is_loose, branch.sibling, top.first_child = True, top.first_child, below
        below = branch.parent
