"""Refusing steps whose own column of times shows that they are no sequence."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.data.groups import Groups
from beliefd_server.data.headings import Heading
from beliefd_server.data.times import is_date, is_time_of_day, readings
from beliefd_server.network.blanks import as_number
from beliefd_server.network.quoting import quote

CHECKED_ROWS = 2**14
"""The first rows, by which a column is judged."""
_PAIRS = 200
_FEWEST_IF_SHUFFLED = 10
_EPOCH_SECONDS = 10**9  # a larger number under the name of a time is no duration


def require_order_of_time(
    unused: Sequence[Column], groups: Groups | None, *, may_restart: bool
) -> None:
    """Refuses newest first, shuffled dates, one moment for all rows, and times that start again."""
    clocks = [_Clock(column, groups) for column in unused if _holds_times(column)]
    own = [clock for clock in clocks if clock.heading.is_the_rows_time]
    moving = [clock for clock in clocks if clock.varies]
    # Beside a time that runs forward, one such as a due date may do anything.
    has_lead = any(clock.moves.forward > 3 * clock.moves.back for clock in moving)
    for clock in moving:
        if clock.is_out_of_order and (clock.is_absolute or not has_lead):
            raise InvalidQueryError(
                f"the steps are not in the order of their {clock.name}; sort them by it, oldest "
                f"first, or pass ignore=[{clock.name}] (--ignore) if they are in the order you mean"
            )
    if not (absolute := [clock for clock in own if clock.is_absolute]):
        return
    if not (groups or moving):
        _refuse_tick(absolute[0], unused)
    running = [clock for clock in absolute if clock.varies]
    # A time of day starts again while its date goes on.
    if running and not may_restart and all(each.starts_again for each in own if each.varies):
        raise InvalidQueryError(
            f"the times in {running[0].name} start again, as in several sequences; name a column "
            f"that tells those apart in by= (--by), or pass ignore=[{running[0].name}] (--ignore)"
        )


class _Moves(NamedTuple):
    back: int
    forward: int


class _Clock:
    """The first rows of a column of times, sequence by sequence."""

    def __init__(self, column: Column, groups: Groups | None) -> None:
        self.name, self.heading = quote(column.name), Heading(column.name)
        self._values, self._codes = column.values, column.codes[:CHECKED_ROWS]
        self._follows = np.ones(len(self._codes[1:]), bool)
        """For each two rows in turn, whether they are of one sequence."""
        if groups:
            order = groups._replace(members=groups.members[:CHECKED_ROWS]).order()
            self._codes, self._follows = self._codes[order], np.diff(groups.members[order]) == 0
        before, after = self._codes[:-1], self._codes[1:]
        are_changes = self._follows & (before != after) & (before > 0) & (after > 0)
        self._changes = np.flatnonzero(are_changes)
        self.varies = bool(len(self._changes))
        self.is_absolute = self.heading.is_a_clock and not is_time_of_day(column.values[0])
        """Whether it is the row's own time, and never comes round again."""

    @cached_property
    def moves(self) -> _Moves:
        """Of some of the changes. An even stride could fall in step with the sequences."""
        count = min(len(self._changes), _PAIRS)
        chosen = np.random.default_rng(0).choice(self._changes, count, replace=False)
        codes = np.column_stack([self._codes[chosen], self._codes[chosen + 1]]).ravel().tolist()
        times = [self._values[code - 1] for code in codes]
        if np.isfinite(numbers := list(map(as_number, times))).all():
            return _count_moves([(number,) for number in numbers])
        return min(map(_count_moves, readings(list(map(str, times)))), default=_Moves(0, 0))

    @property
    def is_out_of_order(self) -> bool:
        """A clock may be set back now and then, and shuffled small numbers may be durations."""
        back, forward = self.moves
        if self.is_absolute and not as_number(self._values[0]) < _EPOCH_SECONDS:
            return back > min(forward, max(forward / 2, _FEWEST_IF_SHUFFLED))
        return back > 3 * forward

    @property
    def starts_again(self) -> bool:
        """Whether a sequence goes back to an earlier date, or else to its first two times."""
        codes, follows = self._codes, self._follows
        if isinstance(first := self._values[0], str) and is_date(first) and first[4] == "-":
            days = np.array(["", *map(str, self._values[: int(codes.max())])], "U10")[codes]
            is_day = np.char.isdigit(days.astype("U1"))
            if (follows & is_day[:-1] & is_day[1:] & (days[1:] < days[:-1])).any():
                return True
        starts = np.flatnonzero(np.append(True, ~follows))
        own_start = np.repeat(starts, np.diff(starts, append=len(codes)))
        at = self._changes[self._changes < len(follows) - 1] + 1
        is_first, is_second = (codes[at + step] == codes[own_start[at] + step] for step in (0, 1))
        return bool((follows[at] & is_first & is_second).any())


def _holds_times(column: Column) -> bool:
    """Numbers do only under the name of the row's own time."""
    if not column.values:
        return False
    heading, is_number = Heading(column.name), np.isfinite(as_number(column.values[0]))
    is_named = heading.is_the_rows_time if is_number else heading.may_hold_times
    return is_named or is_date(column.values[0])


def _refuse_tick(clock: _Clock, unused: Iterable[Column]) -> None:
    """Where all rows have one time, a column with a name or number for each is likely their key."""
    for column in unused:
        if Heading(column.name).numbers_the_rows or not column.values:
            continue
        first = column.take(slice(CHECKED_ROWS))
        is_distinct = np.count_nonzero(first.counts()) == len(first.codes) > 1
        if not is_distinct or is_time_of_day(column.values[0]):
            continue
        if not (np.nan_to_num(column.numbers(), posinf=0, neginf=0) % 1).any():
            name = quote(column.name)
            raise InvalidQueryError(
                f"all rows have the same {clock.name}, so they seem to be one step for each "
                f"{name}; pass by={name} (--by), or ignore=[{name}] (--ignore) for one sequence"
            )


def _count_moves(times: Sequence[tuple[Any, ...]]) -> _Moves:
    """Of pairs, end to end. An empty tuple is no time."""
    pairs = [pair for pair in zip(times[::2], times[1::2], strict=True) if all(pair)]
    back = sum(after < before for before, after in pairs)
    return _Moves(back, sum(after > before for before, after in pairs))
