"""From a node to its child: fix what is decided, and eliminate the variables of low degree."""

import numpy as np

from beliefd_server.engine.search.wcsp.stack import (
    NONE,
    Stack,
    add_costs,
    add_variable,
    close_function,
    has_room,
    open_function,
)
from beliefd_server.jit.arrays import Record
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.jit.intrinsics import pointer

_FUNCTIONS_SEARCHED = 16  # for one that covers another; a hub would take quadratic time
MOST_AXES = 64


@routine
def derive(stack: Stack, parent: Record, child: Record, most_entries: int) -> bool:
    """False if the stack is full. No elimination makes a table of over `most_entries`."""
    child.constant, child.end_trail, child.branch = parent.constant, parent.end_trail, NONE
    child.first_function = child.end_function = parent.end_function
    child.first_member = child.end_member = parent.end_member
    child.end_arc, child.end_cost = parent.end_arc, parent.end_cost
    if 2 * parent.end_member - parent.first_member > len(stack.members):
        return False
    for at in range(parent.first_member, parent.end_member):
        member = stack.members[at]
        variable = stack.variables[member.variable]
        variable.first_arc = NONE
        variable.is_fixed = member.margin == np.inf or at == parent.branch
        stack.states[member.variable] = member.best
    for index in range(parent.first_function, parent.end_function):
        if stack.functions[index].is_live and not _copy(stack, child, stack.functions[index]):
            return False
    for at in range(parent.first_member, parent.end_member):
        variable = stack.members[at].variable
        if stack.variables[variable].is_fixed:
            continue
        if not has_room(stack, child, 2 * MOST_AXES, len(stack.offsets)):
            return False
        if not _eliminate(stack, child, variable, most_entries):
            stack.members[child.end_member].variable = variable
            child.end_member += 1
    _list_arcs(stack, child)
    return True


@inlined
def _copy(stack: Stack, node: Record, source: Record) -> bool:
    if not has_room(stack, node, source.end_axis - source.first_axis, source.entries):
        return False
    function = open_function(stack, node)
    for at in range(source.first_axis, source.end_axis):
        if not stack.variables[stack.arcs[at].variable].is_fixed:
            add_variable(stack, function, stack.arcs[at].variable, function.first_axis)
    close_function(stack, node, 0.0)
    add_costs(stack, function, source)
    _enter(stack, node, function, function.entries < source.entries or function.entries <= 4)
    return True


@routine
def _enter(stack: Stack, node: Record, function: Record, may_be_covered: bool) -> None:
    """Add the newest function to the constant, or to one that covers it; or else link it in."""
    arcs = stack.arcs
    cover = _find_cover(stack, function) if may_be_covered and function.entries > 1 else NONE
    if function.entries == 1:
        node.constant += stack.costs[function.start]
    elif cover != NONE:
        add_costs(stack, stack.functions[cover], function)
    else:
        for at in range(function.first_axis, function.end_axis):
            variable = stack.variables[arcs[at].variable]
            arcs[at].following, variable.first_arc = variable.first_arc, at
        return
    node.end_function, node.end_arc = node.end_function - 1, function.first_axis
    node.end_cost = function.start


@inlined
def _find_cover(stack: Stack, function: Record) -> int:
    arcs = stack.arcs
    link = stack.variables[arcs[function.end_axis - 1].variable].first_arc
    for _ in range(_FUNCTIONS_SEARCHED):
        if link == NONE:
            break
        other, at = stack.functions[arcs[link].function], function.first_axis
        if other.is_live:
            for other_at in range(other.first_axis, link + 1):
                at += arcs[other_at].variable == arcs[at].variable
            if at == function.end_axis:
                return int(arcs[link].function)
        link = arcs[link].following
    return NONE


@inlined
def _eliminate(stack: Stack, node: Record, variable: int, most_entries: int) -> bool:
    """Replace a variable's functions by their least sum over its states, if that is small."""
    arcs, total = stack.arcs, open_function(stack, node)
    add_variable(stack, total, variable, total.first_axis)
    link, length = stack.variables[variable].first_arc, total.entries
    most = most_entries * length
    while link != NONE:
        function = stack.functions[arcs[link].function]
        if function.is_live:
            most = max(most, function.entries)
            for at in range(function.first_axis, function.end_axis):
                if at != link:
                    add_variable(stack, total, arcs[at].variable, total.first_axis + 1)
                if total.entries > most:
                    return False
        link = arcs[link].following

    stack.trail[node.end_trail], total.is_live = node.end_function, False
    node.end_trail += 1
    close_function(stack, node, 0.0)
    link = stack.variables[variable].first_arc
    while link != NONE:
        function = stack.functions[arcs[link].function]
        if function.is_live:
            add_costs(stack, total, function)
        function.is_live, link = False, arcs[link].following

    message = open_function(stack, node)
    for at in range(total.first_axis + 1, total.end_axis):
        add_variable(stack, message, arcs[at].variable, message.first_axis)
    close_function(stack, node, np.inf)
    least = pointer(stack.costs, message.start)
    for state in range(length):
        costs = pointer(stack.costs, total.start + state * message.entries)
        for at in range(message.entries):
            least[at] = min(least[at], costs[at])
    _enter(stack, node, message, message.entries > 1)
    return True


@inlined
def _list_arcs(stack: Stack, node: Record) -> None:
    """Give each member its list of live functions."""
    for at in range(node.first_member, node.end_member):
        member = stack.members[at]
        link, member.first_arc = stack.variables[member.variable].first_arc, NONE
        while link != NONE:
            arc, following = stack.arcs[link], stack.arcs[link].following
            if stack.functions[arc.function].is_live:
                arc.following, member.first_arc = member.first_arc, link
            link = following
