"""Rewriting CSV as people type it to RFC 4180, on which every parser agrees.

Spaces may stand around a quoted cell. A quote that starts no cell is plain text, as in 5'10".
"""

import re

import numpy as np
from numpy.typing import NDArray

_QUOTE, _NEWLINE = b'"\n'
_UNIT_SEPARATOR = "\x1f"


class QuoteError(Exception):
    """A quoted cell that has no end, or goes on after it."""

    def __init__(self, lines_before: int, *, is_open: bool) -> None:
        self.lines_before, self.is_open = lines_before, is_open


def standard_separator(separator: str) -> str:
    """What `standardise` puts in its place: parsers take one byte, and no runs of spaces."""
    return separator if separator.isascii() and separator != " " else _UNIT_SEPARATOR


def standardise(text: str, separator: str) -> bytes:
    """Whole lines, with the same line numbers."""
    standard = standard_separator(separator)
    if separator != standard:
        between = r"(?m:^ +| +$)|( +)" if separator == " " else f"({re.escape(separator)})"
        text = re.sub(
            rf'("[^"]*+")|{between}', lambda found: standard if found[2] else found[1] or "", text
        )
    data = text.encode()
    if b'"' not in data or _quotes_are_standard(np.frombuffer(data, np.uint8), ord(standard)):
        return data
    end = re.escape(standard) + r"\n"
    cell_with_a_quote = rf'(?<![^{end}])(?: *+("(?:[^"]|"")*+)(" *+)?|[^"{end}]*+"[^{end}]*+)'

    def rewrite(cell: re.Match[str]) -> str:
        if not cell[1]:
            return '"' + cell[0].replace('"', '""') + '"'
        if not cell[2] or text[cell.end() : cell.end() + 1] not in (standard, "\n"):
            raise QuoteError(text.count("\n", 0, cell.start()), is_open=not cell[2])
        return cell[1] + '"'

    return re.sub(cell_with_a_quote, rewrite, text).encode()


def inside_quotes(is_quote: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether an odd number of quotes come up to each byte: a running xor, eight bits at a time."""
    bits = np.packbits(is_quote)
    for shift in (1, 2, 4):
        bits ^= bits >> shift
    bits[1:] ^= np.bitwise_xor.accumulate(bits[:-1] & 1) * np.uint8(255)
    return np.unpackbits(bits, count=len(is_quote)).view(np.bool_)


def _quotes_are_standard(data: NDArray[np.uint8], separator: int) -> bool:
    """Whether each pair of quotes has the edge of a cell, or another pair, on both sides."""
    at = np.flatnonzero(data == _QUOTE)
    outer = data.take(np.append(at[::2] - 1, at[1::2] + 1), mode="wrap")  # it ends with a newline
    is_edge = (outer == separator) | (outer == _NEWLINE) | (outer == _QUOTE)
    return len(at) % 2 == 0 and bool(is_edge.all())
