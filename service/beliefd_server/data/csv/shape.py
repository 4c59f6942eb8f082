"""How many cells each record has, and which are empty: polars pads a short row without a word."""

import numpy as np
from numpy.typing import NDArray

from beliefd_server.data.csv.dialect import inside_quotes

_QUOTE, _NEWLINE, _TEXT = b'"\nx'


class Shape:
    """Of the records in a block of standard CSV, under a header of `width` cells."""

    def __init__(self, data: bytes, separator: str, width: int) -> None:
        self._data, self._width = _without_quoted_marks(data, separator), width
        padding = b' \t"' if width > 1 else b" \t"  # a lone "" is a blank, and not an empty line
        padding = bytes(each for each in padding if each != ord(separator) and each in data)
        codes = np.frombuffer(
            self._data.translate(None, padding) if padding else self._data, np.uint8
        )
        is_newline = codes == _NEWLINE
        self._ends_cell = is_newline | (codes == ord(separator))
        bounds = np.append(0, np.flatnonzero(is_newline) + 1)
        self.widths = np.add.reduceat(self._ends_cell.view(np.uint8), bounds[:-1], dtype=np.int32)
        self.is_filled = np.diff(bounds) > self.widths
        """Whether a record holds more than separators and spaces."""

    def is_overfilled(self) -> NDArray[np.bool_]:
        """Whether a record holds anything beyond the header's last cell."""
        is_overfilled = np.zeros(len(self.widths), np.bool_)
        if self.widths.max(initial=0) > self._width:
            records, columns = self._filled_cells()
            is_overfilled[records[columns >= self._width]] = True
        return is_overfilled

    def count_filled(self) -> NDArray[np.intp]:
        """The cells that hold something, in each of the header's columns."""
        return np.bincount(self._filled_cells()[1], minlength=self._width)[: self._width]

    def span(self, record: int) -> tuple[int, int]:
        """Where it starts in the block, and where its final newline is."""
        ends = np.flatnonzero(np.frombuffer(self._data, np.uint8) == _NEWLINE)
        return int(ends[record - 1]) + 1 if record else 0, int(ends[record])

    def _filled_cells(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each one's record and column."""
        cells = np.flatnonzero(np.diff(np.flatnonzero(self._ends_cell), prepend=-1) > 1)
        records = np.repeat(np.arange(len(self.widths)), self.widths)[cells]
        return records, cells - (self.widths.cumsum() - self.widths)[records]


def _without_quoted_marks(data: bytes, separator: str) -> bytes:
    """With a letter in place of each separator, newline and doubled quote within quotes."""
    if b'"' not in data:
        return data
    codes = np.frombuffer(data, np.uint8).copy()
    is_quote = codes == _QUOTE
    is_mark = (codes == ord(separator)) | (codes == _NEWLINE)
    is_mark[1:] |= is_quote[1:] & is_quote[:-1]
    codes[is_mark & inside_quotes(is_quote)] = _TEXT
    return codes.tobytes()
