"""Turning densities into the likelihoods of an evidence matrix, in one pass."""

import numpy as np

from beliefd_server.jit.arrays import Floats
from beliefd_server.jit.compiler import kernel
from beliefd_server.jit.intrinsics import pointer

_ROWS_AT_ONCE = 256  # so that they stay in the cache while they are transposed


def scale_by_row(logs: Floats, log_scales: Floats) -> tuple[Floats, float, bool]:
    """From (states, rows) to rows end to end, each less its largest, which `log_scales` gains.

    Also returns the least finite entry, and whether every row has one.
    """
    scaled = np.empty(logs.size)
    return scaled, *_scale(
        np.ascontiguousarray(logs), scaled, log_scales, np.empty(2 * _ROWS_AT_ONCE)
    )


@kernel
def _scale(logs: Floats, into: Floats, log_scales: Floats, scratch: Floats) -> tuple[float, bool]:
    states, rows = logs.shape
    least, impossible = 0.0, 0
    for first in range(0, rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, rows - first)
        largest, smallest = pointer(scratch, 0), pointer(scratch, _ROWS_AT_ONCE)
        for row in range(count):
            largest[row], smallest[row] = -np.inf, np.inf
        for state in range(states):
            line = pointer(logs[state], first)
            for row in range(count):
                entry = line[row]
                largest[row] = entry if entry > largest[row] else largest[row]
                smallest[row] = (
                    entry if (entry < smallest[row]) & (entry > -np.inf) else smallest[row]
                )
        for row in range(count):
            impossible += largest[row] == -np.inf
            largest[row] = largest[row] if largest[row] > -np.inf else 0.0
            least = min(least, smallest[row] - largest[row])
            log_scales[first + row] += largest[row]
        for state in range(states):
            line, scaled = pointer(logs[state], first), pointer(into, first * states + state)
            for row in range(count):
                scaled[row * states] = line[row] - largest[row]
    return least, impossible == 0
