"""A plan: the contractions that solve a problem, each a batch of small matrix products.

A step multiplies two tensors and eliminates the variables that no other tensor has. Its axes fall
into groups: `shared` by both operands, `left` or `right` only, and `summed`. The innermost loop
runs over `lanes`, the last few axes of the left or the shared group. Every tensor is read by one
step only, so whoever makes it writes it in the layout which that step reads straight through:

    left operand    [shared, left,  summed, lanes]
    right operand   [shared, right, summed] or, with shared lanes, [shared, right, summed, lanes]
    product         walked as [shared, left, right, lanes]
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.jit.arrays import Integers, Records, record

STEP = record(
    left=np.int64,  # the three tensors
    right=np.int64,
    product=np.int64,
    shared_entries=np.int64,  # the size of each group; the lanes are the product's `inner`
    left_entries=np.int64,
    right_entries=np.int64,
    summed_entries=np.int64,
    right_lanes=np.int64,  # 1 unless the lanes are shared
    end_summed=np.int64,  # the summed axes follow the product's axes, up to here
    maximises=np.bool_,
    at_zeros=np.bool_,  # the backward pass must give gradients where values are zero, too
)

NO_TENSOR = -1
HOPELESS_ENTRIES = 2**40
"""No memory holds a larger table, so planning gives up at the first."""


class Plan(NamedTuple):
    """It depends on structure alone, and can run any number of times on other numbers."""

    tensors: Records
    steps: Records
    axes: Records
    roots: Integers
    """The scalars that are left: one for each connected part that keeps no variable."""
    result: int
    """The tensor over the kept variables, or NO_TENSOR."""
    entries: int
    """The size of the arena, which starts with room for lanes."""
    largest_table: int
    operations: float
    """Multiplications, in both passes. Infinite if planning gave up, as no memory would do."""
    estimated_ns: float
    """A guess at the running time in nanoseconds, to choose between plans."""
