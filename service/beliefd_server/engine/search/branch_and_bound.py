"""AND/OR branch and bound over filled mini-buckets, with a cache of solved subtrees.

A state's regret is how far its bucket's product falls short of what the bucket's messages
promised. No regret is negative, and an assignment's logarithm is the bound less all its regrets.
So the search looks for the least total regret, which is zero in a subtree with no split bucket.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.minibuckets.bounds import promised, score_states
from beliefd_server.engine.minibuckets.layout import NONE, Buckets
from beliefd_server.engine.search.pseudo_tree import Tree, grow_tree, is_cached
from beliefd_server.engine.search.ranking import TIE, allowance, inherit, offer, open_ranking
from beliefd_server.jit.arrays import (
    Floats,
    Integers,
    Pointer,
    Record,
    Records,
    Stop,
    record,
)
from beliefd_server.jit.compiler import inlined, kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

GAVE_UP = -1

MEMO = record(context=np.int64, regret=np.float64, variable=np.int32, state=np.int32)
"""A subtree's least regret and its top variable's state; or a lower bound, and NONE."""

_FRAME = record(
    limit=np.float64,  # only a total below this is of use
    least=np.float64,  # the best total, or else the least of those that were given up
    best=np.int64,  # its state, or NONE
    state=np.int64,  # the one being tried
    total=np.float64,  # its regret so far
    child=np.int64,  # its next subtree
    context=np.int64,
)

_FIRST_LIMIT, _LIMIT_GROWTH = 0.25, 2.0


class _Search(NamedTuple):
    layout: Buckets
    sources: Sources
    tree: Tree
    memos: Records
    frames: Records
    """One for each variable, in place of recursion."""
    states: Integers
    regrets: Floats
    """For each state; infinite once it has been tried."""
    steps_left: Integers
    stop: Stop


@kernel
def rank_by_search(
    layout: Buckets,
    sources: Sources,
    memos: Records,
    steps: int,
    states: Integers,
    losses: Floats,
    stop: Stop,
) -> int:
    """As `rank_plan`, with losses counted from the bound; or GAVE_UP after so many `steps`.

    `memos` is room for the cache, and its length a power of two.
    """
    tree, count = grow_tree(layout, stop), len(layout.buckets)
    if is_stopped(stop):
        return GAVE_UP
    for memo in memos:
        memo.variable = NONE
    frames, regrets = np.empty(count, _FRAME), np.empty(tree.states)
    scratch, steps_left = np.zeros(count, np.int64), np.full(1, steps)
    search = _Search(layout, sources, tree, memos, frames, scratch, regrets, steps_left, stop)
    ranking, subtotals = open_ranking(len(losses), len(layout.order)), np.empty(count)
    least = 0.0
    for rank in range(len(ranking)):
        deviation = ranking[rank]
        if deviation.loss == np.inf:
            return rank
        if rank:
            inherit(states, rank, deviation.parent)
            states[rank, layout.order[deviation.position]] = deviation.choice
        total = _complete(search, deviation.position, states[rank], subtotals)
        if total < np.inf and rank + 1 < len(ranking):
            _offer_deviations(search, ranking, rank, subtotals)
        if _is_over(search):
            return GAVE_UP
        if total == np.inf:
            return rank
        least = least if rank else total
        losses[rank] = least + deviation.loss
    return len(ranking)


@routine
def _complete(search: _Search, end: int, states: Integers, subtotals: Floats) -> float:
    """Choose the best states before position `end`, and return the regret of whole trees there."""
    for variable in search.layout.order:
        search.states[variable] = states[variable]
    total = 0.0
    for position in range(end - 1, -1, -1):
        variable = search.layout.order[position]
        if not search.layout.buckets[variable].maximises:
            break
        if search.tree.branches[variable].is_loose:
            subtotals[variable], state = _deepen(search, variable, np.inf)
        else:
            regrets = _list_regrets(search, variable)
            state = _least(regrets, search.layout.buckets[variable].length)
            subtotals[variable] = regrets[state]
        if state == NONE:
            return np.inf
        states[variable] = search.states[variable] = state
        if search.tree.branches[variable].parent == NONE:
            total += subtotals[variable]
    return total


@routine
def _offer_deviations(search: _Search, ranking: Records, rank: int, subtotals: Floats) -> None:
    """From the leaves up: their offers cost little, and leave less room for the costly ones."""
    for position in range(ranking[rank].position):
        variable = search.layout.order[position]
        if not search.layout.buckets[variable].maximises:
            continue
        chosen, regrets = search.states[variable], _list_regrets(search, variable)
        for state in range(search.layout.buckets[variable].length):
            regret, room = regrets[state] - subtotals[variable], allowance(ranking, rank) - TIE
            search.states[variable], child = state, search.tree.branches[variable].first_child
            while state != chosen and regret < room and child != NONE:
                subtotal, best = _deepen(search, child, room - regret)
                regret += np.inf if best == NONE else subtotal
                child = search.tree.branches[child].sibling
            if state != chosen and regret < room:
                offer(ranking, rank, position, state, max(regret, 0.0))


@routine
def _deepen(search: _Search, variable: int, most: float) -> tuple[float, int]:
    """Solve under rising limits, or a bad first choice would be followed to the bitter end."""
    limit = min(_FIRST_LIMIT, most)
    while True:
        regret, state = _solve(search, variable, limit)
        if state != NONE or regret >= most or _is_over(search):
            return regret, state
        limit = min(regret * _LIMIT_GROWTH, most)


@inlined
def _solve(search: _Search, top: int, limit: float) -> tuple[float, int]:
    """A subtree's least regret and its top state; or NONE and a lower bound of at least `limit`."""
    variable, is_new = top, True
    while not _is_over(search):
        frame = search.frames[variable]
        if is_new and _recall(search, variable, limit):
            is_new = False
        else:
            if is_new:
                _open(search, variable, limit)
            if _advance(search, variable):
                variable, limit, is_new = frame.child, frame.limit - frame.total, True
                continue
            _remember(search, variable)
        if variable == top:
            return frame.least, frame.best
        branch = search.tree.branches[variable]
        variable, is_new = branch.parent, False
        _absorb(search.frames[variable], frame, branch.sibling)
    return np.inf, NONE


@inlined
def _open(search: _Search, variable: int, limit: float) -> None:
    frame = search.frames[variable]
    frame.limit, frame.least, frame.best, frame.state = limit, np.inf, NONE, NONE
    search.steps_left[0] -= 1
    _list_regrets(search, variable)


@inlined
def _advance(search: _Search, variable: int) -> bool:
    """Go on until the frame needs its `child` solved, and say so; or until it is finished."""
    frame, branch = search.frames[variable], search.tree.branches[variable]
    regrets = pointer(search.regrets, branch.first_state)
    while True:
        if frame.state != NONE:
            if frame.child != NONE:
                return True
            frame.least, frame.best, frame.limit = frame.total, frame.state, frame.total - TIE
        state = _least(regrets, search.layout.buckets[variable].length)
        frame.total, regrets[state] = regrets[state], np.inf
        if frame.total >= frame.limit:
            _give_up_state(frame)
            return False
        frame.state, frame.child, search.states[variable] = state, branch.first_child, state


@inlined
def _absorb(frame: Record, finished: Record, next_child: int) -> None:
    frame.total += finished.least
    frame.child = next_child
    if finished.best == NONE or frame.total >= frame.limit:
        _give_up_state(frame)


@inlined
def _give_up_state(frame: Record) -> None:
    frame.state = NONE
    if frame.best == NONE:
        frame.least = min(frame.least, max(frame.total, frame.limit))


@inlined
def _list_regrets(search: _Search, variable: int) -> Pointer:
    regrets = pointer(search.regrets, search.tree.branches[variable].first_state)
    score_states(search.layout, search.sources, variable, search.states, regrets)
    promise = promised(search.layout, search.sources, variable, search.states)
    for state in range(search.layout.buckets[variable].length):
        regrets[state] = max(promise - regrets[state], 0.0)
    return regrets


@inlined
def _least(regrets: Pointer, count: int) -> int:
    state = 0
    for other in range(1, count):
        state = other if regrets[other] < regrets[state] else state
    return state


@inlined
def _recall(search: _Search, variable: int, limit: float) -> bool:
    """Finish a frame from the cache, if that knows enough."""
    if not is_cached(search.tree, variable):
        return False
    frame, context = search.frames[variable], 0
    for at in range(search.tree.branches[variable].context_length):
        ancestor = np.uint64(search.tree.contexts[variable, at])
        context = context * search.layout.buckets[ancestor].length + search.states[ancestor]
    memo, frame.context = _memo(search.memos, variable, context), context
    frame.least, frame.best = memo.regret, memo.state
    is_same = memo.variable == variable and memo.context == context
    return bool(is_same and (memo.state != NONE or memo.regret >= limit))


@inlined
def _remember(search: _Search, variable: int) -> None:
    if is_cached(search.tree, variable):
        frame = search.frames[variable]
        memo = _memo(search.memos, variable, frame.context)
        memo.variable, memo.context = variable, frame.context
        memo.regret, memo.state = frame.least, frame.best


@inlined
def _memo(memos: Records, variable: int, context: int) -> Record:
    """The one place for this subtree and context. Whatever else is there gets forgotten."""
    mixed = (context + variable * 0x2545F4914F6CDD1D) * 0x1E3779B97F4A7C15
    return memos[((mixed ^ (mixed >> 31)) * 0x14D049BB133111EB >> 32) & (len(memos) - 1)]


@inlined
def _is_over(search: _Search) -> bool:
    return bool(search.steps_left[0] < 0 or is_stopped(search.stop))
