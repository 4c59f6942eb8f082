"""How many cells each record has, and which are empty: polars pads a short row without a word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_QUOTE, _NEWLINE, _TEXT = b'"\nx'


class Shape(NamedTuple):
    """Of the records in a block of standard CSV."""

    widths: NDArray[np.intp]
    is_filled: NDArray[np.bool_]
    """Whether the record holds more than separators and spaces."""
    is_overfilled: NDArray[np.bool_]
    """Whether it holds more beyond the header's last cell."""
    filled_cells: NDArray[np.intp]
    """For each of the header's columns."""


def find_shape(data: bytes, separator: str, width: int) -> Shape:
    padding = b' \t"' if width > 1 else b" \t"  # a lone "" is a blank, and not an empty line
    bare = _without_quoted_marks(data, separator).translate(
        None, padding.replace(separator.encode(), b"")
    )
    codes = np.frombuffer(bare, np.uint8)
    cell_ends = np.flatnonzero((codes == ord(separator)) | (codes == _NEWLINE))
    last_cells = np.flatnonzero(codes[cell_ends] == _NEWLINE)
    widths = np.diff(last_cells, prepend=-1)
    empty = np.flatnonzero(np.diff(cell_ends, prepend=-1) == 1)
    records = last_cells.searchsorted(empty)
    columns = empty - (last_cells - widths + 1)[records]
    reaching = len(widths) - np.bincount(widths.clip(max=width), minlength=width).cumsum()[:width]
    return Shape(
        widths,
        is_filled=np.bincount(records, minlength=len(widths)) < widths,
        is_overfilled=np.bincount(records[columns >= width], minlength=len(widths))
        < widths - width,
        filled_cells=reaching - np.bincount(columns[columns < width], minlength=width),
    )


def record_ends(data: bytes, separator: str) -> NDArray[np.intp]:
    """Where each record's final newline is."""
    codes = np.frombuffer(_without_quoted_marks(data, separator), np.uint8)
    return np.flatnonzero(codes == _NEWLINE)


def _without_quoted_marks(data: bytes, separator: str) -> bytes:
    """With a letter in place of each separator, newline and doubled quote within quotes."""
    if b'"' not in data:
        return data
    codes = np.frombuffer(data, np.uint8).copy()
    is_quote = codes == _QUOTE
    is_mark = (codes == ord(separator)) | (codes == _NEWLINE)
    is_mark[1:] |= is_quote[1:] & is_quote[:-1]
    codes[is_mark & np.logical_xor.accumulate(is_quote)] = _TEXT
    return codes.tobytes()
