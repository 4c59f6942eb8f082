"""The model format of the UAI competitions. Variables and states are named by number."""

import re
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidModelError
from beliefd_server.data.text import decode
from beliefd_server.formats.common.draft import Draft, Family, fault
from beliefd_server.formats.common.numbers import NotANumberError, WordLines, read_numbers
from beliefd_server.formats.common.parent_order import REVERSED, ambiguous_order
from beliefd_server.network import Network, Table
from beliefd_server.network.normalisation import sum_to_one
from beliefd_server.network.quoting import quote
from beliefd_server.network.validation import check_variable_count

_COMMENT = re.compile(r"#[^\n]*+")
_KIND = re.compile(r"\s*+(\S*+)")
# aGrUM signs no file, but follows each scope with three spaces and the variable's name.
_SCOPE_BY_AGRUM = re.compile(r"\s*+[0-9]++(?: [0-9]++)++   #")


def read(data: bytes, parent_order: str = "") -> Network:
    written = decode(data)
    text = _COMMENT.sub("", written)
    kind = next(_KIND.finditer(text))[1]
    if kind.upper() == "MARKOV":
        raise InvalidModelError("the file is a Markov network; only BAYES networks are supported")
    if kind.upper() != "BAYES":
        raise InvalidModelError(f"a UAI file starts with BAYES, and this one with {quote(kind)}")
    numbers, draft = _Numbers(text.replace(kind, "", 1)), Draft()
    count = numbers.integer("the number of variables")
    check_variable_count(count)
    _declare(draft, numbers, count)
    line, table_count = numbers.line(), numbers.integer("the number of tables")
    if table_count != count:
        raise InvalidModelError(
            f"line {line}: {count:,} variables have {table_count:,} tables, "
            "so this is a Markov network and not a Bayesian one"
        )
    families = [_family(draft, numbers, backwards=parent_order == REVERSED) for _ in range(count)]
    if not parent_order:
        _refuse_layout_of_agrum(written, families)
    tables = [_define(draft, family, numbers) for family in families]
    if numbers.position < len(numbers.values):
        raise InvalidModelError(f"line {numbers.line()}: numbers go on after the last table")
    _refuse_columns(tables)
    return draft.network()


def _refuse_layout_of_agrum(text: str, families: Sequence[Family]) -> None:
    lines = text.split("\n", families[-1].line)
    scopes = {family.line for family in families}
    alike = sum(bool(_SCOPE_BY_AGRUM.match(lines[line - 1])) for line in scopes)
    if 2 * alike > len(families) and any(len(family.parents) > 1 for family in families):
        raise ambiguous_order("the file is laid out as pyAgrum writes it")


class _Numbers:
    """The file's numbers, taken from the front."""

    def __init__(self, text: str) -> None:
        try:
            self.values = read_numbers(text)
        except NotANumberError as error:
            raise InvalidModelError(f"line {error.lines_before + 1}: {error}") from None
        self._lines = WordLines(text)
        self.position = 0

    def line(self, position: int | None = None) -> int:
        return self._lines.line_of(self.position if position is None else position)

    def take(self, count: int, what: str) -> NDArray[np.float64]:
        if self.position + count > len(self.values):
            raise InvalidModelError(f"line {self._lines.count}: the file ends before {what}")
        self.position += count
        return self.values[self.position - count : self.position]

    def integer(self, what: str) -> int:
        number = float(self.take(1, what)[0])
        if number < 0 or not number.is_integer():
            raise InvalidModelError(
                f"line {self.line(self.position - 1)}: {number:g} is not {what}"
            )
        return int(number)


def _declare(draft: Draft, numbers: _Numbers, count: int) -> None:
    line = numbers.line()
    sizes = [numbers.integer("a number of states") for _ in range(count)]
    if sum(sizes) > len(numbers.values):  # a few bytes must not conjure millions of names
        raise InvalidModelError(f"line {line}: the file is too short for so many states")
    for position, size in enumerate(sizes):
        draft.declare(line, str(position), [str(state) for state in range(size)])


def _family(draft: Draft, numbers: _Numbers, *, backwards: bool) -> Family:
    line, size = numbers.line(), numbers.integer("the size of a scope")
    if not 0 < size <= len(draft.states):
        raise InvalidModelError(f"line {line}: a table cannot span {size:,} variables")
    *parents, name = (str(numbers.integer("a variable's number")) for _ in range(size))
    return draft.family(line, name, parents[::-1] if backwards else parents)


def _define(draft: Draft, family: Family, numbers: _Numbers) -> NDArray[np.float64]:
    line, size = numbers.line(), numbers.integer("the size of a table")
    if size != (needed := prod(family.shape)):
        raise fault(line, family.name, f"its table has {size:,} numbers, and needs {needed:,}")
    start, width = numbers.position, family.shape[-1]
    table = numbers.take(size, f"the end of the table of variable {family.name}")
    table = table.reshape(family.shape)
    draft.define(family, Table(table), lambda row: numbers.line(start + row * width))
    return table


def _refuse_columns(tables: Sequence[NDArray[np.float64]]) -> None:
    by_columns = (table.reshape(table.shape[-1], -1).T for table in tables)
    if all(map(sum_to_one, by_columns)) and not all(map(sum_to_one, tables)):
        raise InvalidModelError(
            "the tables sum to 1 only if each variable changes slowest, as pgmpy writes them. In "
            "UAI it changes fastest, so the order of parents is in doubt; save the model as BIF"
        )
