"""Finding the separator and the header in the first lines of a CSV file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import compress, count, islice, pairwise
from typing import NamedTuple

from beliefd.errors import InvalidQueryError
from beliefd_server.data.cells import decimal_mark, is_number, loosely, value_of
from beliefd_server.data.csv.dialect import QuoteError, standard_separator, standardise
from beliefd_server.network.quoting import listing

_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # what Excel reads
_ROWS_SAMPLED = 200
_ROWS_SUSPECTED = 5
_ROWS_THAT_SHOW_A_PATTERN = 20


class Record(NamedTuple):
    line: int
    """The number of its last line."""
    cells: list[str]
    filled: set[int]
    """The positions of the cells that hold something."""


class Layout(NamedTuple):
    separator: str
    header: Record
    recognised: int
    """How many of the header's cells are names that the caller expects."""
    decimal_mark: str
    """What the first rows prove it to be, if they do."""


def find_layout(lines: Sequence[str], expected: Collection[str]) -> Layout:
    """`expected` are names that the header may hold. They settle what the shape leaves open."""
    if not any(line.strip(_SEPARATORS + ' "\n') for line in lines):
        raise InvalidQueryError("the file is empty")
    if 4 * lines[0].count("\0") > len(lines[0]):
        raise UnicodeError  # UTF-16 without its mark also decodes as UTF-8
    lines = lines[: 2 * _ROWS_SAMPLED] if any(map(str.strip, lines[:_ROWS_SAMPLED])) else lines
    hint = _SEPARATOR_HINT.fullmatch(lines[0])
    names = set(map(loosely, expected))
    text = "".join(lines)
    absent = [each for each in _SEPARATORS if each not in text]  # any of them reads one column
    separators = hint[1] if hint else [each for each in _SEPARATORS if each not in absent[1:]]
    readings = [_Reading(lines, each, names, skipped=bool(hint)) for each in separators]
    # Spaces separate columns only where the names say so: they are common within cells.
    by_spaces, (recognised, is_wide, *_) = None, max(map(_Reading.rank, readings))
    if not hint and recognised < 2 and (names or not is_wide):
        by_spaces = _Reading(lines, " ", names, skipped=False)
        readings += [by_spaces] * (by_spaces.recognised > 1)
    best, *others = sorted(readings, key=_Reading.rank, reverse=True)
    if others and others[0].rank() == best.rank() and best.width > 1:
        raise InvalidQueryError(
            f"cannot tell whether {best.separator!r} or {others[0].separator!r} separates the "
            f"columns; add the first line sep={best.separator}"
        )
    if by_spaces and not best.recognised and best.width == 1 and by_spaces.is_a_table():
        raise InvalidQueryError(
            "cannot tell whether spaces separate the columns; if so, add the first line "
            '"sep= " with a space after the =, and if there is one column, the line sep=,'
        )
    if not best.recognised:
        best.refuse_doubtful_header()
    rows = best.records[best.header + 1 :]
    mark = "." if best.separator == "," else decimal_mark({c for row in rows for c in row.cells})
    return Layout(best.separator, best.records[best.header], best.recognised, mark)


class _Reading:
    """The first lines, as one separator divides them."""

    def __init__(
        self, lines: Sequence[str], separator: str, names: set[str], *, skipped: bool
    ) -> None:
        self.separator = separator
        records = _parse_records(lines, separator, skipped)
        self.records: list[Record] = []
        with suppress(csv.Error):  # under the wrong separator, a line is one long cell
            self.records.extend(islice((each for each in records if each.filled), _ROWS_SAMPLED))
        self.records = self.records or [Record(1, [""], set())]
        widths = Counter(len(record.cells) for record in self.records)
        self._regular, self.width = max((count, width) for width, count in widths.items())
        self.header, self.recognised = self._find_header(names)

    def rank(self) -> tuple[int, bool, int, int]:
        return self.recognised, self.width > 1, self._regular, self.width

    def is_a_table(self) -> bool:
        rows = self.records[self.header :]
        regular = sum(len(row.cells) == self.width for row in rows)
        return self.width > 1 and regular > max(1, 0.9 * len(rows)) and not self._has_text_above()

    def _has_text_above(self) -> bool:
        """Whether the line right above the header may be the name of a single column."""
        above, header = self.records[self.header - 1], self.records[self.header]
        return above.line == header.line - 1 and len(above.cells) == 1

    def _count_comments(self) -> int:
        """The first records, if they start with # and an empty line sets them off."""
        gaps = [below.line - above.line > 1 for above, below in pairwise(self.records)]
        comments = 0
        for at, record in enumerate(self.records[:-1]):
            if not record.cells[0].startswith("#") or (len(gaps) > 1 and all(gaps)):
                break
            comments = at + 1 if gaps[at] else comments
        return comments

    def _find_header(self, names: set[str]) -> tuple[int, int]:
        """The record with most expected names, else the first that heads every column in use."""
        regular = [record.filled for record in self.records if len(record.cells) == self.width]
        in_use = set().union(*regular) - {0}  # pandas and R leave their row labels unnamed
        best, most, first_full, comments = 0, 0, None, self._count_comments()
        for position, record in enumerate(self.records):
            is_full = in_use <= record.filled and max(record.filled, default=0) < self.width
            if is_full and first_full is None and position >= comments:
                first_full = position
            recognised = len(names.intersection(map(loosely, record.cells)))
            if recognised > most:
                best, most = position, recognised
            if is_full and (most or not (names or first_full is None)):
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
        rivals = [row for row in rows[:_ROWS_SUSPECTED] if _is_heading(row, columns, len(rows))]
        rivals += _near_repeats(header, rows, columns)
        if len(rows) > 1 and _is_title(header, rows, columns):
            rivals.append(rows[0])
        if rivals:
            raise InvalidQueryError(
                f"line {header.line} looks like the header, but so does line {rivals[0].line}: "
                f"{listing(rivals[0].cells)}; keep one row of names, and no units, above the data"
            )


def _parse_records(lines: Sequence[str], separator: str, start: int) -> Iterator[Record]:
    """The records of `lines[start:]`, up to a quote that is out of place, unless in a title."""
    try:
        text = standardise("".join(lines[start:]).removesuffix("\n") + "\n", separator).decode()
    except QuoteError as error:
        at = start + error.lines_before
        rest = [lines[at].replace('"', ""), *lines[at + 1 :]] if at < _ROWS_SUSPECTED else []
        return _parse_records([*lines[:at], *rest], separator, start)
    reader = csv.reader(StringIO(text), delimiter=standard_separator(separator))
    return (
        Record(start + reader.line_num, cells, set(compress(count(), map(str.strip, cells))))
        for cells in reader
    )


def _is_data(header: Record, columns: Sequence[Counter[str]]) -> bool:
    cells = [cell.strip() for cell in header.cells]
    if cells == [str(position) for position in range(len(cells))]:
        return False  # what pandas calls columns that have no names
    return all(cell in column for cell, column in zip(cells, columns, strict=False))


def _near_repeats(
    header: Record, rows: Sequence[Record], columns: Sequence[Counter[str]]
) -> list[Record]:
    """The rows in which half of the cells are their columns' names, which no other row has."""
    namesakes = [
        (at, cell)
        for at, (name, column) in enumerate(zip(map(loosely, header.cells), columns, strict=False))
        for cell, times in column.items()
        if times == 1 and cell and not is_number(cell) and loosely(cell) == name
    ]
    return [
        row
        for row in (rows if namesakes else ())
        if 2 * sum(row.cells[at].strip() == cell for at, cell in namesakes) >= len(header.filled)
    ]


def _is_title(header: Record, rows: Sequence[Record], columns: Sequence[Counter[str]]) -> bool:
    """Whether it is marked or set off as a comment is, above a row of words that never recur."""
    first, second = rows[:2]
    gap = first.line - header.line - 1 - first.cells[0].count("\n")
    is_set_off = len(columns) == 1 and gap > 0 and second.line - first.line == 1
    return (is_set_off or header.cells[0].startswith("#")) and all(
        column[cell.strip()] == 1 and value_of(cell, ()) and not re.search(r"\d", cell)
        for cell, column in zip(first.cells, columns, strict=True)
    )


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
