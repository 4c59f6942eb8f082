"""A noisy variable's effects. They are many and tiny, so all of them are written at once."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import put_doubles, put_tables
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2


class Causes(NamedTuple):
    """The states that have an effect. All but `parents` have an entry for each."""

    parents: list[str]
    positions: list[int]
    """Of its parent."""
    states: list[str]
    effects: list[Any] | NDArray[np.float64]


def causes_of(name: str, causes: Mapping[str, Mapping[Any, Any]]) -> Causes:
    positions, states, effects = [], [], []
    for position, (parent, by_state) in enumerate(causes.items()):
        if not isinstance(by_state, (dict, Mapping)):  # a dict is far quicker to recognise
            raise InvalidModelError(
                f"variable {name!r}: say which state of {parent!r} is the cause, "
                f"as in causes={{{parent!r}: {{'yes': {by_state!r}}}}}"
            )
        for state, effect in by_state.items():
            positions.append(position)
            states.append(state if type(state) is str else state_name(state))
            effects.append(effect)
    return Causes(list(map(str, causes)), positions, states, effects)


def fill_noisy(
    states_of: Callable[[str, str], Sequence[str]],
    causes: Causes,
    leak: NDArray[np.float64],
    variable: network_pb2.Variable,
) -> None:
    """`states_of` takes a parent and its child."""
    name, width = variable.name, len(variable.states)
    declared = [states_of(parent, name) for parent in causes.parents]
    starts, places = list(accumulate(map(len, declared), initial=0)), []
    for position, state, effect in zip(*causes[1:], strict=True):
        if state not in declared[position]:
            raise InvalidModelError(
                f"variable {name!r}: its cause {causes.parents[position]!r} has no state "
                f"{state!r}; its states are {', '.join(map(repr, declared[position]))}"
            )
        if effect.shape != (width,):
            raise InvalidModelError(
                f"variable {name!r}: the effect of {causes.parents[position]!r} = {state!r} "
                f"has shape {effect.shape}, but its axes ({name}) need {(width,)}"
            )
        places.append(starts[position] + declared[position].index(state))
    rows = np.zeros((starts[-1], width))
    rows[:, :1] = 1
    rows[places] = np.reshape(causes.effects, (len(places), width))
    variable.noisy_max.SetInParent()
    put_doubles(variable.noisy_max, "leak", leak)
    put_tables(variable.noisy_max, "effects", rows, [width * len(each) for each in declared])
