"""The `probability` block of BIF and dsc, whose rows carry their parents' states as labels."""

import re
from array import array
from collections.abc import Iterable, MutableSequence, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, product
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidModelError
from beliefd_server.formats.bif.declarations import PROPERTY, STRING, split_names, unquote
from beliefd_server.formats.common.draft import Draft, Family
from beliefd_server.formats.common.grammar import Statement
from beliefd_server.formats.common.numbers import read_grid
from beliefd_server.network import Table
from beliefd_server.network.quoting import listing, quote

_PROPERTY = re.compile(rf"(?:^|(?<=;))[ \t]*+{PROPERTY}", re.MULTILINE)
_FUNCTION = re.compile(r"\b(?:property\s++function|function\s*+[=:])\W*+(\w+)")
_STATEMENT = re.compile(rf'((?:{STRING}|[^;"]++|")*+)(?:;|\Z)')
_KEYWORD = re.compile(r"\s*+(table|default|function|)", re.IGNORECASE)
_BAR = re.compile(rf'((?:{STRING}|[^|"]++)*+)\|(.*)', re.DOTALL)
_MANY_ROWS = 2**12
_MOST_LABELS = 2**20  # looked up whole, which is quicker but takes 200 bytes for each


@dataclass(slots=True)
class _Body:
    """One variable's block, with its statements sorted by kind."""

    family: Family
    text: str
    """With its braces."""
    line: int
    rows: MutableSequence[int] = field(default_factory=lambda: array("i"))
    """The table's labelled rows, in the file's order."""
    positions: MutableSequence[int] = field(default_factory=list)
    """For each row of the table, the position of its statement, or -1."""
    after_keyword: dict[str, str] = field(default_factory=dict)

    def statements(self) -> list[str]:
        text = self.text[1:-1]
        if "property" in text:
            text = _PROPERTY.sub(lambda match: "\n" * match[0].count("\n"), text)
        return _STATEMENT.findall(text) if '"' in text else text.split(";")

    def line_of_statement(self, position: int) -> int:
        *before, statement = self.statements()[: position + 1]
        indent = statement.removesuffix(statement.lstrip())
        return self.line + sum(text.count("\n") for text in (*before, indent))

    def line_of_row(self, row: int) -> int:
        position = self.positions[row]
        return self.family.line if position < 0 else self.line_of_statement(position)

    def fault(self, position: int, problem: str) -> InvalidModelError:
        return self.family.on_line(self.line_of_statement(position)).fault(problem)


class ProbabilityBlocks:
    """Reads blocks into a draft. `by_position` says that labels are numbers, counted from 0."""

    def __init__(self, draft: Draft, *, by_position: bool) -> None:
        self._draft = draft
        self._by_position = by_position
        self._positions: dict[str, dict[str, int]] = {}
        # Large networks use the same few lists of states throughout, and so the same labels.
        self._rows_by_label: dict[tuple[tuple[str, ...], ...], dict[str, int]] = {}

    def read(self, probabilities: Iterable[Statement]) -> None:
        # A default row can fill a huge table, so all sizes are checked before any table is made.
        for block in [self._open(probability) for probability in probabilities]:
            rows = self._sort_statements(block)
            if "table" in block.after_keyword:
                table = self._whole_table(block)
            else:
                table = self._table_of_rows(block, rows)
            block.after_keyword.clear()
            self._draft.define(block.family, table, block.line_of_row)

    def _open(self, probability: Statement) -> _Body:
        _, header, body = probability.parts
        name, *parents = self._split_header(header.strip()[1:].removesuffix(")"))
        family = self._draft.family(probability.line, name, parents)
        return _Body(family, body, probability.last_line)

    def _split_header(self, text: str) -> list[str]:
        if halves := _BAR.match(text):
            return [unquote(halves[1]), *self._split_variables(halves[2])]
        return self._split_variables(text) or [""]

    def _split_variables(self, text: str) -> list[str]:
        return [text.strip()] if text.strip() in self._draft.states else split_names(text)

    def _sort_statements(self, block: _Body) -> list[str]:
        """Fills in the block, and returns the numbers of its labelled rows."""
        family, rows, values = block.family, block.rows, []
        positions = block.positions = array("i", [-1]) * prod(family.shape[:-1])
        known = self._known_labels(block) if family.parents else {}
        for position, statement in enumerate(block.statements()):
            label, bracket, numbers = statement.rpartition(")")
            if bracket:
                if (row := known.get(label := label.lstrip())) is None:
                    row = self._find_row(block, position, label)
                    if len(positions) <= _MANY_ROWS:
                        known[label] = row
                if positions[row] >= 0:
                    raise block.fault(
                        position, f"{self._draft.name_row(family, row)} is given twice"
                    )
                positions[row] = position
                rows.append(row)
                values.append(numbers)
            elif statement.strip() and (keyword := _KEYWORD.match(statement)):
                kind = keyword[1].lower() or "table"
                if kind in block.after_keyword:
                    raise block.fault(position, f"{quote(statement.strip())} is a second {kind}")
                block.after_keyword[kind] = self._plain(statement[keyword.end() :])
        return values

    def _known_labels(self, block: _Body) -> dict[str, int]:
        """Rows by their labels, without the closing bracket. It starts with the usual spelling."""
        states = tuple([self._draft.states[parent] for parent in block.family.parents])
        if (known := self._rows_by_label.get(states)) is None:
            known, height = {}, len(block.positions)
            if height <= _MANY_ROWS:
                self._rows_by_label[states] = known
            longest = sum(max(map(len, each)) + 2 for each in states)
            is_in_proportion = height <= _MOST_LABELS and longest * height < 2 * len(block.text)
            if states and is_in_proportion and not self._by_position:
                labels = product(["(" + state for state in states[0]], *states[1:])
                known.update(zip(map(", ".join, labels), count(), strict=False))
        return known

    def _find_row(self, block: _Body, position: int, label: str) -> int:
        parents = block.family.parents
        names = split_names(label[1:], len(parents))
        if not label.startswith("(") or len(names) != len(parents):
            problem = f"does not give one state for each of its {len(parents)} parents"
            raise block.fault(position, f"the label {quote(label + ')')} {problem}")
        row = 0
        for parent, name in zip(parents, names, strict=True):
            positions = self._positions.get(parent) or self._index_states(parent)
            if name not in positions:
                problem = (
                    f"gives {quote(name)} for {quote(parent)}, not one of {listing(positions)}"
                )
                raise block.fault(position, f"the label {quote(label + ')')} {problem}")
            row = row * len(positions) + positions[name]
        return row

    def _index_states(self, name: str) -> dict[str, int]:
        states = self._draft.states[name]
        labels = map(str, range(len(states))) if self._by_position else states
        self._positions[name] = {label: at for at, label in enumerate(labels)}
        return self._positions[name]

    def _whole_table(self, block: _Body) -> Table:
        family = block.family
        if block.rows or "default" in block.after_keyword:
            raise family.fault("it has both a whole table and single rows")
        if self._by_position and family.parents:
            raise family.fault("it has parents, so each row needs a label")
        return family.table_by_columns(block.after_keyword["table"])

    def _table_of_rows(self, block: _Body, values: Sequence[str]) -> Table:
        family, default = block.family, block.after_keyword.get("default")
        height, width = prod(family.shape[:-1]), family.shape[-1]
        if len(block.rows) < height and (function := _FUNCTION.search(block.text)):
            raise family.fault(
                f"its rows are terms of the function {quote(function[1])}, not a table"
            )
        if len(block.rows) < height and default is None:
            missing = block.positions.index(-1)
            raise family.fault(f"{self._draft.name_row(family, missing)} is missing")
        table = np.empty((height, width))
        if default is not None:
            table[:] = family.numbers(default, width, "its default row")
        if values:
            table[np.asarray(block.rows)] = self._read_rows(block, values)
        return Table(table.reshape(family.shape))

    def _read_rows(self, block: _Body, values: Sequence[str]) -> NDArray[np.float64]:
        text = self._plain(";".join(values))
        with suppress(ValueError):
            shape = (len(values), block.family.shape[-1])
            if self._plain(values[0]).strip() and (grid := read_grid(text, ";")).shape == shape:
                return grid
        pairs = zip(block.rows, values, strict=True)  # one by one, an error can name its row
        return np.array([self._read_row(block, row, self._plain(text)) for row, text in pairs])

    def _read_row(self, block: _Body, row: int, text: str) -> NDArray[np.float64]:
        family, width = block.family, block.family.shape[-1]
        with suppress(InvalidModelError):
            return family.numbers(text, width)
        located = family.on_line(block.line_of_row(row))
        return located.numbers(text, width, self._draft.name_row(family, row))

    def _plain(self, numbers: str) -> str:
        numbers = numbers.replace(",", " ").replace("\n", " ")
        return numbers.replace(":", " ").replace("=", " ") if self._by_position else numbers
