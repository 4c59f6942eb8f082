"""The one rule for which values mean that nothing was observed."""

from collections.abc import Collection, Iterable
from math import isnan, nan

from beliefd_server.network.intervals import name_number


class Blanks:
    """Empty text, "?" unless it is a state, and the markers: -999 is also "-999" and "-999.0"."""

    def __init__(self, markers: Iterable[str] = (), states: Collection[str] = ()) -> None:
        texts = {"", *map(_plain, markers), *({"?"} - set(states))}
        numbers = {as_number(text) for text in texts if name_number(as_number(text)) == text}
        self._values = texts | numbers

    def __contains__(self, value: object) -> bool:
        if isinstance(value, str):
            return _plain(value) in self._values
        return isinstance(value, int | float) and value in self._values


def as_number(value: object) -> float:
    """NaN for what is not one."""
    if not isinstance(value, str | int | float) or (isinstance(value, str) and "_" in value):
        return nan
    try:
        return float(value)
    except ValueError:
        return nan


def _plain(text: str) -> str:
    if "." in text and not isnan(number := as_number(text)):
        return name_number(number)
    return text.strip()
