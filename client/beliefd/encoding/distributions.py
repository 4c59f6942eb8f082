"""A `Variable` message's flat lists of numbers, as arrays with their axes."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefd.encoding.arrays import get_doubles, put_doubles
from beliefd.errors import InvalidModelError
from beliefd.v1.network_pb2 import Variable

States = Mapping[str, Sequence[str]]
"""Of each variable. A continuous one has none."""

KINDS = {
    "table": "table",
    "outcomes": "deterministic",
    "noisy_max": "noisy",
    "gaussian": "gaussian",
    "decision": "decision",
    "utilities": "utility",
}
"""By the field that holds the distribution."""


class Field(NamedTuple):
    """One list of numbers."""

    variable: str
    message: Any
    name: str
    shape: tuple[int, ...]

    def get(self) -> NDArray[np.float64]:
        numbers = get_doubles(getattr(self.message, self.name))
        if numbers.size != prod(self.shape):
            raise InvalidModelError(
                f"variable {self.variable!r}: its {self.name} has {numbers.size:,} entries, "
                f"and needs {prod(self.shape):,}; set it anew"
            )
        return numbers.reshape(self.shape)

    def put(self, numbers: ArrayLike) -> None:
        self.message.ClearField(self.name)
        put_doubles(self.message, self.name, numbers)


def kind_of(variable: Variable) -> str:
    return next((KINDS[each.name] for each, _ in variable.ListFields() if each.name in KINDS), "")


def discrete_parents(variable: Variable, states: States) -> list[str]:
    return [parent for parent in variable.parents if states[parent]]


def fields_by_case(variable: Variable, states: States) -> dict[str, Field]:
    """The lists whose first axes are the discrete parents."""
    cases = tuple(len(states[parent]) for parent in discrete_parents(variable, states))
    weights = len(variable.parents) - len(cases)
    places: dict[str, list[tuple[Any, str, tuple[int, ...]]]] = {
        "table": [(variable, "table", (len(variable.states),))],
        "utility": [(variable, "utilities", ())],
        "gaussian": [
            (variable.gaussian, "intercept", ()),
            (variable.gaussian, "weights", (weights,)),
            (variable.gaussian, "variance", ()),
        ],
    }
    return {
        name: Field(variable.name, message, name, (*cases, *last))
        for message, name, last in places.get(kind_of(variable), [])
    }


def transition_field(variable: Variable, states: States) -> Field:
    axes = (*variable.transition.previous, *variable.parents, variable.name)
    shape = tuple(len(states[name]) for name in axes)
    return Field(variable.name, variable.transition, "table", shape)


def strength_fields(variable: Variable, states: States) -> dict[str, Field]:
    """Of a noisy variable, by cause."""
    return {
        parent: Field(variable.name, effect, "table", (len(states[parent]), len(variable.states)))
        for parent, effect in zip(variable.parents, variable.noisy_max.effects, strict=True)
    }


def no_effect(variable: Variable) -> NDArray[np.float64]:
    """What a noisy variable's cause proposes when it does not act."""
    row = np.zeros(len(variable.states))
    row[-1 if variable.noisy_max.strongest_first else 0] = 1
    return row


def leak_of(variable: Variable) -> NDArray[np.float64]:
    return get_doubles(leak) if (leak := variable.noisy_max.leak) else no_effect(variable)


def outcomes_of(variable: Variable, states: States) -> NDArray[np.object_]:
    """Of a deterministic variable, with axes (*parents)."""
    shape = [len(states[parent]) for parent in variable.parents]
    return np.array(variable.outcomes[:], object).reshape(shape)


def function_table(variable: Variable, states: States) -> NDArray[np.float64]:
    """A deterministic variable's zeros and ones."""
    own = np.array(variable.states[:], object)
    return np.asarray(outcomes_of(variable, states)[..., None] == own, np.float64)
