"""Columns that divide a table's rows into groups, such as the readings of each machine."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column, Value, is_uncertain
from beliefd_server.network.quoting import listing, quote

FIRST_ROWS = 1_000
_WHOLE_DECIMAL = re.compile(r"(-?\d+)\.0+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "at", "second", "minute", "hour"}
_TIME_WORDS |= {"day", "weekday", "week", "month", "quarter", "year"}
_NEVER_IN_WORDS = {"timestamp", "ts", "date", "datetime", "at", "second", "minute", "year"}
_NEVER_CYCLIC = {"timestamp", "ts", "date", "datetime", "at", "year"}
_ID_WORDS = {"id", "key", "code", "serial"}
_THINGS = {"machine", "unit", "device", "asset", "station", "site", "line", "plot", "batch", "lot"}
_THINGS |= {"patient", "subject", "group", "run", "series", "sequence"}
_FEWEST_ROUNDS = 4
_TIME = re.compile(
    r"\d{4}-\d\d(?:-\d\d|$)|\d\d?([./])\d\d?\1\d\d|\d\d?:\d\d(?::\d\d)?(?![:\w])|1\d{18}$"
)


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


class GroupWatch:
    """Refuses an unused column that divides a stream's rows into groups.

    That is one with several values, in which half of the first rows have a value that comes again.
    So it is no ID. Times and measurements repeat too, and are told from keys by their names and
    their order.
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
            elif self._tallies.setdefault(column.name, _Tally()).add(column):
                dividing.append(column.name)
        if dividing:
            raise InvalidQueryError(
                f"the rows fall into groups by {listing(dividing)}, which the model does not use. "
                f"If each group is a sequence of its own, pass by={quote(dividing[0])} (--by); if "
                f"all rows are one sequence, pass ignore={dividing[:10]} (--ignore)"
            )


class _Tally:
    def __init__(self) -> None:
        self._first: list[Value | None] = []
        self._counts: Counter[Value | None] = Counter()
        """Of the values of the first rows, in all rows."""
        self._has_others = False

    def add(self, column: Column) -> bool:
        """Returns whether the rows so far are divided."""
        first = column.codes[: FIRST_ROWS - len(self._first)].tolist()
        self._first += [column.values[code - 1] if code else None for code in first]
        watched, counts = set(self._first), column.counts()
        found = [at for at, value in enumerate(column.values) if value in watched and counts[at]]
        self._counts.update({column.values[at]: int(counts[at]) for at in found})
        self._has_others |= int(np.count_nonzero(counts)) > len(found)
        repeating = sum(self._counts[value] > 1 for value in self._first)
        return len(self._counts) + self._has_others > 1 and 2 * repeating >= len(self._first)


def _key(value: Value) -> str | None:
    if type(value) is int:
        return str(value)
    key = "" if is_uncertain(value) else str(value).strip()
    whole = key.endswith("0") and _WHOLE_DECIMAL.fullmatch(key)  # pandas saves 7 as 7.0
    return whole[1] if whole else key or None


def _is_time_or_measurement(column: Column) -> bool:
    sample = Column("", column.values[:FIRST_ROWS], column.codes[:FIRST_ROWS])
    numbers, words = sample.numbers(), [word.lower() for word in _WORD.findall(column.name)]
    # time_ms is a time, but time_zone and day_unit name groups.
    are_numbers = bool(np.isfinite(numbers[1:]).all())
    if units := _TIME_WORDS.intersection(words if are_numbers else words[-1:]):
        if not any(letter.isdigit() for value in sample.values for letter in str(value)):
            return not units <= _NEVER_IN_WORDS  # a day may be Monday, but located_at is a place
        # Hours come round again, but a date that does is that of a machine's installation.
        return not (_TIME_WORDS.intersection(words) <= _NEVER_CYCLIC and _takes_turns(sample))
    if all(_TIME.match(str(value)) for value in sample.values):
        return True
    has_decimals = (numbers[np.isfinite(numbers)] % 1).any()
    return bool(has_decimals) and not _names_a_key(words) and not _takes_turns(sample)


def _names_a_key(words: Sequence[str]) -> bool:
    """Such as pump_id or machine_no, but not unit_price."""
    rest = set(words) - {"no", "nr", "number"}
    return bool(rest) and (words[-1] in _ID_WORDS or rest <= _THINGS)


def _takes_turns(column: Column) -> bool:
    """Whether a few values come in the same order, round after round."""
    codes, period = column.codes, len(np.unique(column.codes))
    is_long = period > 1 and len(codes) >= period * max(period, _FEWEST_ROUNDS)
    return is_long and bool(codes.all()) and np.array_equal(codes[period:], codes[:-period])
