"""Finding the separator and the header in the first lines of a CSV file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from beliefd.errors import InvalidQueryError
from beliefd_server.data.cells import is_number, loosely, value_of
from beliefd_server.network.quoting import listing

_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # what Excel reads
_QUOTED_THEN_PADDED = re.compile(r'("[^"]*+")(?: ++(?=[,;\t|\n]|$))?')
_ROWS_SAMPLED = 200
_ROWS_SUSPECTED = 5
_ROWS_THAT_SHOW_A_PATTERN = 20


class Record(NamedTuple):
    line: int
    """The number of its last line."""
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if cell.strip()}


class Layout(NamedTuple):
    separator: str
    header: Record
    recognised: int
    """How many of the header's cells are names that the caller expects."""


def parse_records(
    lines: Iterable[str], separator: str, lines_before: int = 0, *, strict: bool = True
) -> Iterator[Record]:
    reader = csv.reader(
        map(_unpad, lines), delimiter=separator, skipinitialspace=True, strict=strict
    )
    start = lines_before + 1
    try:
        for cells in reader:
            yield Record(lines_before + reader.line_num, cells)
            start = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise InvalidQueryError(
            f"line {start}: a quote is out of place, or a cell is too long ({error})"
        ) from None


def _unpad(line: str) -> str:
    if not line.strip(" \n"):
        return "\n"
    return _QUOTED_THEN_PADDED.sub(r"\1", line) if '" ' in line else line


def find_layout(lines: Sequence[str], expected: Collection[str]) -> Layout:
    """`expected` are names that the header may hold. They settle what the shape leaves open."""
    if not any(line.strip(_SEPARATORS + ' "\n') for line in lines):
        raise InvalidQueryError("the file is empty")
    hint = _SEPARATOR_HINT.fullmatch(lines[0])
    names = set(map(loosely, expected))
    separators = hint[1] if hint else _SEPARATORS + " "
    readings = [_Reading(lines, each, names, skipped=bool(hint)) for each in separators]
    # Spaces separate columns only where the names say so: they are common within cells.
    readings = [each for each in readings if hint or each.separator != " " or each.recognised > 1]
    best, *others = sorted(readings, key=_Reading.rank, reverse=True)
    if others and others[0].rank() == best.rank() and best.width > 1:
        raise InvalidQueryError(
            f"cannot tell whether {best.separator!r} or {others[0].separator!r} separates the "
            f"columns; add the first line sep={best.separator}"
        )
    if not best.recognised:
        best.refuse_doubtful_header()
    return Layout(best.separator, best.records[best.header], best.recognised)


class _Reading:
    """The first lines, as one separator divides them."""

    def __init__(
        self, lines: Sequence[str], separator: str, names: set[str], *, skipped: bool
    ) -> None:
        self.separator = separator
        records = parse_records(lines[skipped:], separator, skipped, strict=False)
        self.records: list[Record] = []
        with suppress(InvalidQueryError):  # under the wrong separator, a line is one long cell
            self.records.extend(islice((each for each in records if each.filled), _ROWS_SAMPLED))
        self.records = self.records or [Record(1, [""])]
        widths = Counter(len(record.cells) for record in self.records)
        self._regular, self.width = max((count, width) for width, count in widths.items())
        self.header, self.recognised = self._find_header(names)

    def rank(self) -> tuple[int, bool, int, int]:
        return self.recognised, self.width > 1, self._regular, self.width

    def _find_header(self, names: set[str]) -> tuple[int, int]:
        """The record with most expected names, else the first that heads every column in use."""
        regular = [record.filled for record in self.records if len(record.cells) == self.width]
        in_use = set().union(*regular) - {0}  # pandas and R leave their row labels unnamed
        best, most, first_full = 0, 0, None
        for position, record in enumerate(self.records):
            is_full = in_use <= record.filled and max(record.filled, default=0) < self.width
            if is_full and first_full is None:
                first_full = position
            recognised = len(names.intersection(map(loosely, record.cells)))
            if recognised > most:
                best, most = position, recognised
            if is_full and (most or not names):
                break
        return (best, most) if most else (first_full or 0, 0)

    def refuse_doubtful_header(self) -> None:
        header = self.records[self.header]
        rows = [row for row in self.records[self.header + 1 :] if len(row.cells) == self.width]
        columns = [Counter(row.cells[at].strip() for row in rows) for at in range(self.width)]
        if self.header:
            above = self.records[self.header - 1]
            is_wide = len(above.filled) > max(1, self.width // 2)
            if is_wide and above.line == header.line - 1 and not above.cells[0].startswith("#"):
                raise InvalidQueryError(
                    f"line {above.line} leaves some of the {self.width} columns without a name; "
                    "name them all, or delete the line if it is not the header"
                )
        if _is_data(header, columns):
            raise InvalidQueryError(
                f"line {header.line} should name the columns, but its cells recur as values: "
                f"{listing(header.cells)}; the file needs exactly one header row"
            )
        for row in rows[:_ROWS_SUSPECTED]:
            if _is_heading(row, columns, len(rows)):
                raise InvalidQueryError(
                    f"line {header.line} looks like the header, but so does line {row.line}: "
                    f"{listing(row.cells)}; keep one row of names, and no units, above the data"
                )


def _is_data(header: Record, columns: Sequence[Counter[str]]) -> bool:
    cells = [cell.strip() for cell in header.cells]
    if cells == [str(position) for position in range(len(cells))]:
        return False  # what pandas calls columns that have no names
    return all(cell in column for cell, column in zip(cells, columns, strict=False))


def _is_heading(row: Record, columns: Sequence[Counter[str]], height: int) -> bool:
    """Whether every cell is one of a kind, and unlike what else its column holds."""
    cells = [(row.cells[at].strip(), columns[at]) for at in row.filled]
    if any(column[cell] > 1 or is_number(cell) for cell, column in cells):
        return False
    others = [
        {value: count for value, count in column.items() if value and value != cell}
        for cell, column in cells
    ]
    tops_numbers = any(
        len(values) > 1 and all(map(is_number, values)) and not re.search(r"\d", cell)
        for (cell, _), values in zip(cells, others, strict=True)
        if value_of(cell, ())
    )
    tops_categories = all(values and min(values.values()) > 1 for values in others)
    return tops_numbers or (
        tops_categories and len(cells) > 1 and height >= _ROWS_THAT_SHOW_A_PATTERN
    )
