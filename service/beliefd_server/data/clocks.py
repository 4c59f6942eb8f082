"""Refusing steps whose own column of times shows that they are no sequence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Codes, Column
from beliefd_server.data.groups import Groups
from beliefd_server.data.headings import Heading
from beliefd_server.network.quoting import quote

CHECKED_ROWS = 2**15
"""The first rows, by which a column is judged."""
_PAIRS = 200
_FEWEST_IF_SHUFFLED = 10

TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d)?(?![:\w])")
_DIGITS = re.compile(r"\d+")
_HALF_OF_DAY = re.compile(r"\d\W?([ap])\.?m\b", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d")
_YEAR_LAST = re.compile(r"\d\d?([-./])\d\d?\1\d\d")


def require_one_sequence(unused: Sequence[Column], groups: Groups | None) -> None:
    """Refuses one moment for all rows, and times that start again."""
    times = [each for each in unused if each.values and Heading(each.name).is_the_rows_time]
    clocks = [each for each in times if Heading(each.name).is_a_clock and not _is_time_of_day(each)]
    moving = [each for each in times if np.ptp(each.codes[:CHECKED_ROWS])]
    if clocks and not (groups or moving) and (key := next(filter(_tells_rows_apart, unused), None)):
        name = quote(key.name)
        raise InvalidQueryError(
            f"all rows have the same {quote(clocks[0].name)}, so they seem to be one step for each "
            f"{name}; pass by={name} (--by), or ignore=[{name}] (--ignore) if they are one sequence"
        )
    running = [each for each in clocks if each in moving]
    if running and all(_starts_again(each, groups) for each in moving):  # as a date would not
        name = quote(running[0].name)
        raise InvalidQueryError(
            f"the times in {name} start again, as in several sequences; name a column that tells "
            f"those apart in by= (--by), or pass ignore=[{name}] (--ignore) to join them"
        )


def require_order_of_time(unused: Iterable[Column], groups: Groups | None) -> None:
    """Newest first is refused, and so are shuffled dates. A clock may be set back now and then."""
    for column in unused:
        if column.values and Heading(column.name).is_a_clock and _goes_back(column, groups):
            name = quote(column.name)
            raise InvalidQueryError(
                f"the steps are not in the order of their {name}; sort them by it, oldest first, "
                f"or pass ignore=[{name}] (--ignore) if they are in the order that you mean"
            )


def _tells_rows_apart(column: Column) -> bool:
    """As a name or a number does, and a measurement does not."""
    if Heading(column.name).numbers_the_rows or _is_time_of_day(column):
        return False
    is_distinct = np.count_nonzero(column.counts()) == len(column.codes) > 1
    return is_distinct and not (np.nan_to_num(column.numbers(), posinf=0, neginf=0) % 1).any()


def _starts_again(column: Column, groups: Groups | None) -> bool:
    """Whether a sequence comes back to its first two times."""
    codes, follows = _by_sequence(column, groups)
    starts = np.flatnonzero(np.append(True, ~follows))
    own_start = np.repeat(starts, np.diff(starts, append=len(codes)))
    at = np.flatnonzero(follows[:-1] & follows[1:] & (codes[1:-1] != codes[:-2])) + 1
    is_first, is_second = (codes[at + step] == codes[own_start[at] + step] for step in (0, 1))
    returns = is_first & is_second & (codes[at] > 0) & (codes[at - 1] > 0)
    return bool(returns.any())


def _is_time_of_day(column: Column) -> bool:
    return bool(column.values and TIME_OF_DAY.match(str(column.values[0])))


def _by_sequence(column: Column, groups: Groups | None) -> tuple[Codes, NDArray[np.bool_]]:
    """The first rows' codes, and for each two in turn, whether they are of one sequence."""
    codes = column.codes[:CHECKED_ROWS]
    if not groups:
        return codes, np.ones(len(codes[1:]), bool)
    order = groups._replace(members=groups.members[:CHECKED_ROWS]).order()
    return codes[order], np.diff(groups.members[order]) == 0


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
    codes, follows = _by_sequence(column, groups)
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
