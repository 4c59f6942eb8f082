"""From `do` in names to what it gives each variable."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Variable
from beliefd_server.network.names import find_state
from beliefd_server.network.quoting import quote

Action = int | Floats
"""A state, or a probability for each."""

_TOLERANCE = 0.01 + 1e-9  # as for a table's row


def read_action(variable: Variable, value: Any) -> Action:
    if isinstance(value, Set | list | tuple):
        raise InvalidQueryError(
            f"`do` sets {quote(variable.name)} to one state, or gives each a probability; "
            "a set of states can only be evidence"
        )
    if not isinstance(value, Mapping):
        return find_state(variable, value)
    chances = _read_chances(variable, value)
    if not abs(chances.sum() - 1) <= _TOLERANCE:
        raise InvalidQueryError(
            f"the probabilities that `do` gives {quote(variable.name)} sum to "
            f"{chances.sum():.13g}, not 1"
        )
    return int(chances.argmax()) if np.count_nonzero(chances) == 1 else chances / chances.sum()


def _read_chances(variable: Variable, given: Mapping[Any, Any]) -> Floats:
    """A state that is left out has none."""
    chances, seen = np.zeros(len(variable.states)), set()
    for value, chance in given.items():
        state = find_state(variable, value)
        where = f"in `do`, {quote(variable.name)} = {quote(variable.states[state])}"
        if not (isinstance(chance, Real) and 0 <= float(chance) <= 1):
            raise InvalidQueryError(f"{where} has {quote(chance)}, which is not a probability")
        if state in seen:
            raise InvalidQueryError(f"{where} is given twice")
        seen.add(state)
        chances[state] = chance
    return chances
