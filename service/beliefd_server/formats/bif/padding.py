"""pyAgrum takes no variable of one state, so in a file it gets a second that cannot occur."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from beliefd_server.network import Network, Table
from beliefd_server.network.tables import full_table

SPARE = "beliefd_impossible"
_MOST_DOUBLINGS = 8  # of one table


def padded(network: Network) -> Network:
    """Their edges no longer fit their states, and are dropped."""
    lone = {at for at, variable in enumerate(network.variables) if len(variable.states) == 1}
    if not lone or max(len(lone.intersection(own)) for own in network.parents) > _MOST_DOUBLINGS:
        return network
    variables = list(network.variables)
    for at, parents in enumerate(network.parents):
        table = full_table(network, at)
        for axis, parent in enumerate(parents):
            table = table.repeat(2, axis) if parent in lone else table
        if at in lone:
            table = np.concatenate([table, np.zeros_like(table)], axis=-1)
            variables[at] = replace(
                variables[at], states=(*variables[at].states, SPARE), edges=None, levels=None
            )
        variables[at] = replace(variables[at], distribution=Table(table))
    return Network(variables)


def is_padded(states: Sequence[str]) -> bool:
    return tuple(states[1:]) == (SPARE,)


def unpadded(network: Network, edges: Mapping[str, Sequence[float] | None]) -> Network:
    """A second state stays if another tool has given it a chance since."""
    lone = {
        at
        for at, variable in enumerate(network.variables)
        if is_padded(variable.states) and not full_table(network, at)[..., 1].any()
    }
    if not lone:
        return network
    variables = list(network.variables)
    for at, parents in enumerate(network.parents):
        kept = tuple(slice(1 if member in lone else None) for member in (*parents, at))
        variable = replace(variables[at], distribution=Table(full_table(network, at)[kept]))
        if at in lone:
            own = edges[variable.name]
            variable = replace(
                variable, states=variable.states[:1], edges=None if own is None else tuple(own)
            )
        variables[at] = variable
    return Network(variables, notes=network.notes)
