"""Names and probabilities as people read them, in a terminal, a page or a picture."""

import math
from collections.abc import Iterable
from html import escape
from itertools import islice
from unicodedata import category

_SHOWN = 8
_JOINERS = "\u200c\u200d"  # part of ordinary spelling in Persian and in Indic scripts


def printable(text: str) -> str:
    """The text, with control characters and others that XML forbids written as escapes."""
    if text.isprintable():
        return text
    return "".join(letter if _is_harmless(letter) else repr(letter)[1:-1] for letter in text)


def markup(value: object) -> str:
    """A value as the text of an HTML or SVG element."""
    return escape(printable(str(value)))


def probability(value: float) -> str:
    """Six decimals, or as many digits as tell a probability from impossible or certain."""
    if 0 < value < 1e-4:
        return f"{value:.2e}"
    if 1e-12 < 1 - value < 1e-6:
        return f"{value:.{1 - math.floor(math.log10(1 - value))}f}"
    return f"{value:.6f}"


def percentage(value: float) -> str:
    """One decimal, but never 0% for what is possible, or 100% for what is not certain."""
    if 0 < value < 0.001:
        return "<0.1%"
    if 0.999 < value < 1 - 1e-12:
        return ">99.9%"
    return f"{value:.1%}" if 0 < value <= 0.999 else f"{value:.0%}"


def first_few(items: Iterable[str]) -> str:
    """A list for a `repr` or a message, cut short with "..."."""
    shown = list(islice(items, _SHOWN + 1))
    return ", ".join([*shown[:_SHOWN], "..."] if len(shown) > _SHOWN else shown)


def _is_harmless(letter: str) -> bool:
    return letter.isprintable() or letter in _JOINERS or category(letter) == "Zs"


def in_scale(value: float, scale: float, digits: int) -> str:
    """A number with one more digit for each power of ten by which it exceeds its scale."""
    extra = round(math.log10(min(max(abs(value) / scale, 1), 1e12)))
    return f"{value:z.{digits + extra}g}"


def earlier(name: str) -> str:
    """How a variable of a dynamic network is shown in the step before."""
    return f"{name}[t-1]"
