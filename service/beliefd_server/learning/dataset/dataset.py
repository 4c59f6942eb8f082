"""The data as learning sees it: a domain for each column, and a state or a blank in each cell."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd.text.intervals import edges_of
from beliefd.text.spelling import loosely
from beliefd_server import limits
from beliefd_server.data.blanks import (
    refuse_doubtful_states,
    refuse_lost_states,
    texts_that_pandas_loses,
    without_blanks,
)
from beliefd_server.data.columns import Column
from beliefd_server.data.evidence import BLANK, Codebook
from beliefd_server.data.matching import ColumnMatcher, Names, refuse_headings_among_rows
from beliefd_server.data.readings import read_readings
from beliefd_server.data.weights import (
    COUNT_NAMES,
    read_weights,
    refuse_counts,
    require_counts,
    require_some_weight,
)
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.counting import count_family
from beliefd_server.learning.dataset.domains import Binning, Domain, Values
from beliefd_server.learning.dataset.scales import does_not_vary
from beliefd_server.network import Network
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job

Codes = NDArray[np.uint16]
"""0 is a blank, and i is state i - 1."""

Data = Sequence[Column]
"""A table of cases as it arrived."""

Weights = NDArray[np.float64] | None
"""How many cases each row stands for. None counts each once."""

_COPIES_OF_READINGS = 3  # as read, in standard units, and in blocks or lines


@dataclass(frozen=True)
class Reading:
    """How to take the columns."""

    states: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bins: Mapping[str, Binning] = field(default_factory=dict)
    default_bins: int | None = None
    """For each other column that looks like a measurement."""
    continuous: Collection[str] = ()
    all_continuous: bool = False
    """Whether each other column that looks like a measurement is continuous too."""
    ignore: Collection[str] = ()
    blanks: Collection[str] | None = None
    """Further values that mean a blank. With None, one that may do so is an error."""
    weights: str | None = None
    """The column that says how many cases each row stands for."""
    variables: Collection[str] = ()
    """Columns that the caller has named as variables, whatever they may look like."""

    def divide(self, data: Data) -> tuple[list[Column], Weights]:
        """The columns that may be variables, and the rows' weights."""
        names = Names.of(data)
        left_out = {names.find(name) for name in self.ignore}
        weights = None
        if self.weights is not None:
            left_out.add(at := names.find(self.weights))
            require_some_weight(weights := read_weights(data[at].coded()))
        return [column for at, column in enumerate(data) if at not in left_out], weights

    def refuse_counts(self, suspects: Data, columns: Data) -> None:
        """Raises if one of the suspects seems to hold weights, and the caller has not said."""
        named = Names([*self.states, *self.bins, *self.continuous, *self.variables])
        for column in suspects if self.weights is None else ():
            if loosely(column.name) in COUNT_NAMES and named.match(column.name) is None:
                others = [other.coded() for other in columns if other is not column]
                refuse_counts(column.coded(), others)

    def unused(self, data: Data, used: Collection[str]) -> tuple[str, ...]:
        weights = self.weights and Names.of(data).spelling(self.weights)
        return tuple(each.name for each in data if each.name not in used and each.name != weights)


@dataclass(frozen=True, eq=False)
class Dataset:
    domains: tuple[Domain, ...]
    codes: Codes
    """(variables, rows)"""
    ignored: tuple[str, ...] = ()
    """The columns that are no variable."""
    weights: Weights = None
    readings: Mapping[int, Floats] = field(default_factory=dict)
    """By continuous variable, with NaN for a blank. Its codes say only which rows have one."""

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def cases(self) -> float:
        """The rows' total weight."""
        return float(self.rows if self.weights is None else self.weights.sum())

    @cached_property
    def names(self) -> Names:
        return Names([domain.name for domain in self.domains])

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(domain.states) or 1 for domain in self.domains], np.int64)

    @cached_property
    def is_hidden(self) -> NDArray[np.bool_]:
        return np.asarray(~self.codes.any(axis=1))

    def select(self, variables: Sequence[int]) -> "Dataset":
        domains = tuple(self.domains[at] for at in variables)
        readings = {to: self.readings[at] for to, at in enumerate(variables) if at in self.readings}
        return Dataset(domains, self.codes[list(variables)], (), self.weights, readings)

    def weights_of(self, rows: NDArray[np.intp]) -> Weights:
        return None if self.weights is None else self.weights[rows]

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        readings = {at: line[rows] for at, line in self.readings.items()}
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=self.weights_of(rows),
            readings=readings,
        )

    def require_counts(self, way_out: str = "") -> None:
        require_counts(self.weights, way_out)

    def count(self, family: Sequence[int]) -> NDArray[np.float64]:
        """The cases in each joint state of these variables. A row with a blank there is in none."""
        shape = self.sizes[list(family)].tolist()
        counts = np.zeros(prod(shape))
        weights = np.empty(0) if self.weights is None else self.weights
        count_family(self.codes, weights, np.array(family, np.int64), self.sizes, counts)
        return counts.reshape(shape)


@contextmanager
def read_dataset(
    data: Data, reading: Reading, job: Job, hidden: Sequence[Domain] = ()
) -> Iterator[Dataset]:
    """Every column that is not ignored becomes a variable. Holds the memory until left."""
    names = Names.of(data)
    columns, weights = reading.divide(data)
    if not columns:
        raise InvalidQueryError("the data has no columns to learn from")
    reading = replace(
        reading,
        states={names.spelling(name): declare(name, each) for name, each in reading.states.items()},
        bins={names.spelling(name): binning for name, binning in reading.bins.items()},
        continuous={names.spelling(name) for name in reading.continuous},
    )
    if both := {*reading.states, *reading.bins}.intersection(reading.continuous):
        raise InvalidQueryError(
            f"{listing(sorted(both))} cannot be continuous and have states or bins"
        )
    if reading.all_continuous and reading.default_bins:
        raise InvalidQueryError("measurements are either all continuous or all binned, not both")
    if both := reading.states.keys() & reading.bins.keys():
        raise InvalidQueryError(f"{listing(sorted(both))} cannot have both states and bins")
    reading.refuse_counts(columns, columns)
    refuse_headings_among_rows([each for each in columns if each.name not in reading.states])
    with _blank_codes(len(columns) + len(hidden), data, job) as codes:
        domains = _code_columns(columns, reading, weights, codes, job)
        continuous = {at: columns[at] for at, domain in enumerate(domains) if not domain.states}
        ignored = reading.unused(data, {column.name for column in columns})
        with _read_numbers(domains, continuous, codes, job) as readings:
            for at in continuous.keys() - readings.keys():
                raise does_not_vary(domains[at].name)
            yield Dataset((*domains, *hidden), codes, ignored, weights, readings)


@contextmanager
def read_dataset_for(network: Network, data: Data, reading: Reading, job: Job) -> Iterator[Dataset]:
    """The network's variables, in its order. One that has no column is blank throughout."""
    if reading.states or reading.bins or reading.default_bins:
        raise InvalidQueryError("the model declares the states, so omit states= and bins=")
    if reading.continuous or reading.all_continuous:
        raise InvalidQueryError("the model says what is continuous, so omit continuous=")
    columns, weights = reading.divide(data)
    matcher = ColumnMatcher(network)
    matched = matcher.match(columns)
    matcher.require_evidence("Head each column with its variable's name")
    used = {column.name for column in matched.values()}
    reading.refuse_counts([column for column in columns if column.name not in used], columns)
    domains = tuple(
        Domain(each.name, each.states, each.edges, each.provenance.blanks).blank_at(reading.blanks)
        for each in network.variables
    )
    with _blank_codes(len(domains), data, job) as codes:
        continuous = {at: matched.pop(at) for at in list(matched) if not domains[at].states}
        for at, column in matched.items():
            codes[at] = _declared_codes(domains[at], column, reading, job)
        with _read_numbers(domains, continuous, codes, job) as readings:
            yield Dataset(domains, codes, reading.unused(data, used), weights, readings)


def declare(name: str, states: Sequence[str]) -> tuple[str, ...]:
    if not 0 < len(states) <= limits.MAX_STATES or len(set(states)) < len(states):
        raise InvalidQueryError(
            f"{quote(name)} needs 1 to {limits.MAX_STATES:,} states, each named once"
        )
    return tuple(states)


@contextmanager
def _blank_codes(variables: int, data: Data, job: Job) -> Iterator[Codes]:
    if not (rows := len(data[0].codes)):
        raise InvalidQueryError("the data has no rows")
    with job.hold(sum(column.nbytes for column in data) + 2 * variables * rows):
        yield np.zeros((variables, rows), np.uint16)


@contextmanager
def _read_numbers(
    domains: Sequence[Domain], columns: Mapping[int, Column], codes: Codes, job: Job
) -> Iterator[dict[int, Floats]]:
    """The readings of those that have any. Fills their `codes`."""
    readings = {}
    with job.hold(_COPIES_OF_READINGS * 8 * len(columns) * codes.shape[1]):
        for at, column in columns.items():
            numbers, errors, _ = read_readings(domains[at].continuous(), column, job)
            if errors:
                place = column.locate(np.arange(len(numbers)) == min(errors))
                raise InvalidQueryError(
                    f"{place}: {errors[min(errors)]}; if it marks a blank, list it in blanks="
                )
            codes[at] = ~np.isnan(numbers)
            if codes[at].any():
                readings[at] = numbers
        yield readings


def _code_columns(
    columns: Data, reading: Reading, weights: Weights, codes: Codes, job: Job
) -> list[Domain]:
    """Fills `codes`. One error names all the columns that need the user's decision."""
    domains, measurements, ids = [], {}, {}
    kept_texts = texts_that_pandas_loses(each for each in columns if each.name in reading.states)
    for column, out in zip(columns, codes, strict=False):
        job.check()
        is_declared = column.name in reading.states or column.name in reading.bins
        if column.name in reading.continuous or (column.raw is not None and not is_declared):
            domains.append(Domain(column.name, ()).blank_at(reading.blanks))
            continue
        column = column.coded()
        if column.name in reading.states:
            states = tuple(reading.states[column.name])
            if column.has_nan and not kept_texts:
                refuse_lost_states(column.name, states)
            domains.append(Domain(column.name, states, edges_of(states)).blank_at(reading.blanks))
            out[:] = _declared_codes(domains[-1], column, reading, job)
            continue
        column = without_blanks(column, reading.blanks or ())
        if reading.blanks is None:
            refuse_doubtful_states(column)
        values = Values(column, weights)
        binning = reading.bins.get(column.name)
        if binning is None and reading.all_continuous and values.look_like_amounts():
            domains.append(Domain(column.name, ()).blank_at(reading.blanks))
            continue
        if binning is None and reading.default_bins and values.look_like_amounts():
            binning = reading.default_bins
        elif binning is None and values.look_like_a_measurement():
            measurements[column.name] = values.distinct
        elif binning is None and values.look_like_an_id(is_alone=len(columns) == 1):
            ids[column.name] = values.distinct
        if not (measurements or ids):
            domain, positions = values.categories() if binning is None else values.binned(binning)
            _check_found(domain, values)
            np.concatenate([[0], positions + 1]).astype(np.uint16).take(column.codes, out=out)
            domains.append(domain.blank_at(reading.blanks))
    if measurements or ids:
        raise InvalidQueryError(_explain_unusable(measurements, ids))
    return domains


def _declared_codes(
    domain: Domain, column: Column, reading: Reading, job: Job
) -> NDArray[np.int32]:
    if reading.blanks:  # even one that is a state
        column = without_blanks(column, reading.blanks, domain.states)
    book = Codebook(domain.variable((), np.empty(0)), column, job)
    codes = book.column.codes
    is_unusable = book.entries < BLANK
    is_unusable[list(book.errors)] = True
    if is_unusable.any() and (rows := is_unusable.take(codes)).any():
        error = book.errors.get(codes[rows.argmax()]) or (
            f"{quote(domain.name)} needs one state here, not a set of states or likelihoods"
        )
        raise InvalidQueryError(f"{column.locate(rows)}: {error}")
    return (book.entries + 1).take(codes)


def _check_found(domain: Domain, values: Values) -> None:
    if not domain.states or not (values.distinct or values.column.declared):
        raise InvalidQueryError(
            f"the column {quote(domain.name)} is blank in every row; ignore it, or declare its "
            "states to learn it as a hidden variable"
        )
    declare(domain.name, domain.states)


def _explain_unusable(measurements: dict[str, int], ids: dict[str, int]) -> str:
    def named(columns: dict[str, int]) -> str:
        most = f"{'up to ' * (len(columns) > 1)}{max(columns.values()):,} distinct values"
        return f"{listing(columns)} ({most}) look{'s' * (len(columns) == 1)} like"

    sentences = []
    if measurements:
        example = quote(next(iter(measurements)))
        sentences.append(
            f"{named(measurements)} a continuous measurement or an ID: discretise each with "
            f"bins={{{example}: 4}}, or all with bins=4 (--bins 4), or keep the numbers with "
            "continuous= (--continuous)"
        )
    if ids:
        sentences.append(f"{named(ids)} an ID or free text")
    return (
        "; ".join(sentences) + ". To leave a column out, use ignore= (--ignore); to keep each "
        "value as a state, declare them with states= (--states)"
    )
