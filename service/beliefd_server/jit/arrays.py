"""The array types that kernels take. One type for each purpose, so that each compiles once."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]
"""An array with named fields, declared by `record`."""
Record = Any
Pointer = Any
"""The address of an array's entry, from `pointer`."""
Stop = NDArray[np.int32]
"""A job's cancel flag."""

integer = cast(Callable[[int], int], np.int64)
"""Makes a constant an ordinary integer, or numba would compile the callee anew for its value."""


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)
