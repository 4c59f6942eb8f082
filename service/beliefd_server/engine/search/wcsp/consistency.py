"""Soft arc consistency, by sequential reweighted message passing (Kolmogorov's SRMP).

A visit to a variable takes the least cost of each of its states out of its functions, moves the
least of their sums to the node's constant, and shares the rest among the functions that the sweep
has yet to finish. No solution's cost changes.
"""

import numpy as np

from beliefd_server.engine.search.wcsp.stack import NONE, Stack
from beliefd_server.jit.arrays import Floats, Pointer, Record
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import pointer


@routine
def sweep(stack: Stack, node: Record, limit: float, backwards: bool, scratch: Floats) -> int:
    """Raise the constant, and forbid states that would take it to `limit`. Returns the work done.

    `scratch` has room for a variable's states, once for each of its functions and once more.
    """
    work = 0
    for step in range(node.end_member - node.first_member):
        member = stack.members[
            node.end_member - 1 - step if backwards else node.first_member + step
        ]
        length, totals = stack.variables[member.variable].length, pointer(scratch, 0)
        for state in range(length):
            totals[state] = 0.0
        link, taken, ahead, degree = member.first_arc, totals, 0, 0
        while link != NONE:
            arc, taken = stack.arcs[link], pointer(taken, length)
            function = stack.functions[arc.function]
            for state in range(length):
                taken[state] = _least(stack, function, arc, state)
                totals[state] += taken[state]
            ahead, degree = ahead + _is_ahead(function, link, backwards), degree + 1
            link, work = arc.following, work + function.entries + 8

        gain = _rank_states(member, totals, length, limit - node.constant)
        node.constant += gain
        stack.variables[member.variable].conflicts += min(gain, 1.0)
        if node.constant >= limit:
            break

        link, taken, share = member.first_arc, totals, 1 / (ahead or degree)
        while link != NONE:
            arc, taken = stack.arcs[link], pointer(taken, length)
            function = stack.functions[arc.function]
            weight = share if not ahead or _is_ahead(function, link, backwards) else 0.0
            for state in range(length):
                change = (
                    np.inf if totals[state] == np.inf else weight * totals[state] - taken[state]
                )
                if change != 0:
                    add_to_state(stack, function, arc, state, change)
            link = arc.following
    return work


@inlined
def add_to_state(stack: Stack, function: Record, arc: Record, state: int, change: float) -> None:
    costs, stride = pointer(stack.costs, function.start), arc.stride
    at, skip, entries = state * stride, (arc.length - 1) * stride, function.entries
    edge = at + stride
    while at < entries:
        costs[at] += change
        at += 1
        if at == edge:
            at, edge = at + skip, edge + skip + stride


@inlined
def _least(stack: Stack, function: Record, arc: Record, state: int) -> float:
    costs, stride, least = pointer(stack.costs, function.start), arc.stride, np.inf
    at, skip, entries = state * stride, (arc.length - 1) * stride, function.entries
    edge = at + stride
    while at < entries:
        least = costs[at] if costs[at] < least else least
        at += 1
        if at == edge:
            at, edge = at + skip, edge + skip + stride
    return least


@inlined
def _is_ahead(function: Record, link: int, backwards: bool) -> bool:
    """Whether the sweep comes to another of the function's variables after this one."""
    return bool(link != (function.first_axis if backwards else function.end_axis - 1))


@inlined
def _rank_states(member: Record, totals: Pointer, length: int, room: float) -> float:
    """Take the least off all totals and return it. Those that leave no room become infinite."""
    best = 0
    for state in range(1, length):
        best = state if totals[state] < totals[best] else best
    least, margin = float(totals[best]), np.inf
    for state in range(length):
        totals[state] = totals[state] - least if totals[state] < room else np.inf
        if state != best:
            margin = min(margin, totals[state])
    member.best, member.margin = best, margin
    return least
