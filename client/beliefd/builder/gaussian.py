"""A continuous variable's parameters, fitted to its parents."""

from collections.abc import Mapping
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import put_doubles
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2


def fill_gaussian(
    variable: network_pb2.Variable,
    sizes: Mapping[str, int],
    parameters: Mapping[str, NDArray[np.float64]],
) -> None:
    """`sizes` has each parent's number of states, which is 0 for a continuous one."""
    discrete = [parent for parent, size in sizes.items() if size]
    cases = tuple(sizes[parent] for parent in discrete)
    variable.gaussian.SetInParent()
    for part, array in parameters.items():
        own = (len(sizes) - len(discrete),) if part == "weights" else ()
        shape = (*cases, *own)
        if array.shape == own or (own == (1,) and array.shape == ()):
            numbers = np.broadcast_to(array, shape)
        elif array.shape in (shape, (prod(cases), *own), (prod(shape),)):
            numbers = array
        else:
            axes = [*discrete, *["its continuous parents"] * len(own)]
            raise InvalidModelError(
                f"variable {variable.name!r}: the {part} has shape {array.shape}, "
                f"but its axes ({', '.join(axes)}) need {shape}"
            )
        put_doubles(variable.gaussian, part, numbers)
