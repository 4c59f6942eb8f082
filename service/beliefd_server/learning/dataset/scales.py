"""Standard units for a continuous column. In them, sums of squares keep their digits."""

from typing import NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network.quoting import quote

LEAST_FLOOR, _GREATEST_FLOOR = 1e-12, 1e-4


class Scale(NamedTuple):
    centre: float
    spread: float
    floor: float = LEAST_FLOOR
    """The least variance that may be learned, in standard units."""

    def standardise(self, numbers: Floats) -> Floats:
        return (numbers - self.centre) / self.spread


def scale_of(numbers: Floats, weights: Floats | None) -> Scale | None:
    """None unless two values differ. NaN is a blank."""
    is_used = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
    values, counts = np.unique(numbers := numbers[is_used], return_counts=True)
    if len(values) < 2:
        return None
    weights = None if weights is None else weights[is_used]
    centre = float(np.average(numbers, weights=weights))
    spread = float(np.average((numbers - centre) ** 2, weights=weights)) ** 0.5
    if not spread:
        return None
    rounding = (_resolution(values, counts) / spread) ** 2 / 12
    return Scale(centre, spread, float(np.clip(rounding, LEAST_FLOOR, _GREATEST_FLOOR)))


def does_not_vary(name: str) -> InvalidQueryError:
    return InvalidQueryError(
        f"the continuous column {quote(name)} does not have two different values, so it has no "
        "variance to learn; leave it out with ignore= (--ignore)"
    )


def _resolution(values: Floats, counts: Integers) -> float:
    """Equal values invite a variance of zero, but are only equal to within the gap to the next."""
    gaps, is_tied = np.diff(values, prepend=-np.inf, append=np.inf), counts > 1
    nearest = np.minimum(gaps[:-1], gaps[1:])[is_tied]
    return float(np.median(nearest.repeat(counts[is_tied]))) if len(nearest) else 0.0
