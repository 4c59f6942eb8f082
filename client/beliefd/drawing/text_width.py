"""Fitting text into a picture, without knowing which font its viewer has. Lengths are in ems."""

from unicodedata import category, east_asian_width

from beliefd.text.formatting import printable

_NARROW = frozenset("fijlrtI .,:;'!|()[]-/")
_BROAD = frozenset("mwMW@%ЖШЩЮФжшщюфм…")
_BREAKS_AFTER = " _-/,"


def length(text: str) -> float:
    """A generous estimate, so that text stays within its box in common fonts."""
    return sum(map(_letter_length, text))


def shorten(text: str, room: float) -> str:
    """Cut the middle out of what is too long: names that are alike tend to differ at their ends."""
    text = printable(text)
    if length(text) <= room:
        return text
    half = (room - length("…")) / 2
    return f"{text[: _fitting(text, half)]}…{text[len(text) - _fitting(text[::-1], half) :]}"


def wrap(text: str, room: float, most_lines: int) -> list[str]:
    """Break between words, also in camelCase, where that leaves a line at least half full."""
    text = printable(text)
    lines: list[str] = []
    while len(lines) < most_lines - 1 and (end := _fitting(text, room)) < len(text):
        word_end = 1 + max(text.rfind(mark, end // 2, end) for mark in _BREAKS_AFTER)
        humps = (
            at for at in range(end, end // 2, -1) if text[at - 1].islower() and text[at].isupper()
        )
        word_end = word_end or next(humps, 0)
        lines.append(text[: word_end or end].rstrip())
        text = text[word_end or end :]
    return [*lines, shorten(text, room)]


def _fitting(text: str, room: float) -> int:
    for count, letter in enumerate(text):
        room -= _letter_length(letter)
        if room < -1e-9:
            return count
    return len(text)


def _letter_length(letter: str) -> float:
    if category(letter) in ("Mn", "Me", "Cf"):
        return 0
    if east_asian_width(letter) in "WF":
        return 1.25 if category(letter) == "So" else 1
    if letter in _BROAD:
        return 1
    if letter in _NARROW:
        return 0.38
    return 0.74 if letter.isupper() or letter in "<=>+&#" else 0.64
