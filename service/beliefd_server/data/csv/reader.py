"""The rows of a CSV file, a block of lines at a time, parsed by polars."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.cells import loosely, tidy
from beliefd_server.data.csv.dialect import QuoteError, standard_separator, standardise
from beliefd_server.data.csv.layout import find_layout
from beliefd_server.data.csv.shape import Shape
from beliefd_server.data.frames import check_size
from beliefd_server.network.quoting import quote

_BLOCK_CHARACTERS = 2**23
_GAPS_AT_ONCE = 2**16
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 30
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum):?\s*", re.IGNORECASE)


class CsvFile:
    def __init__(
        self, text: IO[str], states: Mapping[str, Collection[str]], *, keep_gaps: bool = False
    ) -> None:
        self._text, self._states, self._keep_gaps = text, states, keep_gaps
        self.layout = find_layout(self._read_sample(), states)
        self._header = [tidy(cell, states) for cell in self.layout.header.cells]
        self._separator = standard_separator(self.layout.separator)
        self._lines_read = 0
        check_size(0, len(self._header), 0)
        self._refuse_repeated_names()
        empty = self._empty_among({at for at, name in enumerate(self._header) if not name})
        self._positions = [at for at in range(len(self._header)) if at not in empty]
        self.names = [self._header[at] for at in self._positions]
        """Without the columns that have neither a name nor a value."""
        if not self.layout.recognised and not all(self.names[1:]):
            raise InvalidQueryError("a column has values, but no name in the header")

    @property
    def types(self) -> list[pl.DataType]:
        return [pl.String()] * len(self.names)

    def frames(self, used: Sequence[int]) -> Iterator[tuple[int, pl.DataFrame]]:
        """These columns in consecutive rows, and how many rows those are. There is always one.

        Each waits until the next is read, so the faults of a short file come before any of it.
        """
        frames = self._frames([self._positions[at] for at in used] or [0])
        waiting = next(frames)
        for frame in chain(frames, [None]):
            yield waiting.height, waiting if used else pl.DataFrame()
            waiting = waiting if frame is None else frame

    def _frames(self, positions: list[int]) -> Iterator[pl.DataFrame]:
        gaps = rows = 0  # the empty rows since the last that holds anything; and all rows
        last = None
        for data, shape in self._blocks():
            frame = self._parse(data, positions)
            is_row = shape.is_filled | (shape.widths == len(self._header))
            rows += int(is_row.sum())
            if not shape.is_filled.any():
                gaps += int(is_row.sum())
                yield frame.clear()
                continue
            last = data, shape
            end = len(is_row) - int(shape.is_filled[::-1].argmax())
            has_gaps = gaps or (is_row[:end] != shape.is_filled[:end]).any()
            is_kept = shape.is_filled.copy()
            if has_gaps and self._are_gaps_cases:
                is_kept[:end] = is_row[:end]
                for start in range(0, gaps, _GAPS_AT_ONCE):
                    yield frame.clear(min(_GAPS_AT_ONCE, gaps - start))
            gaps = int(is_row[end:].sum())
            yield frame if is_kept.all() else frame.filter(pl.Series(is_kept))
        if last and rows > 1:
            self._refuse_totals(*last)

    def _parse(self, data: bytes, positions: list[int]) -> pl.DataFrame:
        schema = {str(position): pl.String for position in range(len(self._header))}
        # The header of our own keeps polars from taking the first bytes for a gzip signature.
        header = (self._separator.join(schema) + "\n").encode()
        return pl.read_csv(
            header + data,
            separator=self._separator,
            schema=schema,
            columns=positions,
            truncate_ragged_lines=True,
        )

    @cached_property
    def _are_gaps_cases(self) -> bool:
        """Bare separators are a spreadsheet's empty row, or a case in which nothing was observed.

        They are taken for a case if they come before the end, and every column has other blanks.
        """
        if self._keep_gaps:
            return True
        place = self._text.tell(), self._lines_read
        has_blanks = np.zeros(len(self._header), np.bool_)
        for _, shape in self._blocks():
            has_blanks |= shape.count_filled() < shape.is_filled.sum()
            if has_blanks.all():
                break
        self._text.seek(place[0])
        self._lines_read = place[1]
        return bool(has_blanks.all())

    def _empty_among(self, positions: set[int]) -> set[int]:
        """Those of the columns in which no cell holds anything."""
        blocks = self._blocks()
        while positions and (block := next(blocks, None)):
            positions = positions - set(np.flatnonzero(block[1].count_filled()).tolist())
        return positions

    def _refuse_repeated_names(self) -> None:
        for name, count in Counter(self._header).items():
            if name and count > 1:
                raise InvalidQueryError(
                    f"line {self.layout.header.line}: the header names {quote(name)} {count} times"
                )

    def _refuse_totals(self, data: bytes, shape: Shape) -> None:
        """Given the last block that holds anything."""
        start, end = shape.span(int(np.flatnonzero(shape.is_filled)[-1]))
        label = data[start:end].decode().partition(self._separator)[0].strip('"')
        first_states = self._states.get(self._header[0], ())
        if not _TOTAL.fullmatch(label) or loosely(label) in map(loosely, first_states):
            return
        firsts = (self._parse(block, [0]).to_series() for block, _ in self._blocks())
        if sum((first == label).sum() for first in firsts) == 1:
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
            shape = Shape(data, self._separator, len(self._header))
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
        named = len(self._header) - next(
            (at for at, name in enumerate(self._header[::-1]) if name), 0
        )
        is_ragged = shape.is_overfilled() | (shape.is_filled & (shape.widths < named))
        if is_ragged.any():
            record = int(is_ragged.argmax())
            start, end = shape.span(record)
            line = self._lines_read + data.count(b"\n", 0, end) + 1
            text = data[start:end].decode().replace(self._separator, self.layout.separator)
            raise InvalidQueryError(
                f"line {line} has {shape.widths[record]:,} cells, but the header on line "
                f"{self.layout.header.line} has {len(self._header):,}: {quote(text)}"
            )
