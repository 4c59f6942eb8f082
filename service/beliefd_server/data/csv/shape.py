"""How many cells each record has, and which are empty: polars pads a short row without a word."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from beliefd_server.data.csv.dialect import inside_quotes

_QUOTE, _NEWLINE, _TEXT = b'"\nx'


class Shape:
    """Of the records in a block of standard CSV, under a header of `width` cells."""

    def __init__(self, data: bytes, separator: str, width: int) -> None:
        self._data, self._separator, self._width = data, separator, width
        codes = np.frombuffer(data, np.uint8)
        is_newline = codes == _NEWLINE
        ends_cell = is_newline | (codes == ord(separator))
        if b'"' in data:
            is_outside = ~inside_quotes(codes == _QUOTE)
            is_newline &= is_outside
            ends_cell &= is_outside
        self._bounds = bounds = np.append(0, np.flatnonzero(is_newline) + 1)
        self.widths = np.add.reduceat(ends_cell.view(np.uint8), bounds[:-1], dtype=np.int32)
        starts, ends = bounds[:-1], bounds[1:] - 1
        glimpses = codes.take([starts, np.minimum(starts + 1, ends), np.maximum(ends - 1, starts)])
        self.is_filled = ((glimpses > _QUOTE) & (glimpses != ord(separator))).any(axis=0)
        """Whether a record holds more than separators and spaces. Its ends mostly show that."""
        if not self.is_filled.all():
            lengths = np.diff(np.flatnonzero(self._without_padding == _NEWLINE), prepend=-1)
            self.is_filled = lengths > self.widths

    @cached_property
    def _without_padding(self) -> NDArray[np.uint8]:
        data = _without_quoted_marks(self._data, self._separator)
        padding = b' \t"' if self._width > 1 else b" \t"  # a lone "" is a blank, not an empty line
        padding = bytes(each for each in padding if each != ord(self._separator) and each in data)
        return np.frombuffer(data.translate(None, padding) if padding else data, np.uint8)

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
        return int(self._bounds[record]), int(self._bounds[record + 1]) - 1

    def _filled_cells(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each one's record and column."""
        codes = self._without_padding
        ends = np.flatnonzero((codes == _NEWLINE) | (codes == ord(self._separator)))
        cells = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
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
