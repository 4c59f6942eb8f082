"""Refusing steps whose own column of times shows that they are not in the order of time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.data.groups import Groups
from beliefd_server.data.headings import Heading
from beliefd_server.network.quoting import quote

CLOCKED_ROWS = 2**16
"""The first rows, whose order is checked."""
_PAIRS = 200
_FEWEST_IF_SHUFFLED = 10

_DIGITS = re.compile(r"\d+")
_HALF_OF_DAY = re.compile(r"\d\W?([ap])\.?m\b", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d")
_YEAR_LAST = re.compile(r"\d\d?([-./])\d\d?\1\d\d")


def require_order_of_time(unused: Iterable[Column], groups: Groups | None) -> None:
    """Newest first is refused, and so are shuffled dates. A clock may be set back now and then."""
    for column in unused:
        if column.values and Heading(column.name).is_a_clock and _goes_back(column, groups):
            name = quote(column.name)
            raise InvalidQueryError(
                f"the steps are not in the order of their {name}; sort them by it, oldest first, "
                f"or pass ignore=[{name}] (--ignore) if they are in the order that you mean"
            )


def _goes_back(column: Column, groups: Groups | None) -> bool:
    pairs = _changes(column, groups)
    times = Column("", tuple(column.values[code - 1] for code in pairs), np.empty(0, np.uint8))
    if np.isfinite(numbers := times.numbers()[1:]).all():
        back, forward = _count_moves(numbers.tolist())
        return back > 3 * forward  # shuffled numbers may be durations
    moves = list(map(_count_moves, _readings(list(map(str, times.values)))))
    back, forward = min(moves, default=(0, 0))
    return back > min(forward, max(forward / 2, _FEWEST_IF_SHUFFLED))


def _changes(column: Column, groups: Groups | None) -> list[int]:
    """The codes before and after some of the changes from one step to the next, in turn."""
    codes = column.codes[:CLOCKED_ROWS]
    follows = np.ones(len(codes[1:]), bool)
    if groups:
        order = groups._replace(members=groups.members[:CLOCKED_ROWS]).order()
        codes, follows = codes[order], np.diff(groups.members[order]) == 0
    before, after = codes[:-1], codes[1:]
    changes = np.flatnonzero(follows & (before != after) & (before > 0) & (after > 0))
    # An even stride could fall in step with the sequences.
    chosen = np.random.default_rng(0).choice(changes, min(len(changes), _PAIRS), replace=False)
    return list(np.column_stack([before[chosen], after[chosen]]).ravel().tolist())


def _readings(texts: Sequence[str]) -> Iterator[list[list[int]]]:
    """Each way to read them as dates, with the most significant field first."""
    fields = list(map(_fields, texts))
    if all(map(_YEAR_FIRST.match, texts)):
        yield fields
    elif all(map(_YEAR_LAST.match, texts)):
        for month in (0, 1):
            if all(each[month] <= 12 for each in fields):
                yield [[each[2], each[month], each[1 - month], *each[3:]] for each in fields]


def _fields(text: str) -> list[int]:
    """Down to the second, with the hour out of 24."""
    fields = [int(digits[:9]) for digits in _DIGITS.findall(text)[:6]]
    if (half := _HALF_OF_DAY.search(text)) and len(fields) > 3:
        fields[3] = fields[3] % 12 + 12 * (half[1] in "Pp")
    return fields


def _count_moves(times: Sequence[Any]) -> tuple[int, int]:
    """Of pairs, end to end: how many go back, and how many forward."""
    pairs = list(zip(times[::2], times[1::2], strict=True))
    back = sum(after < before for before, after in pairs)
    return back, sum(after > before for before, after in pairs)
