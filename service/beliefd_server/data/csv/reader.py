"""The rows of a CSV file, a block of lines at a time.

polars reads a block in which every line is a full row. It pads short rows without a word, and
knows no padding around quotes, so any other block goes through Python's stricter `csv` module.
"""

from collections.abc import Collection, Iterator, Sequence
from io import StringIO
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.cells import tidy
from beliefd_server.data.columns import Column
from beliefd_server.data.csv.layout import Record, find_layout, parse_records
from beliefd_server.data.frames import check_size, coded_columns
from beliefd_server.network.quoting import listing

_BLOCK_CHARACTERS = 2**22
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 30


class CsvFile:
    def __init__(self, text: IO[str], expected: Collection[str]) -> None:
        self._text = text
        self._sample = self._read_sample()
        self.layout = find_layout(self._sample, expected)
        self.names = [tidy(cell, expected) for cell in self.layout.header.cells]
        check_size(0, len(self.names))
        self._schema = {str(position): pl.String for position in range(len(self.names))}
        self._lines_read = self.layout.header.line

    def pieces(self) -> Iterator[list[Column]]:
        """Consecutive rows, those of bare separators too. There is always one piece."""
        block = "".join(self._sample[self._lines_read :]) + self._read_block()
        while True:
            yield self._read_quickly(block) or self._read_carefully(block)
            if not (block := self._read_block()):
                return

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

    def _read_quickly(self, block: str) -> list[Column] | None:
        separator, data = self.layout.separator, block.encode()
        if separator == " " or not separator.isascii():
            return None
        lines = _count(data, "\n") + (not data.endswith(b"\n"))
        separators = _count(data, separator) - lines * (len(self.names) - 1)
        has_quotes = b'"' in data
        if separators < 0 or (has_quotes and _count(data, '"') % 2):
            return None
        try:
            # The header of our own keeps polars from taking the first bytes for a gzip signature.
            header = separator.join(self._schema) + "\n"
            frame = pl.read_csv(header.encode() + data, separator=separator, schema=self._schema)
        except (pl.exceptions.PolarsError, ValueError):
            return None
        columns = coded_columns(frame, self.names)
        if frame.height != lines or (has_quotes and any(map(_holds_a_quote, columns))):
            return None
        if separators != (sum(map(self._separators_within, columns)) if has_quotes else 0):
            return None
        self._lines_read += lines
        return columns

    def _separators_within(self, column: Column) -> int:
        counts = [str(value).count(self.layout.separator) for value in column.values]
        return int(np.array([0, *counts]).take(column.codes).sum()) if any(counts) else 0

    def _read_carefully(self, block: str) -> list[Column]:
        lines = StringIO(block).readlines()
        last_line = self._lines_read + len(lines)
        source = chain(lines, iter(self._read_line, ""))  # a quoted cell may run past the block
        rows: list[Sequence[str | None]] = []
        width = len(self.names)
        for record in parse_records(source, self.layout.separator, self._lines_read):
            if len(record.cells) == width:
                rows.append(record.cells)
            elif record.filled:
                rows.append(self._fitted(record, width))
            elif width == 1:
                rows.append([None])
            self._lines_read = record.line
            if record.line >= last_line:
                break
        return coded_columns(pl.DataFrame(rows, schema=self._schema, orient="row"), self.names)

    def _fitted(self, record: Record, width: int) -> list[str]:
        """A row may differ in length from the header only by empty cells under no name."""
        cells = record.cells
        if max(record.filled) >= width or any(self.names[len(cells) :]):
            raise InvalidQueryError(
                f"line {record.line} has {len(cells):,} cells, but the header on line "
                f"{self.layout.header.line} has {width:,}: {listing(cells)}"
            )
        return cells[:width] + [""] * (width - len(cells))


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _holds_a_quote(column: Column) -> bool:
    return '"' in "".join(map(str, column.values))
