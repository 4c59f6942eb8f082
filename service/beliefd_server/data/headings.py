"""What a column's name says about its part in a table of steps."""

import re

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _words(text: str) -> set[str]:
    return set(text.split())


_UNITS = _words("second minute hour day weekday week month quarter")
_CYCLIC = _UNITS | {"time"}
_TIMES = _CYCLIC | _words("timestamp ts date datetime at when year")
_MAY_BE_WORDS = _CYCLIC - {"second", "minute"}
_IDS = _words("id uuid key code serial")
_LABELS = _words("no nr number name")
_OF_THE_ROW = _words(
    "reading event sample measurement observation log step stamp created recorded logged measured "
    "index local utc gmt of s ms"
)
"""With these a time is still the row's own."""
_COUNTERS = _OF_THE_ROW | _words("row line sequence seq frame tick t unnamed")
_FOLLOWED = _words(
    "machine unit device equipment asset pump turbine engine vehicle car vin truck robot host "
    "server node station site plot store patient subject customer user account"
)
"""Things that are followed over time."""
_INSTRUMENTS = _words("sensor meter")  # without "id", such a column holds its readings
_THINGS = _FOLLOWED | _words("line batch lot group run series sequence")


class Heading:
    def __init__(self, name: str) -> None:
        words = [word.lower() for word in _WORD.findall(name)]
        self._has_digits = any(map(str.isdigit, name))
        self._words, self._last = set(words), set(words[-1:])

    def names_a_time(self, *, of_numbers: bool) -> bool:
        """time_ms does, but time_zone and day_unit name groups."""
        return bool(_TIMES & (self._words if of_numbers else self._last))

    @property
    def may_hold_times(self) -> bool:
        return bool(self._words & (_TIMES | {"ds", "dt"}))

    @property
    def may_be_a_time_in_words(self) -> bool:
        """A day may be Monday, but located_at is a place."""
        return bool(_MAY_BE_WORDS & self._last)

    @property
    def is_the_rows_time(self) -> bool:
        """Such as created_at, but not install_date."""
        return bool(self._words & _TIMES) and self._words <= _TIMES | _OF_THE_ROW | _LABELS

    @property
    def is_a_clock(self) -> bool:
        """The row's time, in more than a unit that comes round again."""
        return self.is_the_rows_time and self._words.isdisjoint(_UNITS)

    @property
    def may_come_round(self) -> bool:
        return bool(self._words & _CYCLIC)

    @property
    def names_a_key(self) -> bool:
        """Such as pump_id or machine_no, but not unit_price."""
        rest = self._words - _LABELS
        return bool(rest) and (bool(self._last & _IDS) or rest <= _THINGS)

    @property
    def numbers_the_rows(self) -> bool:
        """Such as reading_id, or the index that pandas saves."""
        return bool(self._words & _COUNTERS)

    @property
    def has_a_history(self) -> bool:
        """Whether it names things, such as machines, that are never the steps of one sequence."""
        rest = {
            word.removesuffix("id").removesuffix("name") for word in self._words - _LABELS - _IDS
        }
        things = _FOLLOWED | _INSTRUMENTS if self._last & _IDS else _FOLLOWED
        return bool(rest) and rest <= things and not self._has_digits
