"""What the network asks of every kind of distribution.

A new kind is a subclass in a module beside this one, and a codec in `formats/message.py`.
Validation, normalisation, digests, descriptions and full tables then work on it unchanged.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.types import VariableType

Probabilities = NDArray[np.float64]


class RowLabel(NamedTuple):
    """How an error names a row within one run of rows."""

    parents: Sequence[str]
    """The parents whose states number the rows."""
    suffix: str = ""


class Distribution(ABC):
    """How a variable depends on its parents.

    A `shape` is that of the full table: the number of states of each parent, then the variable's.
    A variable without states counts 0.
    """

    kind: ClassVar[str]
    """Its name in digests, which must never change."""
    type: ClassVar[VariableType] = VariableType.DISCRETE

    @abstractmethod
    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        """Raise `VariableError` if it does not fit this variable. Row sums are checked later."""

    @abstractmethod
    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        """A read-only copy, which takes the next of `normalised` for each probability array."""

    @abstractmethod
    def free_parameters(self) -> int:
        """How many of its numbers can be chosen independently."""

    @abstractmethod
    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        """The full table. The caller has checked the shape against the limits."""

    @abstractmethod
    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        """The same, with the states of these axes of the full table listed backwards.

        The variable has `width` states.
        """

    def probability_arrays(self) -> tuple[Probabilities, ...]:
        """The arrays whose last axis is a distribution over the variable's states."""
        return ()

    def row_labels(self, parents: Sequence[str]) -> list[RowLabel]:
        """They cover the rows of the probability arrays, in order."""
        return []

    def other_arrays(self) -> tuple[NDArray[Any], ...]:
        """The arrays that count towards its digest and size, but are not normalised."""
        return ()

    def options(self) -> dict[str, object]:
        """What else its digest covers. Defaults are left out, so that new options change none."""
        return {}
