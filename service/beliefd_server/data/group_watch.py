"""Noticing an unused column that divides a table's rows into groups."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.clocks import CHECKED_ROWS
from beliefd_server.data.columns import Column, Value
from beliefd_server.data.headings import Heading
from beliefd_server.data.times import is_date, is_time_of_day
from beliefd_server.network.quoting import listing, quote

_FIRST_ROWS = 1_000
_FEWEST_ROUNDS = 4
_FEWEST_LEVELS = 10  # of a rounded measurement in which no value is alone


class GroupWatch:
    """Refuses an unused column that divides a stream's rows into groups.

    That is one with several values, in which half of the first rows have a value that comes again,
    or whose name is that of a thing with a history, such as `machine`. Times and measurements
    repeat too, and pass only where their names or their values show what they are.
    """

    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = {}
        self.cleared: set[str] = set()
        """The columns that need no more watching."""

    def check(self, unused: Iterable[Column]) -> None:
        dividing = []
        for column in unused:
            if column.name in self.cleared or not column.values:
                continue
            if column.name not in self._tallies and _is_time_or_measurement(column):
                self.cleared.add(column.name)
                continue
            tally = self._tallies.setdefault(column.name, _Tally())
            tally.add(column)
            if tally.varies and (tally.repeats or Heading(column.name).has_a_history):
                dividing.append(column)
        if names := [column.name for column in sorted(dividing, key=_unlikeness_to_a_key)]:
            raise InvalidQueryError(
                f"the rows fall into groups by {listing(names)}, which the model does not use. "
                f"If each group is a sequence of its own, pass by={quote(names[0])} (--by); if "
                f"all rows are one sequence, pass ignore={names[:10]} (--ignore)"
            )


class _Tally:
    def __init__(self) -> None:
        self._first: list[Value | None] = []
        self._counts: Counter[Value | None] = Counter()
        """Of the values of the first rows, in all rows."""
        self._has_others = False

    def add(self, column: Column) -> None:
        first = column.codes[: _FIRST_ROWS - len(self._first)].tolist()
        self._first += [column.values[code - 1] if code else None for code in first]
        watched, counts = set(self._first), column.counts()
        found = [at for at, value in enumerate(column.values) if value in watched and counts[at]]
        self._counts.update({column.values[at]: int(counts[at]) for at in found})
        self._has_others |= int(np.count_nonzero(counts)) > len(found)

    @property
    def varies(self) -> bool:
        return len(self._counts) + self._has_others > 1

    @property
    def repeats(self) -> bool:
        return 2 * sum(self._counts[value] > 1 for value in self._first) >= len(self._first)


def _is_time_or_measurement(column: Column) -> bool:
    sample, heading = column.take(slice(_FIRST_ROWS)).compacted(), Heading(column.name)
    texts, numbers = list(map(str, sample.values)), sample.numbers()[1:]
    is_time = heading.names_a_time(of_numbers=bool(np.isfinite(numbers).all()))
    if is_time and not any(letter.isdigit() for text in texts for letter in text):
        return heading.may_be_a_time_in_words
    if is_time and heading.is_the_rows_time:
        # Hours come round again, but a date that keeps doing so is a key.
        return heading.may_come_round or not _takes_turns(sample)
    if heading.names_a_key:
        return False
    if all(map(is_time_of_day, texts)):
        return True
    has_decimals = (numbers[np.isfinite(numbers)] % 1).any()
    if not (is_time or has_decimals or all(map(is_date, texts))):
        return False
    sample = column.take(slice(CHECKED_ROWS)).compacted()
    counts = sample.counts()
    repeats = 2 * counts[counts > 1].sum() >= len(sample.codes)
    return not repeats or (bool(has_decimals) and _repeats_by_rounding(sample))


def _repeats_by_rounding(sample: Column) -> bool:
    """A rounded measurement wanders among neighbouring levels, of which some are rare."""
    readings = sample.numbers()[sample.codes]
    readings = readings[np.isfinite(readings)]
    levels, counts = np.unique(readings, return_counts=True)
    wanders = np.count_nonzero(np.diff(readings)) >= len(levels) > 2
    has_rare = counts.min() == 1 or (
        len(levels) >= _FEWEST_LEVELS and 2 * counts.min() < counts.mean()
    )
    if not (wanders and has_rare):
        return False
    gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
    sizes, times = np.unique(gaps[1:-1].round(9), return_counts=True)
    has_neighbour = np.minimum(gaps[:-1], gaps[1:]) < 2.5 * sizes[times.argmax()]
    return bool(2 * counts[has_neighbour].sum() > len(readings))


def _takes_turns(column: Column) -> bool:
    """Whether its values come in the same order, round after round."""
    codes = column.codes
    period = int((codes[1:] == codes[0]).argmax()) + 1 if len(codes) > 1 else 1
    is_long = period > 1 and len(codes) >= period * max(period, _FEWEST_ROUNDS)
    return is_long and bool(codes.all()) and np.array_equal(codes[period:], codes[:-period])


def _unlikeness_to_a_key(column: Column) -> tuple[bool, bool, bool]:
    """The refusal suggests the likeliest one for by=."""
    heading, first = Heading(column.name), str(column.values[0])
    is_time = heading.names_a_time(of_numbers=True) or is_date(first)
    return not heading.names_a_key, is_time, first[-1:].isdigit() and "." in first
