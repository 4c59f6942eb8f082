"""The data as learning sees it: a domain for each column, and a state or a blank in each cell."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import UNMATCHED, Column, state_codes
from beliefd_server.learning.counting import count_family
from beliefd_server.learning.dataset.blanks import (
    locate,
    refuse_doubtful_states,
    refuse_lost_states,
    with_blanks,
)
from beliefd_server.learning.dataset.domains import Binning, Domain, Values
from beliefd_server.learning.dataset.intervals import edges_of
from beliefd_server.learning.dataset.naming import Names
from beliefd_server.network import Network
from beliefd_server.network.quoting import listing, quote
from beliefd_server.resources.job import Job

Codes = NDArray[np.uint16]
"""0 is a blank, and i is state i - 1."""

Data = Sequence[Column]
"""A table of cases as it arrived."""


@dataclass(frozen=True)
class Reading:
    """How to take the columns."""

    states: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bins: Mapping[str, Binning] = field(default_factory=dict)
    default_bins: int | None = None
    """For each other column that looks like a measurement."""
    ignore: Collection[str] = ()
    blanks: Collection[str] | None = None
    """Further values that mean a blank. With None, one that may do so is an error."""


@dataclass(frozen=True, eq=False)
class Dataset:
    domains: tuple[Domain, ...]
    codes: Codes
    """(variables, rows)"""
    ignored: tuple[str, ...] = ()
    """The columns that are no variable."""

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def names(self) -> Names:
        return Names([domain.name for domain in self.domains])

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(domain.states) for domain in self.domains], np.int64)

    @cached_property
    def is_hidden(self) -> NDArray[np.bool_]:
        return np.asarray(~self.codes.any(axis=1))

    def select(self, variables: Sequence[int]) -> "Dataset":
        return Dataset(tuple(self.domains[at] for at in variables), self.codes[list(variables)])

    def count(self, family: Sequence[int]) -> NDArray[np.float64]:
        """The rows in each joint state of these variables. A row with a blank there is in none."""
        shape = self.sizes[list(family)].tolist()
        counts = np.zeros(prod(shape))
        count_family(self.codes, np.array(family, np.int64), self.sizes, counts)
        return counts.reshape(shape)


@contextmanager
def read_dataset(
    data: Data, reading: Reading, job: Job, hidden: Sequence[Domain] = ()
) -> Iterator[Dataset]:
    """Every column that is not ignored becomes a variable. Holds the memory until left."""
    names = Names.of(data)
    ignored = {names.spelling(name) for name in reading.ignore}
    columns = [column for column in data if column.name not in ignored]
    if not columns:
        raise InvalidQueryError("the data has no columns to learn from")
    reading = replace(
        reading,
        states={names.spelling(name): declare(name, each) for name, each in reading.states.items()},
        bins={names.spelling(name): binning for name, binning in reading.bins.items()},
    )
    if both := reading.states.keys() & reading.bins.keys():
        raise InvalidQueryError(f"{listing(sorted(both))} cannot have both states and bins")
    with _blank_codes(len(columns) + len(hidden), data, job) as codes:
        domains = _code_columns(columns, reading, codes, job)
        yield Dataset((*domains, *hidden), codes, tuple(name for name in names if name in ignored))


@contextmanager
def read_dataset_for(network: Network, data: Data, reading: Reading, job: Job) -> Iterator[Dataset]:
    """The network's variables, in its order. One that has no column is blank throughout."""
    if reading.states or reading.bins or reading.default_bins:
        raise InvalidQueryError("the model declares the states, so omit states= and bins=")
    domains = tuple(Domain(each.name, each.states, each.edges) for each in network.variables)
    variables, names = Names(network.index), Names.of(data)
    ignored = {names.find(name) for name in reading.ignore}
    column_of: dict[int, str] = {}
    for name in (name for at, name in enumerate(names) if at not in ignored):
        variable = variables.match(name)
        if variable is not None and column_of.setdefault(variable, name) != name:
            raise InvalidQueryError(
                f"the columns {quote(column_of[variable])} and {quote(name)} both match the "
                f"variable {quote(variables[variable])}; ignore one"
            )
    if not column_of:
        raise InvalidQueryError(
            f"no column is a variable of the model: the columns are {listing(names)}, and the "
            f"variables are {listing(variables)}"
        )
    with _blank_codes(len(domains), data, job) as codes:
        for variable, name in column_of.items():
            job.check()
            codes[variable] = _declared_codes(domains[variable], data[names.find(name)], reading)
        used = set(column_of.values())
        yield Dataset(domains, codes, tuple(name for name in names if name not in used))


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
    with job.hold(sum(column.codes.nbytes for column in data) + 2 * variables * rows):
        yield np.zeros((variables, rows), np.uint16)


def _code_columns(columns: Data, reading: Reading, codes: Codes, job: Job) -> list[Domain]:
    """Fills `codes`. One error names all the columns that need the user's decision."""
    domains, measurements, ids = [], {}, {}
    for column, out in zip(columns, codes, strict=False):
        job.check()
        if column.name in reading.states:
            states = tuple(reading.states[column.name])
            domains.append(Domain(column.name, states, edges_of(states)))
            out[:] = _declared_codes(domains[-1], column, reading)
            continue
        column = with_blanks(column, reading.blanks or (), ())
        if reading.blanks is None:
            refuse_doubtful_states(column)
        values = Values(column)
        binning = reading.bins.get(column.name)
        if binning is None and values.look_like_a_measurement():
            if (binning := reading.default_bins) is None:
                measurements[column.name] = values.distinct
        elif binning is None and values.look_like_an_id():
            ids[column.name] = values.distinct
        if not (measurements or ids):
            domain, positions = values.categories() if binning is None else values.binned(binning)
            _check_found(domain, values)
            np.concatenate([[0], positions + 1]).astype(np.uint16).take(column.codes, out=out)
            domains.append(domain)
    if measurements or ids:
        raise InvalidQueryError(_explain_unusable(measurements, ids))
    return domains


def _declared_codes(domain: Domain, column: Column, reading: Reading) -> NDArray[np.int32]:
    refuse_lost_states(column, domain.states)
    column = with_blanks(column, reading.blanks or (), domain.states)
    found = state_codes(domain.variable((), np.empty(0)), column)
    if found.errors:
        is_unmatched = found.states == UNMATCHED
        error = found.errors[int(column.codes[is_unmatched.argmax()])]
        raise InvalidQueryError(f"{locate(column, is_unmatched)}: {error}")
    return found.states + 1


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
            f"bins={{{example}: 4}}, or all with bins=4 (--bins 4)"
        )
    if ids:
        sentences.append(f"{named(ids)} an ID or free text")
    return (
        "; ".join(sentences) + ". To leave a column out, use ignore= (--ignore); to keep each "
        "value as a state, declare them with states= (--states)"
    )
