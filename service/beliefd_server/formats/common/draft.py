"""What every reader builds: variables and tables as the file gives them, each with its line."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.formats.common.numbers import NotANumberError, line_of_word, read_numbers
from beliefd_server.network import (
    Decision,
    Deterministic,
    Distribution,
    Network,
    Table,
    Transition,
    Utility,
    Variable,
)
from beliefd_server.network.annotations import NO_ANNOTATIONS, Annotations
from beliefd_server.network.intervals import name_number
from beliefd_server.network.quoting import name_row, quote
from beliefd_server.network.validation import (
    VariableError,
    check_distinct,
    check_entry_count,
    check_names,
    check_table_size,
    check_variable_count,
    parent_sizes,
)


def fault(line: int, name: str, problem: str) -> InvalidModelError:
    """The error for a problem with one variable."""
    return _on_line(line, VariableError(name, problem))


def unsupported(line: int, name: str, kind: str) -> InvalidModelError:
    """The error for a node that beliefd cannot hold, or cannot read from this format."""
    return InvalidModelError(
        f"line {line}: {quote(name)} is {kind}; only discrete chance variables, decisions, "
        "tables of utilities and, in Hugin and GeNIe files, linear normal variables are supported"
    )


def too_deep(line: int) -> InvalidModelError:
    return InvalidModelError(f"line {line}: nesting is deeper than {limits.MAX_NESTING}, the limit")


def numbers_of(line: int, name: str, text: str, part: str) -> list[float]:
    """A short list of numbers in a variable's declaration."""
    if not text:
        return []
    try:
        numbers: list[float] = read_numbers(text).tolist()
    except NotANumberError as error:
        raise fault(line, name, f"in its {part}, {error}") from None
    return numbers


class Family(NamedTuple):
    """A variable and its parents, at the place in the file that gives their table."""

    name: str
    parents: tuple[str, ...]
    shape: tuple[int, ...]
    """The full table's, with axes (*parents, variable)."""
    line: int

    def on_line(self, line: int) -> "Family":
        return Family(self.name, self.parents, self.shape, line)

    def fault(self, problem: str) -> InvalidModelError:
        return fault(self.line, self.name, problem)

    def numbers(self, text: str, count: int, part: str = "its table") -> NDArray[np.float64]:
        """The numbers in `text`, of which there must be `count`."""
        try:
            numbers = read_numbers(text)
        except NotANumberError as error:
            raise fault(self.line + error.lines_before, self.name, f"in {part}, {error}") from None
        if len(numbers) != count:
            raise self.fault(f"{part} must have {count:,} numbers, not {len(numbers):,}")
        return numbers

    def table(self, text: str) -> Table:
        """From numbers listed row by row: the variable changes fastest, then its last parent."""
        return Table(self.numbers(text, prod(self.shape)).reshape(self.shape))

    def table_by_columns(self, text: str) -> Table:
        """From numbers listed as in BIF: the variable changes slowest, its last parent fastest."""
        columns = self.numbers(text, prod(self.shape)).reshape(self.shape[-1], -1)
        return Table(columns.T.reshape(self.shape))

    def utility(self, text: str, weight: float = 1.0) -> Utility:
        """From one number for each joint state of the parents, the last changing fastest."""
        numbers = self.numbers(text, prod(self.shape[:-1]))
        with np.errstate(all="ignore"):  # the network refuses what is not a utility
            return Utility((numbers * weight).reshape(self.shape[:-1]))

    def deterministic(self, outcomes: Sequence[str], positions: Mapping[str, int]) -> Deterministic:
        """From one word for each row, and the state that each word stands for."""
        if len(outcomes) != (height := prod(self.shape[:-1])):
            raise self.fault(f"its function must have {height:,} outcomes, not {len(outcomes):,}")
        try:
            states = np.array([positions[outcome] for outcome in outcomes])
        except KeyError as error:
            raise self.fault(
                f"the outcome {quote(error.args[0])} is not one of its states"
            ) from None
        return Deterministic(states.reshape(self.shape[:-1]))


class _Definition(NamedTuple):
    family: Family
    distribution: Distribution
    line_of_row: Callable[[int], int] | None


class Draft:
    """A reader declares every variable first, then defines each one's distribution."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self.continuous: set[str] = set()
        self.transitions: dict[str, Transition] = {}
        self.annotations: dict[str, Annotations] = {}
        self._lines: dict[str, int] = {}
        self._edges: dict[str, tuple[float, ...]] = {}
        self._levels: dict[str, tuple[float, ...]] = {}
        self._definitions: dict[str, _Definition] = {}
        self._transition_lines: dict[str, int] = {}
        self._entries = 0

    def declare(
        self,
        line: int,
        name: str,
        states: Sequence[str] | None,
        edges: Sequence[float] | None = None,
    ) -> None:
        """For a variable whose value is a number, such as a utility, `states` is None."""
        if name in self.states:
            raise fault(line, name, f"it is declared twice, first on line {self._lines[name]}")
        try:
            check_names(name, states or (), has_states=states is not None)
        except VariableError as error:
            raise _on_line(line, error) from None
        self.states[name], self._lines[name] = tuple(states or ()), line
        if edges is not None:
            self._edges[name] = tuple(edges)
        check_variable_count(len(self.states))

    def give_levels(self, name: str, levels: Sequence[float]) -> None:
        """The number that each state stands for. Left out unless each tells one state by itself."""
        states = self.states[name]
        is_telling = len(levels) == len(set(levels)) == len(states) and all(map(isfinite, levels))
        if is_telling and name not in self._edges and states != tuple(map(name_number, levels)):
            self._levels[name] = tuple(levels)

    def declare_continuous(self, line: int, name: str) -> None:
        self.declare(line, name, None)
        self.continuous.add(name)

    def family(
        self, line: int, name: str, parents: Sequence[str], *, full_table: bool = True
    ) -> Family:
        """Look up a table's variables, and make sure that there is room for it."""
        if name not in self.states:
            raise fault(line, name, "it has a table, but is not declared")
        try:
            check_distinct(name, parents, "parent")
            sizes = parent_sizes(name, parents, self.states, name in self.continuous)
        except VariableError as error:
            raise _on_line(line, error) from None
        family = Family(name, tuple(parents), shape := (*sizes, len(self.states[name])), line)
        if name in self.continuous:
            self.reserve(family, (*filter(None, sizes), sizes.count(0) + 2))
        elif full_table:
            self.reserve(family, shape if shape[-1] else shape[:-1])
        return family

    def reserve(self, family: Family, shape: Sequence[int]) -> None:
        """Count an array against the limits before it is allocated."""
        try:
            check_table_size(family.name, shape)
        except VariableError as error:
            raise _on_line(family.line, error) from None
        self._entries += prod(shape)
        check_entry_count(self._entries)

    def define(
        self,
        family: Family,
        distribution: Distribution,
        line_of_row: Callable[[int], int] | None = None,
    ) -> None:
        if earlier := self._definitions.get(family.name):
            raise family.fault(f"it has two tables, the first on line {earlier.family.line}")
        self._definitions[family.name] = _Definition(family, distribution, line_of_row)

    def define_table(self, family: Family, text: str, line: int) -> None:
        """`text` starts on this line, and lists the table's numbers row by row."""
        table, width = family.on_line(line).table(text), family.shape[-1]
        self.define(family, table, lambda row: line + line_of_word(text, row * width))

    def define_decision(self, line: int, name: str, parents: Sequence[str] = ()) -> None:
        self.define(self.family(line, name, parents, full_table=False), Decision())

    def define_transition(self, family: Family, transition: Transition) -> None:
        self.transitions[family.name] = transition
        self._transition_lines[family.name] = family.line

    def name_row(self, family: Family, row: int) -> str:
        return name_row(row, [(parent, self.states[parent]) for parent in family.parents])

    def network(self, *, rows_are_weights: bool = False, notes: Sequence[str] = ()) -> Network:
        variables = [self._variable(name) for name in self.states]
        return Network(
            variables, rows_are_weights=rows_are_weights, notes=notes, locate=self._locate
        )

    def _variable(self, name: str) -> Variable:
        if name not in self._definitions:
            numbers = "probabilities" if self.states[name] else "utilities"
            raise fault(self._lines[name], name, f"it has no table of {numbers}")
        family, distribution, _ = self._definitions[name]
        edges, transition = self._edges.get(name), self.transitions.get(name)
        return Variable(
            name,
            self.states[name],
            family.parents,
            distribution,
            edges,
            transition,
            annotations=self.annotations.get(name, NO_ANNOTATIONS),
            levels=self._levels.get(name),
        )

    def _locate(self, error: VariableError) -> str:
        family, _, line_of_row = self._definitions[error.name]
        line = family.line
        if error.in_transition:
            line = self._transition_lines[error.name]
        elif line_of_row and error.row is not None:
            line = line_of_row(error.row)
        return f"line {line}: "


def _on_line(line: int, error: VariableError) -> InvalidModelError:
    return InvalidModelError(f"line {line}: {error}")
