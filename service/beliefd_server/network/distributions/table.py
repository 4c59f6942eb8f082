"""The conditional probability table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Self

import numpy as np

from beliefd_server.network.distributions.base import Distribution, Probabilities, RowLabel
from beliefd_server.network.validation import check_shape


@dataclass(frozen=True, eq=False)
class Table(Distribution):
    """P(variable | parents), with axes (*parents, variable)."""

    kind = "table"

    probabilities: Probabilities

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        check_shape(name, "table", self.probabilities.shape, shape)

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        return type(self)(next(normalised))

    def free_parameters(self) -> int:
        """Each row sums to one, which fixes its last entry."""
        *sizes, width = self.probabilities.shape
        return int(prod(sizes) * (width - 1))

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        return self.probabilities

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        return type(self)(np.flip(self.probabilities, axes))

    def probability_arrays(self) -> tuple[Probabilities, ...]:
        return (self.probabilities,)

    def row_labels(self, parents: Sequence[str]) -> list[RowLabel]:
        return [RowLabel(parents)]
