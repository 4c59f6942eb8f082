"""A continuous variable's posterior in each of many rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Moments(NamedTuple):
    """Exact, also where the posterior is a mixture. `posterior` gives one row's in full."""

    mean: NDArray[np.float64]
    variance: NDArray[np.float64]

    @property
    def std(self) -> NDArray[np.float64]:
        return np.sqrt(self.variance)
