"""What a column's name says about its part in a table of steps."""

import re

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_UNITS = {"second", "minute", "hour", "day", "weekday", "week", "month", "quarter"}
_CYCLIC = _UNITS | {"time"}
_TIMES = _CYCLIC | {"timestamp", "ts", "date", "datetime", "at", "when", "year"}
_MAY_BE_WORDS = _CYCLIC - {"second", "minute"}
_IDS = {"id", "uuid", "key", "code", "serial"}
_LABELS = {"no", "nr", "number", "name"}
# Words that leave a time the row's own.
_OF_THE_ROW = {"reading", "event", "sample", "measurement", "observation", "log", "step", "stamp"}
_OF_THE_ROW |= {
    "created",
    "recorded",
    "logged",
    "measured",
    "index",
    "local",
    "utc",
    "of",
    "s",
    "ms",
}
# Things that are followed over time.
_FOLLOWED = {"machine", "unit", "device", "equipment", "asset", "pump", "turbine", "engine"}
_FOLLOWED |= {
    "vehicle",
    "car",
    "vin",
    "truck",
    "robot",
    "host",
    "server",
    "station",
    "site",
    "plot",
}
_FOLLOWED |= {"patient", "subject", "customer", "user", "account", "store", "node"}
_INSTRUMENTS = {"sensor", "meter"}  # without "id", such a column holds its readings
_THINGS = _FOLLOWED | {"line", "batch", "lot", "group", "run", "series", "sequence"}


class Heading:
    def __init__(self, name: str) -> None:
        words = [word.lower() for word in _WORD.findall(name)]
        self._has_digits = any(map(str.isdigit, name))
        self._words, self._last = set(words), set(words[-1:])

    def names_a_time(self, *, of_numbers: bool) -> bool:
        """time_ms does, but time_zone and day_unit name groups."""
        return bool(_TIMES & (self._words if of_numbers else self._last))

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
        return bool(self._words & (_OF_THE_ROW | {"row", "line", "sequence", "unnamed"}))

    @property
    def has_a_history(self) -> bool:
        """Whether it names things, such as machines, that are never the steps of one sequence."""
        rest = {
            word.removesuffix("id").removesuffix("name") for word in self._words - _LABELS - _IDS
        }
        things = _FOLLOWED | _INSTRUMENTS if self._last & _IDS else _FOLLOWED
        return bool(rest) and rest <= things and not self._has_digits
