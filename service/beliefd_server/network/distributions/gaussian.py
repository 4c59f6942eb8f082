"""The conditional linear Gaussian distribution of a continuous variable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.distributions.base import Distribution, Probabilities
from beliefd_server.network.types import VariableType
from beliefd_server.network.validation import VariableError, check_shape

_Numbers = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Gaussian(Distribution):
    """Normal, with mean `intercept + weights . continuous parents`.

    The discrete parents, in the variable's order, are the leading axes of every array.
    """

    kind = "gaussian"
    type = VariableType.CONTINUOUS

    intercept: _Numbers
    weights: _Numbers
    """With one more axis, for the continuous parents."""
    variance: _Numbers
    """Zero makes the variable a function of its parents."""

    def check(self, name: str, parents: Sequence[str], shape: tuple[int, ...]) -> None:
        parts = {"intercept": self.intercept, "weights": self.weights, "variance": self.variance}
        for (part, array), needed in zip(parts.items(), parameter_shapes(shape), strict=True):
            check_shape(name, part, array.shape, needed)
            if not (is_finite := np.isfinite(array)).all():
                raise VariableError(name, f"its {part} must be finite, not {array[~is_finite][0]}")
        if (least := self.variance.min()) < 0:
            raise VariableError(name, f"its variance is {least:g}, and cannot be negative")

    def adopt(self, normalised: Iterator[Probabilities]) -> Self:
        return type(self)(*map(_own_copy, self.other_arrays()))

    def free_parameters(self) -> int:
        return sum(array.size for array in self.other_arrays())

    def expand(self, shape: tuple[int, ...]) -> Probabilities:
        raise TypeError("a continuous variable has no table")

    def reverse_states(self, axes: tuple[int, ...], width: int) -> Self:
        raise TypeError("no format lists the states of a continuous variable's parents backwards")

    def other_arrays(self) -> tuple[_Numbers, ...]:
        return self.intercept, self.weights, self.variance


def parameter_shapes(shape: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    """Of the intercept, weights and variance. In `shape`, a continuous variable has no states."""
    discrete = tuple(size for size in shape[:-1] if size)
    return discrete, (*discrete, len(shape) - 1 - len(discrete)), discrete


def _own_copy(array: _Numbers) -> _Numbers:
    copy = np.array(array, np.float64, order="C")
    copy += 0.0  # -0.0 becomes 0.0, so that equal networks have equal digests
    copy.flags.writeable = False
    return copy
