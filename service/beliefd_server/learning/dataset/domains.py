"""Deciding what states a column has, where nobody has declared them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf, isnan
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd.text.intervals import edges_of, read_interval
from beliefd_server.data.columns import MAX_NUMERIC_STATES, Column
from beliefd_server.learning.dataset.bins import choose_cuts, interval_names
from beliefd_server.network import Gaussian, Table, Variable
from beliefd_server.network.blanks import Blanks, as_number
from beliefd_server.network.distributions.gaussian import parameter_shapes
from beliefd_server.network.intervals import name_number
from beliefd_server.network.provenance import Provenance
from beliefd_server.network.quoting import quote

MAX_BINS = 1_000
MAX_TEXT_STATES = 1_000
_FEW_STATES = 10
"""So few distinct values are categories, however few the rows."""

_WRITTEN_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s*")
"""Also with a decimal comma, or separators of thousands."""
_UNPRINTED = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\u200b\ufeff]")
"""Terminal colours, control characters and spaces of no width."""

Binning = int | Sequence[float]
"""How many bins to make, or where to cut."""


@dataclass(frozen=True)
class Domain:
    """A variable that has no place in a network yet. A continuous one has no states."""

    name: str
    states: tuple[str, ...]
    edges: tuple[float, ...] | None = None
    blanks: tuple[str, ...] = ()

    def blank_at(self, markers: Iterable[str] | None) -> "Domain":
        """With these values remembered as blanks too, unless they name a state."""
        if not markers:
            return self
        pairs = ((marker, Blanks([marker], ["?"])) for marker in markers if marker.strip())
        new = [marker for marker, rule in pairs if not any(each in rule for each in self.states)]
        return replace(self, blanks=tuple(dict.fromkeys([*self.blanks, *new])))

    def variable(self, parents: Sequence[str], table: NDArray[np.float64]) -> Variable:
        learned = Provenance(blanks=self.blanks)
        return Variable(
            self.name, self.states, tuple(parents), Table(table), self.edges, provenance=learned
        )

    def continuous(self, parents: Sequence["Domain"] = ()) -> Variable:
        """A standard normal, whatever its parents."""
        cases, weights, _ = parameter_shapes([*(len(parent.states) for parent in parents), 0])
        normal = Gaussian(np.zeros(cases), np.zeros(weights), np.ones(cases))
        names = tuple(parent.name for parent in parents)
        return Variable(self.name, (), names, normal, provenance=Provenance(blanks=self.blanks))


def remembering_blanks(variable: Variable, markers: Iterable[str] | None) -> Variable:
    """For one whose states come from a model, and not from the data."""
    domain = Domain(variable.name, variable.states, blanks=variable.provenance.blanks)
    provenance = variable.provenance._replace(blanks=domain.blank_at(markers).blanks)
    return replace(variable, provenance=provenance)


class Values:
    """What a column holds. Each array has an entry for each of `column.values`."""

    def __init__(self, column: Column, weights: NDArray[np.float64] | None = None) -> None:
        self.column = column
        self.values = [value for value in column.values if isinstance(value, str | int | float)]
        if len(self.values) < len(column.values):
            raise InvalidQueryError(
                f"the column {quote(column.name)} holds sets of states or likelihoods; learning "
                "needs one value or a blank in each cell"
            )
        self.counts = column.counts()
        self.cases = self.counts if weights is None else column.counts(weights)
        self.numbers = column.numbers()[1:]
        self.distinct = int(np.count_nonzero(self.counts))

    def look_like_a_measurement(self) -> bool:
        used = [self.values[at] for at in np.flatnonzero(self.counts)]
        numeric = sum(bool(_WRITTEN_NUMBER.fullmatch(str(value))) for value in used)
        if self.column.declared or 2 * numeric <= self.distinct:
            return False
        return numeric > MAX_NUMERIC_STATES or self._seldom_repeat()

    def look_like_amounts(self) -> bool:
        """A measurement, or numbers that new rows are likely to add to: as Good and Turing found,
        new values are about as common as those seen once. Codes and ratings lie close together.
        """
        numbers, is_rare = self.numbers[self.counts > 0], (self.cases == 1).any()
        if self.look_like_a_measurement():
            return True
        if self.column.declared or self.distinct < 2 or not np.isfinite(numbers).all():
            return False
        are_scattered = bool((numbers % 1).any() or np.ptp(numbers) > 3 * self.distinct)
        return (
            (are_scattered or is_rare) if self.distinct > _FEW_STATES else are_scattered and is_rare
        )

    def look_like_an_id(self, *, is_alone: bool = False) -> bool:
        """Beside other columns, a value for each row is an ID whatever the rows weigh."""
        is_open_ended = self.distinct > MAX_TEXT_STATES and not self.column.declared
        is_unique = _FEW_STATES < self.distinct == self.counts.sum() and not is_alone
        return is_open_ended or is_unique or self._seldom_repeat()

    def categories(self) -> tuple[Domain, NDArray[np.int64]]:
        """The states, and each value's position among them: -1 for one that no row has."""
        is_used = (self.counts > 0) | self.column.declared
        names = _state_names(self.values, is_used)
        states = list(dict.fromkeys(filter(None, names)))
        if not self.column.declared:
            states.sort(key=_natural_order)
            _refuse_near_duplicates(self.column.name, states)
        position = {state: at for at, state in enumerate(states)}
        positions = np.array([position.get(name, -1) for name in names], np.int64)
        edges = edges_of(states)
        unbounded = edges and (-inf, *edges[1:-1], inf)  # new rows may lie beyond what these show
        return Domain(self.column.name, tuple(states), unbounded), positions

    def binned(self, binning: Binning) -> tuple[Domain, NDArray[np.int64]]:
        """The intervals, and each value's position among them."""
        name = self.column.name
        for at in np.flatnonzero(np.isnan(self.numbers) & (self.counts > 0)):
            raise InvalidQueryError(
                f"{self.column.locate(self.column.codes == at + 1)}: {quote(self.values[at])} is "
                "not a number such as 1234.5, so it cannot go in a bin; if it marks a blank, list "
                "it in blanks="
            )
        if isinstance(binning, int):
            cuts = self._cuts(binning)
        else:
            cuts = [float(cut) for cut in binning if abs(cut) != inf]
            if not 0 < len(cuts) < MAX_BINS or not all(np.diff([-inf, *cuts]) > 0):
                raise InvalidQueryError(
                    f"the edges of {quote(name)} must be 1 to {MAX_BINS - 1} rising numbers"
                )
        positions = np.searchsorted(cuts, self.numbers, side="right")
        return Domain(name, interval_names(cuts), (-inf, *cuts, inf)), positions

    def _cuts(self, bins: int) -> list[float]:
        if not 2 <= bins <= MAX_BINS:
            raise InvalidQueryError(
                f"{quote(self.column.name)} can have 2 to {MAX_BINS:,} bins, not {bins}"
            )
        is_used = np.isfinite(self.numbers) & (self.cases > 0)
        values, which = np.unique(self.numbers[is_used], return_inverse=True)
        return choose_cuts(values, np.bincount(which, self.cases[is_used]).astype(float), bins)

    def _seldom_repeat(self) -> bool:
        return self.distinct > _FEW_STATES and 2 * self.distinct > max(
            self.counts.sum(), self.cases.sum()
        )


def _state_names(values: Sequence[str | float], is_used: NDArray[np.bool_]) -> list[str]:
    """Outer spaces make no new state, and neither does "1.0" beside "1".

    pandas saves whole numbers as 1.0 once their column has a blank, so those get their names back.
    """
    names = [
        (value.strip() if isinstance(value, str) else name_number(value)) if used else ""
        for value, used in zip(values, is_used, strict=True)
    ]
    known = set(names)
    wholes = [re.sub(r"^(-?\d+)\.0+$", r"\1", name) for name in names]
    if all(re.fullmatch(r"(-?\d+)?", whole) for whole in wholes):
        return wholes
    return [whole if whole in known else name for name, whole in zip(names, wholes, strict=True)]


def _refuse_near_duplicates(column: str, states: Sequence[str]) -> None:
    """Only the user knows that "Bonn" and "BONN" are one town, but "Aa" and "AA" two genotypes.

    Likewise that 1.5 and 1.50 are one dose, but 3.1 and 3.10 two releases.
    """
    first: dict[str, str] = {}
    for state in states:
        spelling = _UNPRINTED.sub("", normalize("NFKC", state)).casefold()
        if re.fullmatch(r"-?\d*\.\d+", spelling):
            spelling = spelling.rstrip("0")
        if (other := first.setdefault(spelling.removesuffix("."), state)) != state:
            raise InvalidQueryError(
                f"the column {quote(column)} has both {quote(other)} and {quote(state)}; spell "
                "them alike if they are one state, or else declare both with states= (--states)"
            )


def _natural_order(state: str) -> tuple[bool, float, str]:
    """Numbers by value and intervals by their lower bound, then other text."""
    interval = read_interval(state)
    number = interval.start if interval else as_number(state)
    is_number = not isnan(number)
    return not is_number, number if is_number else 0.0, state
