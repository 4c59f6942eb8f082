"""The types of variable, and the one way in which a call refuses those that it cannot take.

Every call takes discrete chance variables. It takes another type only if it says so, by `taking`.
"""

from collections.abc import Collection, Mapping
from enum import Enum

from beliefd.errors import InvalidQueryError
from beliefd_server.network.quoting import quote


class VariableType(Enum):
    """A value completes the sentence "X is ..."."""

    DISCRETE = "discrete"
    CONTINUOUS = "continuous"
    DECISION = "a decision"
    UTILITY = "a utility"

    @property
    def has_states(self) -> bool:
        return self in (VariableType.DISCRETE, VariableType.DECISION)


Types = Collection[VariableType]
"""The types that a call takes beside discrete chance variables."""

CONTINUOUS: Types = (VariableType.CONTINUOUS,)
DIAGRAM: Types = (VariableType.DECISION, VariableType.UTILITY)
ANY_TYPE: Types = tuple(VariableType)

_ADVICE = {
    VariableType.CONTINUOUS: (
        "call posterior, or cut it into bins: give it states and `edges`, or learn with `bins`"
    ),
    VariableType.DECISION: "call solve",
    VariableType.UTILITY: (
        "it is neither a target nor evidence, and solve gives the expected utility"
    ),
}


def require_types(found: Mapping[VariableType, str], taking: Types = ()) -> None:
    """`found` is a network's `other_types`."""
    for variable_type, name in found.items():
        if variable_type not in taking:
            raise wrong_type(name, variable_type)


def wrong_type(name: str, variable_type: VariableType) -> InvalidQueryError:
    return InvalidQueryError(
        f"{quote(name)} is {variable_type.value}, and this call needs discrete chance variables; "
        f"{_ADVICE[variable_type]}"
    )
