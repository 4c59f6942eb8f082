"""The two kinds of variable that make a network an influence diagram: decisions and utilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.distributions.base import Distribution, Probabilities
from beliefd_server.network.types import VariableType
from beliefd_server.network.validation import VariableError, check_shape

FORBIDDEN = -np.inf
LARGEST_UTILITY = 1e100  # so that no sum of them overflows


@dataclass(frozen=True, eq=False)
class Decision(Distribution):
    """A choice among the variable's states. Its parents are known when it is made."""

    kind = "decision"
    type = VariableType.DECISION

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        """It has no numbers, so any parents will do."""

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        return self

    def free_parameters(self) -> int:
        return 0

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        raise TypeError("a decision has no table")

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Utility(Distribution):
    """What each joint state of the parents is worth. A diagram's utilities add up."""

    kind = "utility"
    type = VariableType.UTILITY

    values: NDArray[np.float64]
    """With axes (*parents). No strategy may risk an entry that is `FORBIDDEN`."""

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        check_shape(name, "table", self.values.shape, shape[:-1])
        is_proper = (np.abs(self.values) <= LARGEST_UTILITY) | (self.values == FORBIDDEN)
        if not is_proper.all():
            raise VariableError(
                name,
                f"its table holds {self.values[~is_proper][0]:g}; a utility is a number within "
                f"±{LARGEST_UTILITY:g}, or minus infinity for what is forbidden",
            )

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        values = np.array(self.values, np.float64, order="C")
        values += 0.0  # -0.0 becomes 0.0, so that equal networks have equal digests
        values.flags.writeable = False
        return type(self)(values)

    def free_parameters(self) -> int:
        """Utilities are not probabilities."""
        return 0

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        raise TypeError("a utility has no probabilities")

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        return type(self)(np.flip(self.values, axes))

    def other_arrays(self) -> tuple[NDArray[np.float64], ...]:
        return (self.values,)
