"""The posterior of a continuous variable."""

import math
from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Self

from beliefd.errors import InvalidQueryError
from beliefd.text.formatting import in_scale
from beliefd.v1 import inference_pb2

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_STANDARD = NormalDist()


class Mixture:
    """A mixture of normals, perhaps of one. A component of variance 0 is a point mass.

    `cdf`, `pdf` and `quantile` take a number, or an array of them.
    """

    _message = inference_pb2.Mixture()
    """It lists the components, if there are several."""

    def __init__(self, mean: float, variance: float) -> None:
        self.mean = mean
        self.variance = variance

    @classmethod
    def from_message(cls, message: inference_pb2.Mixture) -> Self:
        mixture = cls(message.mean, message.variance)
        mixture._message = message
        return mixture

    @property
    def std(self) -> float:
        return math.sqrt(self.variance)

    @property
    def components(self) -> list[tuple[float, float, float]]:
        """Each one's weight, mean and variance."""
        message = self._message
        parts = zip(message.weights[:], message.means[:], message.variances[:], strict=True)
        return list(parts) or [(1.0, self.mean, self.variance)]

    def cdf(self, x: "ArrayLike") -> Any:
        """P(variable <= x)."""
        return _for_each(self._cdf, x)

    def pdf(self, x: "ArrayLike") -> Any:
        """The density, to which point masses add nothing."""
        return _for_each(self._pdf, x)

    def quantile(self, probability: "ArrayLike") -> Any:
        """The least x with `cdf(x) >= probability`."""
        return _for_each(self._quantile, probability)

    def interval(self, probability: float = 0.95) -> tuple[float, float]:
        """The central interval that holds this much."""
        return self._quantile((1 - probability) / 2), self._quantile((1 + probability) / 2)

    def to_dict(self) -> dict[str, Any]:
        keys = "weight", "mean", "variance"
        components = [dict(zip(keys, each, strict=True)) for each in self.components]
        return {"mean": self.mean, "variance": self.variance, "components": components}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and self.components == other.components

    def __str__(self) -> str:
        if not self.variance:
            return f"{self.mean:z.12g}"
        return f"{in_scale(self.mean, self.std, 3)} ± {self.std:.3g}"

    def __repr__(self) -> str:
        count = len(self._message.weights)
        return f"<{f'Mixture of {count:,} normals' if count else 'Normal'}: {self}>"

    @cached_property
    def _normals(self) -> list[tuple[float, float, float]]:
        return [(weight, mean, math.sqrt(spread)) for weight, mean, spread in self.components]

    def _cdf(self, x: float) -> float:
        return min(self._tail(x, 1), 1.0)

    def _tail(self, x: float, side: int) -> float:
        """P(variable <= x), or on side -1 the rest. Each keeps its digits where it is small."""
        if math.isnan(x):
            return x
        return math.fsum(
            weight * math.erfc(side * (mean - x) / (std * math.sqrt(2))) / 2
            if std
            else weight * ((mean <= x) == (side > 0))
            for weight, mean, std in self._normals
        )

    def _pdf(self, x: float) -> float:
        return math.fsum(
            weight * _STANDARD.pdf((x - mean) / std) / std
            for weight, mean, std in self._normals
            if std
        )

    def _quantile(self, probability: float) -> float:
        """By bisection, between the least and the greatest of the components' own quantiles."""
        if not 0 <= probability <= 1:
            raise InvalidQueryError(f"a quantile's probability is from 0 to 1, not {probability}")
        if probability in (0, 1):
            score = math.inf if probability else -math.inf
        else:
            score = _STANDARD.inv_cdf(probability)
        own = [mean + score * std if std else mean for _, mean, std in self._normals]
        low, high = min(own), max(own)
        if math.isinf(score):
            return high if probability else low

        def reaches(x: float) -> bool:
            if probability <= 0.5:
                return self._tail(x, 1) >= probability
            return self._tail(x, -1) <= 1 - probability

        if reaches(low):
            return low
        while low < (middle := _between(low, high)) < high:
            low, high = (low, middle) if reaches(middle) else (middle, high)
        return high


def _between(low: float, high: float) -> float:
    """Halving would take a thousand steps to close in on a point mass at zero."""
    if low < 0 < high:
        return 0.0
    return -math.ulp(0.0) if high == 0 and low < -math.ulp(0.0) else low / 2 + high / 2


def _for_each(function: Callable[[float], float], values: "ArrayLike") -> Any:
    if isinstance(values, int | float):
        return function(float(values))
    import numpy as np  # slow to import

    return np.vectorize(function, otypes=[float])(np.asarray(values, float))[()]
