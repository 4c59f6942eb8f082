"""A variable that is a function of its parents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.distributions.base import Distribution, Probabilities
from beliefd_server.network.validation import VariableError, check_shape, check_table_size


@dataclass(frozen=True, eq=False)
class Deterministic(Distribution):
    """The position of the one state that the parents' states lead to, with axes (*parents)."""

    kind = "deterministic"

    outcomes: NDArray[np.int64]

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        check_table_size(name, (*self.outcomes.shape, 1))
        check_shape(name, "table of outcomes", self.outcomes.shape, shape[:-1])
        if not 0 <= self.outcomes.min() <= self.outcomes.max() < shape[-1]:
            raise VariableError(name, f"an outcome is not one of its {shape[-1]} states")

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        outcomes = np.array(self.outcomes, dtype=np.int64, order="C")
        outcomes.flags.writeable = False
        return type(self)(outcomes)

    def free_parameters(self) -> int:
        return 0

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        rows = np.zeros((self.outcomes.size, shape[-1]))
        rows[np.arange(len(rows)), self.outcomes.ravel()] = 1.0
        return rows.reshape(shape)

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        own = self.outcomes.ndim
        outcomes = np.flip(self.outcomes, tuple(axis for axis in axes if axis != own))
        return type(self)(np.asarray(width - 1 - outcomes if own in axes else outcomes))

    def other_arrays(self) -> tuple[NDArray[np.int64], ...]:
        return (self.outcomes,)
