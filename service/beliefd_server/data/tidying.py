"""From the texts in a file's cells to the values that they mean."""

from collections.abc import Collection, Mapping, Sequence, Set

from beliefd_server.data.cells import (
    loosely,
    number_spellings,
    refuse_points_between_thousands,
    value_of,
    with_decimal_points,
    with_numbers,
)
from beliefd_server.data.columns import Cell, Column
from beliefd_server.data.csv.layout import Layout

States = Mapping[str, Collection[str]]


class Tidier:
    """Of one file, whose columns may come in consecutive pieces."""

    def __init__(self, states: States, layout: Layout | None, *, needs_all: bool = False) -> None:
        """`layout` is a CSV file's. `needs_all` holds other columns to a variable's standard."""
        self._states = {loosely(name): names for name, names in states.items()} | dict(states)
        self._layout, self._needs_all = layout, needs_all
        self._earlier: dict[str, list[Cell]] = {}
        """By column, how its earlier pieces spell numbers: one mark can give away another."""

    def tidied(self, column: Column) -> Column:
        """With padding removed, and every kind of blank coded as 0."""
        if not column.values:
            return column
        states = self._states.get(column.name) or self._states.get(loosely(column.name), ())
        known = frozenset(states) | frozenset(map(str, column.values) if column.declared else ())
        meanings: Sequence[Cell] = [
            value_of(value, known) if isinstance(value, str) else value for value in column.values
        ]
        if self._layout and self._layout.separator != ",":
            meanings = self._with_points(column.name, meanings, known, self._layout)
        return column.recoded(with_numbers(meanings, known) if states else meanings)

    def _with_points(
        self, name: str, values: Sequence[Cell], known: Set[str], layout: Layout
    ) -> Sequence[Cell]:
        written, mark = [*values, *self._earlier.get(name, ())], layout.decimal_mark
        meanings = with_decimal_points(name, written, known)
        if (known or self._needs_all) and (mark == "," or (not mark and layout.separator == ";")):
            refuse_points_between_thousands(name, written, known, has_decimal_commas=mark == ",")
        self._earlier[name] = number_spellings(written, known)
        return meanings[: len(values)]
