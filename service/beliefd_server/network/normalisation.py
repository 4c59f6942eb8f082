"""Checking that every row of probabilities sums to 1, and mending those off by rounding.

All the rows of a network are laid end to end, so that the work is a few numpy calls however many
variables there are. The variables then get read-only views of that one array.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.quoting import listing, name_row, quote
from beliefd_server.network.validation import VariableError, check_entry_count
from beliefd_server.network.variable import Transition, Variable

_ROUNDING = 0.01 + 1e-9  # .33 three times is off by a hair more than .01
_EXACT = 1e-12  # a row this close is left alone: normalising twice would change its bits
_ROWS_AT_ONCE = 2**20
_SIZE = attrgetter("size")
_OF_TRANSITION = " of its transition"


def normalise(
    variables: Sequence[Variable],
    states: Mapping[str, Sequence[str]],
    rows_are_weights: bool,
    rows_may_be_empty: bool,
) -> tuple[list[Variable], tuple[str, ...]]:
    """The variables with tables of their own whose rows sum to 1, and a note if any was mended."""
    rows = _Rows(variables, states)
    rows.refuse_improper_entries()
    notes = rows.rescale(rows_are_weights, rows_may_be_empty)
    views = rows.views()
    return [_with_arrays(variable, views) for variable in variables], notes


def sum_to_one(rows: NDArray[np.float64]) -> bool:
    """Whether every row does, apart from rounding."""
    with np.errstate(all="ignore"):
        return bool((np.abs(rows.sum(axis=-1) - 1) <= _ROUNDING).all())


class _Block(NamedTuple):
    first_row: int
    entries: NDArray[np.float64]
    widths: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Of each row, within `entries`."""


class _Rows:
    def __init__(self, variables: Sequence[Variable], states: Mapping[str, Sequence[str]]) -> None:
        self._variables, self._states = variables, states
        self._arrays: list[NDArray[np.float64]] = []
        counts = []
        for variable in variables:
            self._arrays += (arrays := variable.probability_arrays())
            counts.append(sum(map(_SIZE, arrays)))
        others = [array for each in variables for array in each.distribution.other_arrays()]
        check_entry_count(sum(counts) + sum(map(_SIZE, others)))
        self._entries = np.concatenate([[], *self._arrays], axis=None, dtype=np.float64)
        self._entries += 0.0  # -0.0 becomes 0.0, so that equal networks have equal digests
        widths = np.array([len(variable.states) or 1 for variable in variables], dtype=np.int64)
        heights = np.array(counts, dtype=np.int64) // widths
        self._first_rows = np.cumsum(heights) - heights  # by variable
        self._widths = np.repeat(widths.astype(np.uint16), heights)  # by row

    def refuse_improper_entries(self) -> None:
        for first, entries, _, starts in self._blocks():
            proper = (entries >= 0) & (entries < np.inf)
            if not proper.all():
                entry = int(proper.argmin())
                row = first + int(np.searchsorted(starts, entry, side="right")) - 1
                raise self._error(row, f"holds {entries[entry]:g}, which is not a probability")

    def rescale(self, rows_are_weights: bool, rows_may_be_empty: bool) -> tuple[str, ...]:
        mended = np.zeros(len(self._widths), np.bool_)
        worst, worst_sum = 0, 1.0
        for first, entries, widths, starts in self._blocks():
            with np.errstate(over="ignore"):
                sums = np.add.reduceat(entries, starts)
            if rows_may_be_empty:
                sums[sums == 0] = 1
            distances = np.abs(sums - 1)
            broken = (sums == 0) | (sums == np.inf) if rows_are_weights else distances > _ROUNDING
            if broken.any():
                row = int(broken.argmax())
                raise self._error(first + row, f"sums to {sums[row]:.6g}, not 1")
            if (inexact := distances > _EXACT).any():
                entries /= np.repeat(np.where(inexact, sums, 1.0), widths)
                mended[first : first + len(sums)] = inexact
                if distances[row := int(distances.argmax())] > abs(worst_sum - 1):
                    worst, worst_sum = first + row, float(sums[row])
        return (self._note(mended, worst, worst_sum),) if mended.any() else ()

    def _blocks(self) -> Iterator[_Block]:
        """A few rows at a time, so that the working arrays stay small beside the tables."""
        start = 0
        for first in range(0, len(self._widths), _ROWS_AT_ONCE):
            widths = self._widths[first : first + _ROWS_AT_ONCE].astype(np.int64)
            ends = np.cumsum(widths)
            yield _Block(first, self._entries[start : start + ends[-1]], widths, ends - widths)
            start += ends[-1]

    def views(self) -> Iterator[NDArray[np.float64]]:
        self._entries.flags.writeable = False
        start = 0
        for array in self._arrays:
            yield self._entries[start : start + array.size].reshape(array.shape)
            start += array.size

    def _note(self, mended: NDArray[np.bool_], worst: int, total: float) -> str:
        flags, bounds = mended.tobytes(), pairwise([*self._first_rows.tolist(), len(mended)])
        owners = [owner for owner, rows in enumerate(bounds) if flags.find(True, *rows) >= 0]
        names = listing([self._variables[owner].name for owner in owners])
        variable, row = self._owner(worst)
        count = "1 row" if (rows := flags.count(True)) == 1 else f"{rows:,} rows"
        return (
            f"Normalised {count} that did not sum to 1, in {names}. The furthest off is in "
            f"{quote(variable.name)}: {self._name(variable, row)} summed to {total:.13g}."
        )

    def _error(self, row: int, problem: str) -> VariableError:
        variable, row = self._owner(row)
        name = self._name(variable, row)
        return VariableError(
            variable.name, f"{name} {problem}", row, in_transition=name.endswith(_OF_TRANSITION)
        )

    def _owner(self, row: int) -> tuple[Variable, int]:
        owner = int(np.searchsorted(self._first_rows, row, side="right")) - 1
        return self._variables[owner], row - int(self._first_rows[owner])

    def _name(self, variable: Variable, row: int) -> str:
        """A variable's rows are numbered through its arrays, in `probability_arrays`' order."""
        parents = [(parent, self._states[parent]) for parent in variable.parents]
        layouts = [
            ([(parent, self._states[parent]) for parent in label.parents], label.suffix)
            for label in variable.distribution.row_labels(variable.parents)
        ]
        if transition := variable.transition:
            previous = [(f"previous {name}", self._states[name]) for name in transition.previous]
            layouts.append((previous + parents, _OF_TRANSITION))
        for axes, part in layouts:
            height = prod(len(states) for _, states in axes)
            if row < height:
                return name_row(row, axes) + part
            row -= height
        raise IndexError(row)


def _with_arrays(variable: Variable, arrays: Iterator[NDArray[np.float64]]) -> Variable:
    return Variable(
        variable.name,
        tuple(variable.states),
        tuple(variable.parents),
        variable.distribution.adopt(arrays),
        variable.edges and tuple(float(edge) + 0.0 for edge in variable.edges),
        variable.transition and Transition(tuple(variable.transition.previous), next(arrays)),
        variable.provenance,
        variable.annotations,
        variable.levels and tuple(float(level) + 0.0 for level in variable.levels),
    )
