"""The rows of learned tables that no case showed."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from beliefd.encoding.flags import Flags
from beliefd_server.learning.parameters.m_step import Array, Tables

_SEEN = 0.5
"""A combination counts as seen once half of the lightest row is expected there."""

Count = Callable[[int, Sequence[int]], Array]
"""Given a table and some of its axes, the cases that show each joint state of those."""


def least_weight(weights: Array | None, pseudo_count: float | None) -> float:
    """Of a case that is seen. A light one is, unless the pseudo-counts outweigh it."""
    lightest = 1 if weights is None else weights.min(initial=1, where=weights > 0)
    return _SEEN * min(1, max(float(lightest), 1 if pseudo_count is None else pseudo_count))


def unseen_rows(
    families: Sequence[Sequence[int]],
    expected: Tables,
    count: Count,
    hidden: Collection[int],
    fixed: Collection[int],
    least: float,
) -> dict[int, Flags]:
    """By table, if it has any. A family has the discrete parents, and then the child.

    What EM fills in for a blank shows nothing new, so only hidden parents go by its counts.
    """
    unseen = {}
    for at, family in enumerate(families):
        if at in fixed:
            continue
        shape = expected[at].shape[:-1]
        axes = [axis for axis, member in enumerate(family) if member not in hidden]
        flags = np.zeros(shape, bool)
        if len(axes) < len(family):
            flags |= expected[at].sum(axis=-1) < least
        if axes:
            shown = [size if axis in axes else 1 for axis, size in enumerate(shape)]
            flags |= count(at, axes).reshape(*shown, -1).sum(axis=-1) < least
        if flags.any():
            unseen[at] = flags
    return unseen
