"""The rows of a CSV file, a block of lines at a time, parsed by polars."""

from collections.abc import Collection, Iterator, Sequence
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.cells import loosely, tidy
from beliefd_server.data.columns import Column
from beliefd_server.data.csv.dialect import QuoteError, standard_separator, standardise
from beliefd_server.data.csv.layout import find_layout
from beliefd_server.data.csv.shape import Shape, find_shape, record_ends
from beliefd_server.data.frames import coded_columns
from beliefd_server.network.quoting import quote

_BLOCK_CHARACTERS = 2**22
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 30
_TOTAL = r"(?i)^\s*(?:grand )?(?:totals?|sum):?\s*$"


class CsvFile:
    def __init__(self, text: IO[str], expected: Collection[str]) -> None:
        self._text = text
        self._sample = self._read_sample()
        self.layout = find_layout(self._sample, expected)
        self.names = [tidy(cell, expected) for cell in self.layout.header.cells]
        self._separator = standard_separator(self.layout.separator)
        self._lines_read = self.layout.header.line
        self._is_filled: list[NDArray[np.bool_]] = []
        self._totals, self._last_label = 0, ""
        self.filled_cells = np.zeros(len(self.names), np.intp)
        """In each column, so far."""

    def pieces(self, used: Sequence[int]) -> Iterator[list[Column]]:
        """These columns in consecutive rows, empty rows too. There is always one piece."""
        schema = {str(position): pl.String for position in range(len(self.names))}
        # The header of our own keeps polars from taking the first bytes for a gzip signature.
        header = (self._separator.join(schema) + "\n").encode()
        block = "".join(self._sample[self._lines_read :]) + self._read_block()
        while True:
            data = self._standardise(block)
            shape = find_shape(data, self._separator, len(self.names))
            self._refuse_ragged(data, shape)
            frame = pl.read_csv(
                header + data,
                separator=self._separator,
                schema=schema,
                columns=sorted({0, *used}),
                truncate_ragged_lines=True,
            )
            self._note_labels(frame["0"].filter(pl.Series(shape.is_filled)))
            is_row = shape.is_filled | (shape.widths == len(self.names))
            self._is_filled.append(shape.is_filled[is_row])
            self.filled_cells += shape.filled_cells
            self._lines_read += data.count(b"\n")
            frame = frame if is_row.all() else frame.filter(pl.Series(is_row))
            yield coded_columns(
                frame if 0 in used else frame.drop("0"), [self.names[at] for at in used]
            )
            if not (block := self._read_block()):
                return

    def rows_to_keep(self, keep_gaps: bool) -> NDArray[np.bool_]:
        """Bare separators are a spreadsheet's empty row, or a case in which nothing was observed.

        They are taken for a case if they come before the end, and every column has other blanks.
        """
        is_filled = np.concatenate(self._is_filled)
        if keep_gaps or self.filled_cells.max() < is_filled.sum():
            return np.logical_or.accumulate(is_filled[::-1])[::-1]
        return is_filled

    def refuse_totals(self, first_states: Collection[str]) -> None:
        label, is_alone = self._last_label, sum(map(len, self._is_filled)) == 1
        is_state = loosely(label) in map(loosely, first_states)
        if label and self._totals == 1 and not (is_alone or is_state):
            raise InvalidQueryError(
                f"the last row starts with {quote(label)}, so it seems to hold totals; delete it"
            )

    def _note_labels(self, first_cells: pl.Series) -> None:
        is_total = first_cells.str.contains(_TOTAL)
        self._totals += int(is_total.sum())
        if len(first_cells):
            self._last_label = first_cells[-1] if is_total[-1] else ""

    def _read_sample(self) -> list[str]:
        lines: list[str] = []
        size = 0
        while size < _SAMPLE_CHARACTERS or (
            len(lines) < _SAMPLE_LINES and size < _BLOCK_CHARACTERS
        ):
            if not (line := self._read_line()):
                break
            lines.append(line)
            size += len(line)
        return lines

    def _read_block(self) -> str:
        return self._text.read(_BLOCK_CHARACTERS) + self._read_line()

    def _read_line(self) -> str:
        line = self._text.readline(limits.MAX_LINE_CHARACTERS)
        if len(line) == limits.MAX_LINE_CHARACTERS:
            raise InvalidQueryError(
                f"a line is longer than {limits.MAX_LINE_CHARACTERS:,} characters"
            )
        return line

    def _standardise(self, block: str) -> bytes:
        """The block, and as much more as a quoted cell at its end needs."""
        while True:
            try:
                return standardise(block and block.removesuffix("\n") + "\n", self.layout.separator)
            except QuoteError as error:
                may_go_on = error.is_open and len(block) < 2 * limits.MAX_LINE_CHARACTERS
                if not (may_go_on and (more := self._read_block())):
                    raise InvalidQueryError(
                        f"line {self._lines_read + error.lines_before + 1}: a quote is out of "
                        "place; a quoted cell ends with one, and doubles any within it"
                    ) from None
                block += more

    def _refuse_ragged(self, data: bytes, shape: Shape) -> None:
        """A row may differ in length from the header only by empty cells under no name."""
        named = max((at + 1 for at, name in enumerate(self.names) if name), default=0)
        is_ragged = shape.is_overfilled | (shape.is_filled & (shape.widths < named))
        if is_ragged.any():
            record = int(is_ragged.argmax())
            start, end = np.append(-1, record_ends(data, self._separator))[record : record + 2]
            line = self._lines_read + data.count(b"\n", 0, end) + 1
            text = data[start + 1 : end].decode().replace(self._separator, self.layout.separator)
            raise InvalidQueryError(
                f"line {line} has {shape.widths[record]:,} cells, but the header on line "
                f"{self.layout.header.line} has {len(self.names):,}: {quote(text)}"
            )
