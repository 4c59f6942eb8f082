"""Reading solutions off a node, and keeping the best few."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.search.ranking import inherit, offer
from beliefd_server.engine.search.wcsp.stack import NONE, Stack
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Record, Records
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import pointer

TOLERANCE = 1e-9
"""Costs this close count as equal. Moving costs about rounds them."""


class Found(NamedTuple):
    """The cheapest solutions so far, in no order. An empty place costs infinity."""

    states: Integers
    costs: Floats
    ranking: Records
    """Scratch space, as is `traced`: the solutions of one node, as `ranking.py` lists them."""
    traced: Integers


@inlined
def cost_to_beat(found: Found) -> float:
    return float(found.costs[_worst(found)] - TOLERANCE)


@routine
def decode(stack: Stack, node: Record, found: Found, scratch: Floats) -> None:
    """Give each member in turn its best state so far, and keep what solutions that leads to."""
    total, totals = node.constant, pointer(scratch, 0)
    for at in range(node.first_member, node.end_member):
        member = stack.members[at]
        length, link = stack.variables[member.variable].length, member.first_arc
        for state in range(2 * length):
            totals[state] = 0.0
        while link != NONE:
            arc = stack.arcs[link]
            costs = _given_states(stack, stack.functions[arc.function], link)
            for state in range(length):
                least = np.inf
                for entry in range(state * arc.stride, (state + 1) * arc.stride):
                    least = min(least, costs[entry])
                totals[state] += least
                totals[length + state] += least if arc.stride == 1 else 0.0
            link = arc.following
        best = stack.states[member.variable] = _cheapest(totals, length, 1)
        total += totals[length + best]
    if total < cost_to_beat(found):
        _rank_trail(stack, node, found, total)


@inlined
def _given_states(stack: Stack, function: Record, end_axis: int) -> Pointer:
    start = function.start
    for at in range(function.first_axis, end_axis):
        start += stack.arcs[at].stride * stack.states[stack.arcs[at].variable]
    return pointer(stack.costs, start)


@routine
def _rank_trail(stack: Stack, node: Record, found: Found, least: float) -> None:
    """Complete the states with the eliminated variables', in every way that is worth keeping."""
    ranking, traced = found.ranking, found.traced
    for rank in range(len(ranking)):
        ranking[rank].loss, ranking[rank].position = np.inf if rank else 0.0, node.end_trail
    for variable in range(len(stack.states)):
        traced[0, variable] = stack.states[variable]
    for rank in range(len(ranking)):
        deviation, states = ranking[rank], traced[rank]
        if least + deviation.loss >= cost_to_beat(found):
            return
        if rank:
            inherit(traced, rank, deviation.parent)
            own = stack.arcs[stack.functions[stack.trail[deviation.position]].first_axis]
            states[own.variable] = deviation.choice
        for position in range(deviation.position - 1, -1, -1):
            function = stack.functions[stack.trail[position]]
            own, start = stack.arcs[function.first_axis], function.start
            for at in range(function.first_axis + 1, function.end_axis):
                start += stack.arcs[at].stride * states[stack.arcs[at].variable]
            costs = pointer(stack.costs, start)
            best = states[own.variable] = _cheapest(costs, own.length, own.stride)
            for state in range(own.length):
                if state != best:
                    regret = costs[state * own.stride] - costs[best * own.stride]
                    offer(ranking, rank, position, state, regret)
        _keep(found, states, least + deviation.loss)


@inlined
def _keep(found: Found, states: Integers, cost: float) -> None:
    for place in range(len(found.costs)):
        if abs(found.costs[place] - cost) < 1e3 * TOLERANCE:
            same = 0
            while same < len(states) and found.states[place, same] == states[same]:
                same += 1
            if same == len(states):
                return
    place = _worst(found)
    found.costs[place] = cost
    for variable in range(len(states)):
        found.states[place, variable] = states[variable]


@inlined
def _worst(found: Found) -> int:
    worst = 0
    for place in range(1, len(found.costs)):
        worst = place if found.costs[place] > found.costs[worst] else worst
    return worst


@inlined
def _cheapest(costs: Pointer, count: int, stride: int) -> int:
    best = 0
    for state in range(1, count):
        best = state if costs[state * stride] < costs[best * stride] else best
    return best
