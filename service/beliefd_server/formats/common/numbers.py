"""Tables of numbers as text, read in bulk and written without loss."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.quoting import quote

_WORD = re.compile(r"\S++")
_SHORT_CHARACTERS = 1_000
_PIECE_CHARACTERS = 10**6  # splitting a line takes many times its size
_PIECE = re.compile(rf"\S.{{0,{_PIECE_CHARACTERS}}}+\S*+", re.DOTALL)
_NUMBER = r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|inf(?:inity)?|nan)"
_NOT_A_NUMBER = re.compile(rf"(?<!\S)(?!{_NUMBER}(?!\S))\S++", re.IGNORECASE)


class NotANumberError(ValueError):
    def __init__(self, text: str) -> None:
        word = _NOT_A_NUMBER.search(text)
        super().__init__(f"{quote(word[0] if word else text.strip())} is not a number")
        self.lines_before = text.count("\n", 0, word.start()) if word else 0


def read_numbers(text: str) -> NDArray[np.float64]:
    """The numbers that white space separates."""
    try:
        if _is_short(text):
            return np.array(text.split(), np.float64)
        pieces = [_load([piece[0].replace("\n", " ")])[0] for piece in _PIECE.finditer(text)]
        return pieces[0] if len(pieces) == 1 else np.concatenate([[], *pieces])
    except ValueError:
        raise NotANumberError(text) from None


def read_grid(text: str, separator: str) -> NDArray[np.float64]:
    """Rows of equally many numbers, in one line. Raises `ValueError` for anything else."""
    rows = text.split(separator)
    return np.array(list(map(str.split, rows)), np.float64) if _is_short(text) else _load(rows)


def _is_short(text: str) -> bool:
    """Then `float` is quicker than starting `loadtxt`. But it would take 1_000 or other scripts."""
    return len(text) < _SHORT_CHARACTERS and text.isascii() and "_" not in text


def _load(rows: Sequence[str]) -> NDArray[np.float64]:
    return np.loadtxt(rows, ndmin=2, comments=None)


class WordLines:
    """Finds the lines of many words. It indexes pieces, since each word may have a line."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [piece.span() for piece in _PIECE.finditer(text)] or [(0, 0)]
        words = (len(text[start:end].split()) for start, end in self._spans[:-1])
        self._words_before = [0, *accumulate(words)]
        starts = [0, *(start for start, _ in self._spans)]
        self._lines_before = [*accumulate(text.count("\n", *span) for span in pairwise(starts))]
        self._piece, self._line_ends = -1, [0]
        self.count = text.count("\n") + 1

    def line_of(self, position: int) -> int:
        """From 1. It is quick for a word near the one before."""
        piece = bisect(self._words_before, position) - 1
        if piece != self._piece:
            lines = self._text[slice(*self._spans[piece])].split("\n")
            self._piece = piece
            self._line_ends = [*accumulate(len(line.split()) for line in lines)]
        within = bisect(self._line_ends, position - self._words_before[piece])
        return self._lines_before[piece] + within + 1


def line_of_word(text: str, position: int) -> int:
    """How many lines come before the word at this position."""
    word = next(islice(_WORD.finditer(text), position, None), None)
    return text.count("\n", 0, word.start()) if word else 0


def write_rows(table: NDArray[np.float64], separator: str = " ") -> list[str]:
    """Each row as text, with the fewest digits that read back as the same numbers."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]
