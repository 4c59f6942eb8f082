"""The rows of a CSV file, a block of lines at a time, parsed by polars."""

import re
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
from beliefd_server.data.csv.shape import Shape
from beliefd_server.data.frames import coded_columns
from beliefd_server.data.selection import EVERY_COLUMN, Selection
from beliefd_server.network.quoting import quote

_BLOCK_CHARACTERS = 2**22
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 30
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum):?\s*", re.IGNORECASE)


class CsvFile:
    def __init__(self, text: IO[str], expected: Collection[str]) -> None:
        self._text = text
        self.layout = find_layout(self._read_sample(), expected)
        self.names = [tidy(cell, expected) for cell in self.layout.header.cells]
        self._separator = standard_separator(self.layout.separator)
        self._lines_read = 0
        self._is_filled = np.empty(0, np.bool_)
        self._last_label = ""
        """The first cell of the last row that holds anything."""

    def pieces(
        self, used: Sequence[int], selection: Selection = EVERY_COLUMN
    ) -> Iterator[list[Column]]:
        """These columns in consecutive rows, empty rows too. There is always one piece."""
        schema = {str(position): pl.String for position in range(len(self.names))}
        # The header of our own keeps polars from taking the first bytes for a gzip signature.
        header = (self._separator.join(schema) + "\n").encode()
        is_filled, last = [], None
        for data, shape in self._blocks():
            is_row = shape.is_filled | (shape.widths == len(self.names))
            is_filled.append(shape.is_filled[is_row])
            last = (data, shape) if shape.is_filled.any() else last
            frame = pl.read_csv(
                header + data,
                separator=self._separator,
                schema=schema,
                columns=used or [0],
                truncate_ragged_lines=True,
            )
            frame = frame if is_row.all() else frame.filter(pl.Series(is_row))
            yield coded_columns(frame, [self.names[at] for at in used], selection) if used else []
        self._is_filled = np.concatenate(is_filled)
        if last:
            start, end = last[1].span(int(np.flatnonzero(last[1].is_filled)[-1]))
            self._last_label = last[0][start:end].decode().partition(self._separator)[0].strip('"')

    def rows_to_keep(self, keep_gaps: bool) -> NDArray[np.bool_]:
        """Bare separators are a spreadsheet's empty row, or a case in which nothing was observed.

        They are taken for a case if they come before the end, and every column has other blanks.
        """
        filled = self._is_filled
        with_gaps = np.logical_or.accumulate(filled[::-1])[::-1]
        if keep_gaps or np.array_equal(filled, with_gaps):
            return with_gaps
        counts = np.sum([shape.count_filled() for _, shape in self._blocks()], axis=0)
        return with_gaps if counts.max() < filled.sum() else filled

    def empty_among(self, positions: set[int]) -> set[int]:
        """Those of the columns in which no cell holds anything."""
        blocks = self._blocks()
        while positions and (block := next(blocks, None)):
            positions = positions - set(np.flatnonzero(block[1].count_filled()).tolist())
        return positions

    def refuse_totals(self, first_states: Collection[str]) -> None:
        label = self._last_label
        if not _TOTAL.fullmatch(label) or loosely(label) in map(loosely, first_states):
            return
        firsts = (first for (first,) in self.pieces([0]) if label in first.values)
        times = sum(first.counts()[first.values.index(label)] for first in firsts)
        if times == 1 < len(self._is_filled):
            raise InvalidQueryError(
                f"the last row starts with {quote(label)}, so it seems to hold totals; delete it"
            )

    def _blocks(self) -> Iterator[tuple[bytes, Shape]]:
        """The lines below the header, as standard CSV. What few files need takes another pass."""
        self._text.seek(0)
        self._lines_read = self.layout.header.line
        for _ in range(self._lines_read):
            self._read_line()
        block = self._read_block()
        while True:
            data = self._standardise(block)
            shape = Shape(data, self._separator, len(self.names))
            self._refuse_ragged(data, shape)
            yield data, shape
            if not (block := self._read_block()):
                return
            self._lines_read += data.count(b"\n") if b'"' in data else len(shape.widths)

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
        named = len(self.names) - next((at for at, name in enumerate(self.names[::-1]) if name), 0)
        is_ragged = shape.is_overfilled() | (shape.is_filled & (shape.widths < named))
        if is_ragged.any():
            record = int(is_ragged.argmax())
            start, end = shape.span(record)
            line = self._lines_read + data.count(b"\n", 0, end) + 1
            text = data[start:end].decode().replace(self._separator, self.layout.separator)
            raise InvalidQueryError(
                f"line {line} has {shape.widths[record]:,} cells, but the header on line "
                f"{self.layout.header.line} has {len(self.names):,}: {quote(text)}"
            )
