"""Times as people write them, read just far enough to tell which of two is the earlier."""

import re
from collections.abc import Iterator, Sequence

Moment = tuple[float, ...]
"""Fields, the most significant first."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]{{0,6}}\b", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\W?(?:([ap])\.?m\b)?", re.IGNORECASE
)
_DIGITS = re.compile(r"\d{1,20}")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d)?(?![:\w])")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d|$)|\d\d?([./])\d\d?\1\d\d|1\d{18}$")  # or nanoseconds


def is_date(value: object) -> bool:
    """In a form that shows it whatever the column's name."""
    return bool(_DATE.match(str(value)))


def is_time_of_day(value: object) -> bool:
    return bool(_TIME_OF_DAY.match(str(value)))


def readings(texts: Sequence[str]) -> Iterator[list[Moment]]:
    """With the day before the month, and after it. A text that is no time is an empty moment."""
    for is_day_first in (True, False):
        try:
            yield [_moment(text, is_day_first) for text in texts]
        except ValueError:
            continue


def _moment(text: str, is_day_first: bool) -> Moment:
    time: Moment = ()
    if clock := _CLOCK.search(text):
        hour, half = int(clock[1]), (clock[4] or "").lower()
        time = hour % 12 + 12 * (half == "p") if half else hour, int(clock[2]), float(clock[3] or 0)
        text = text[: clock.start()]
    fields = list(map(int, digits := _DIGITS.findall(text)))
    if fields and (name := _MONTH.search(text)):
        years = [field for field in fields if field > 31] or fields[1:]
        return *years[:1], _MONTHS.index(name[1].lower()) + 1, fields[0] % 100, *time
    if len(fields) == 3 and len(digits[0]) <= 2:
        day, month = fields[:2] if is_day_first else fields[1::-1]
        if month > 12:
            raise ValueError("no such month")
        return fields[2], month, day, *time
    return *(fields[::-1] if len(fields) == 2 and len(digits[1]) == 4 else fields), *time
