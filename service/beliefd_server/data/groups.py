"""A table's rows in groups, such as the readings of each machine."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column, Value, is_uncertain
from beliefd_server.network.quoting import quote

_WHOLE_DECIMAL = re.compile(r"(-?\d+)\.0+")


class Groups(NamedTuple):
    keys: Sequence[str]
    members: NDArray[np.int64]
    """For each row, the position of its key."""

    def order(self) -> NDArray[np.int64]:
        """The rows, with each group's together and in their own order."""
        narrow = self.members.astype(np.min_scalar_type(len(self.keys)))  # sorts by radix
        return np.argsort(narrow, kind="stable")

    def ranks(self) -> NDArray[np.int64]:
        """For each row, how many of its group come before it."""
        sizes = np.bincount(self.members)
        ranks = np.empty_like(self.members)
        ranks[self.order()] = np.arange(len(ranks)) - np.repeat(sizes.cumsum() - sizes, sizes)
        return ranks


def group_rows(column: Column, rows_before: int = 0) -> Groups:
    """Keys are text, so that machine 7 is the same in a frame and in a file."""
    occurs = (column.counts() > 0).tolist()
    pairs = zip(column.values, occurs, strict=True)
    keys = column.recoded([_key(value) if is_used else None for value, is_used in pairs])
    if not keys.codes.all():
        row = rows_before + int(keys.codes.argmin()) + 1
        raise InvalidQueryError(f"row {row:,} has no {quote(column.name)}, so it is in no sequence")
    return Groups(list(map(str, keys.values)), keys.codes.astype(np.int64) - 1)


def _key(value: Value) -> str | None:
    if type(value) is int:
        return str(value)
    key = "" if is_uncertain(value) else str(value).strip()
    whole = key.endswith("0") and _WHOLE_DECIMAL.fullmatch(key)  # pandas saves 7 as 7.0
    return whole[1] if whole else key or None
