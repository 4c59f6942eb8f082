"""The same network, with some variables' states listed backwards."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network import (
    Deterministic,
    Distribution,
    NoisyMax,
    Table,
    Transition,
    Variable,
)


def reverse_states(variables: Iterable[Variable], names: Collection[str]) -> list[Variable]:
    return [_reversed(variable, names) for variable in variables]


def _reversed(variable: Variable, names: Collection[str]) -> Variable:
    def flip(array: NDArray[Any], axes: Sequence[str]) -> NDArray[Any]:
        return np.flip(array, tuple(axis for axis, name in enumerate(axes) if name in names))

    name, parents, transition = variable.name, variable.parents, variable.transition
    step = -1 if name in names else 1
    distribution: Distribution
    match variable.distribution:
        case Table(probabilities):
            distribution = Table(flip(probabilities, (*parents, name)))
        case Deterministic(outcomes):
            positions = np.arange(len(variable.states))[::step]
            distribution = Deterministic(np.asarray(positions[flip(outcomes, parents)]))
        case NoisyMax(effects, leak, strongest_first):
            pairs = zip(effects, parents, strict=True)
            effects = tuple(flip(effect, (parent, name)) for effect, parent in pairs)
            distribution = NoisyMax(effects, leak[::step], strongest_first != (name in names))
    if transition:
        axes = (*transition.previous, *parents, name)
        transition = Transition(transition.previous, flip(transition.probabilities, axes))
    edges = variable.edges and variable.edges[::step]
    return Variable(name, variable.states[::step], parents, distribution, edges, transition)
