"""Depth-first branch and bound, with soft arc consistency kept at every node.

A node's child gives one variable its best state. Once that is exhausted, the node itself goes on
without that state.
"""

import math

import numpy as np

from beliefd_server.engine.search.wcsp.consistency import add_to_state, sweep
from beliefd_server.engine.search.wcsp.simplifying import derive
from beliefd_server.engine.search.wcsp.solutions import Found, cost_to_beat, decode
from beliefd_server.engine.search.wcsp.stack import NONE, Stack
from beliefd_server.jit.arrays import Floats, Record, Stop
from beliefd_server.jit.compiler import inlined, kernel
from beliefd_server.jit.intrinsics import is_stopped

EXHAUSTED, OUT_OF_WORK, OUT_OF_ROOM = range(3)

_MOST_SWEEPS = 20
_WORTHWHILE = 0.05  # of the gap, for two sweeps to close
_WORTH_SIMPLIFYING = 0.2  # of a node's members being decided
_SMALL = 0.1


@kernel
def explore(
    stack: Stack, found: Found, scratch: Floats, most_entries: int, work: int, stop: Stop
) -> tuple[int, float]:
    """Search below node 0. Returns how that ended, and the least that any other solution costs."""
    nodes, depth, is_new = stack.nodes, 0, True
    while is_new or depth:
        if is_new:
            if not derive(stack, nodes[depth], nodes[depth + 1], most_entries):
                return OUT_OF_ROOM, _lower_bound(stack, depth)
            depth += 1
        node = nodes[depth]
        work = _tighten(stack, node, cost_to_beat(found), work, scratch, stop)
        if node.constant < cost_to_beat(found):
            decode(stack, node, found, scratch)
        is_new = node.constant < cost_to_beat(found) and node.end_member > node.first_member
        if is_new:
            node.branch = _choose_member(stack, node)
        else:
            depth = _backtrack(stack, depth)
        if depth and (work < 0 or is_stopped(stop)):
            return OUT_OF_WORK, _lower_bound(stack, depth)
    return EXHAUSTED, np.inf


@inlined
def _tighten(
    stack: Stack, node: Record, limit: float, work: int, scratch: Floats, stop: Stop
) -> int:
    """Sweep to and fro while it pays, and return the work that is left."""
    work, before = work - 1, node.constant
    for turn in range(_MOST_SWEEPS):
        if node.constant >= limit:
            break
        work -= sweep(stack, node, limit, turn % 2 == 1, scratch)
        if turn % 2:
            gap = limit - node.constant if limit < np.inf else 0.0
            if node.constant - before <= _WORTHWHILE * gap or work < 0 or is_stopped(stop):
                break
            before = node.constant
    return work


@inlined
def _choose_member(stack: Stack, node: Record) -> int:
    """An undecided one, with many functions and many past conflicts. NONE only simplifies."""
    best, best_score, decided = NONE, -1.0, 0
    for at in range(node.first_member, node.end_member):
        member = stack.members[at]
        if member.margin == np.inf:
            decided += 1
            continue
        degree, link = 0, member.first_arc
        while link != NONE:
            degree, link = degree + 1, stack.arcs[link].following
        conflicts = stack.variables[member.variable].conflicts
        score = degree * math.sqrt(conflicts + _SMALL) / (member.margin + _SMALL)
        if score > best_score:
            best, best_score = at, score
    return NONE if decided > _WORTH_SIMPLIFYING * (node.end_member - node.first_member) else best


@inlined
def _backtrack(stack: Stack, depth: int) -> int:
    """Forbid the state that the nearest branch has tried, and return its depth; 0 if none has."""
    depth -= 1
    while depth and stack.nodes[depth].branch == NONE:
        depth -= 1
    if depth:
        member = stack.members[stack.nodes[depth].branch]
        arc = stack.arcs[member.first_arc]
        add_to_state(stack, stack.functions[arc.function], arc, member.best, np.inf)
    return depth


@inlined
def _lower_bound(stack: Stack, depth: int) -> float:
    """The constant of the first node that branches."""
    top = 0
    while top < depth and stack.nodes[top].branch == NONE:
        top += 1
    return float(stack.nodes[top].constant)
