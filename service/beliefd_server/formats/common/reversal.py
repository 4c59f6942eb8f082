"""The same network, with some variables' states listed backwards."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from beliefd_server.network import Transition, Variable


def reverse_states(variables: Iterable[Variable], names: Collection[str]) -> list[Variable]:
    return [_reversed(variable, names) for variable in variables]


def _reversed(variable: Variable, names: Collection[str]) -> Variable:
    def reversed_axes(axes: Sequence[str]) -> tuple[int, ...]:
        return tuple(axis for axis, name in enumerate(axes) if name in names)

    name, parents, transition = variable.name, variable.parents, variable.transition
    step = -1 if name in names else 1
    axes = reversed_axes((*parents, name))
    distribution = variable.distribution.reverse_states(axes, len(variable.states))
    if transition:
        axes = reversed_axes((*transition.previous, *parents, name))
        transition = Transition(transition.previous, np.flip(transition.probabilities, axes))
    return replace(
        variable,
        states=variable.states[::step],
        distribution=distribution,
        edges=variable.edges and variable.edges[::step],
        levels=variable.levels and variable.levels[::step],
        transition=transition,
    )
