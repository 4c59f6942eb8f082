"""Checking a pandas table's labels. Tables are read by position, and pandas sorts its labels."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from beliefd.encoding.distributions import States
from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError

_Label = tuple[str, ...]


class Labels(NamedTuple):
    """Of a table. A plain array has none, and nor has a default index."""

    by_axis: list[list[_Label]]
    names: list[str]
    """Of the levels of all axes."""

    def check(self, name: str, members: Sequence[str], states: States) -> None:
        """Against a table with an axis for each member."""
        self._check_names(name, list(members))
        groups = [members] if len(self.by_axis) == 1 else [members[:-1], members[-1:]]
        for given, group in zip(self.by_axis, groups, strict=False):
            expected = list(product(*(states[member] for member in group))) if given else []
            _check_order(name, f"the states of {', '.join(group)}", given, expected)

    def check_like(self, name: str, expected: "Labels") -> None:
        self._check_names(name, expected.names)
        for what, *pair in zip(("rows", "columns"), self.by_axis, expected.by_axis, strict=False):
            _check_order(name, f"its {what}", *pair)

    def of_rows(self) -> "Labels":
        """Without those of a frame's columns."""
        return Labels(self.by_axis[:1], self.names[:-1]) if len(self.by_axis) > 1 else self

    def has_rows_for(self, parents: Sequence[str], states: States) -> bool:
        """Whether a row's label is a state of each parent."""
        return any(
            len(row) == len(parents)
            and all(state in states[parent] for state, parent in zip(row, parents, strict=True))
            for rows in self.by_axis[:1]
            for row in rows[:1]
        )

    def _check_names(self, name: str, expected: list[str]) -> None:
        if self.names != expected and sorted(self.names) == sorted(expected):
            raise InvalidModelError(
                f"variable {name!r}: the table's labels name {', '.join(self.names)} in another "
                f"order than declared, which is {', '.join(expected)}"
            )


def labels_of(table: object) -> Labels:
    axes = getattr(table, "axes", ())
    by_axis = [
        [tuple(map(state_name, each if isinstance(each, tuple) else [each])) for each in axis]
        if type(axis).__name__ != "RangeIndex"
        else []
        for axis in axes
    ]
    return Labels(
        by_axis, [str(level).removesuffix("[t-1]") for axis in axes for level in axis.names]
    )


def _check_order(name: str, what: str, given: list[_Label], expected: list[_Label]) -> None:
    """Sorting within each label also finds levels that were swapped."""
    if given != expected and sorted(map(sorted, given)) == sorted(map(sorted, expected)):
        raise InvalidModelError(
            f"variable {name!r}: the table's labels list {what} in another order than declared; "
            "reindex it"
        )
