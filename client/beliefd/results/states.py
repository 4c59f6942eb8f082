"""Looking a state up in an answer by any value that would name it in evidence."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from beliefd.encoding.evidence import scalar, state_name
from beliefd.results.base import missing
from beliefd.text.spelling import loosely


class ByState(dict[str, float]):
    """Its keys are the states' names. True also finds "True" or "TRUE", and 1 finds "1"."""

    def __missing__(self, state: object) -> float:
        return list(self.values())[find_state(state, list(self))]

    def __contains__(self, state: object) -> bool:
        return self.get(state) is not None

    def get(self, state: Any, default: Any = None) -> Any:
        try:
            return self[state]
        except KeyError:
            return default


def find_state(state: object, states: Sequence[str]) -> int:
    """The position of the state of this name, or else of the only one like it."""
    if (name := state_name(state)) in states and state is not None:
        return states.index(name)
    number = scalar(state)
    alike = [at for at, each in enumerate(states) if _is_alike(each, name, number)]
    if len(alike) != 1 or number is None:
        raise missing(state, states)
    return alike[0]


def _is_alike(state: str, name: str, number: object) -> bool:
    with suppress(ValueError):
        if float(state) == number:
            return True
    return loosely(state) == loosely(name)
