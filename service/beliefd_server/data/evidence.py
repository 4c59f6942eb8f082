"""From columns to the evidence matrix that batches, sequences and learning all take.

An entry of the matrix is a state's position, BLANK, or, for a set of states or their likelihoods,
UNCERTAIN minus the offset of its log-likelihoods.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.data.blanks import without_blanks
from beliefd_server.data.cells import are_words
from beliefd_server.data.columns import Column, Value, is_uncertain
from beliefd_server.data.readings import Readings, read_readings
from beliefd_server.network import Network, Variable
from beliefd_server.network.blanks import as_number
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_state, match_state
from beliefd_server.resources.job import Job

BLANK, UNCERTAIN = -1, -2

_MOST_LIKELIHOODS = 2**30  # their offsets must fit an entry
_BYTES_PER_LIKELIHOOD = 64  # in all the copies


class EvidenceMatrix(NamedTuple):
    """Consecutive rows, counted from the first of them."""

    variables: list[int]
    codes: NDArray[np.int32]
    """(variables, rows)"""
    log_likelihoods: NDArray[np.float64]
    """Of the uncertain findings, end to end, each less its largest."""
    log_floor: float
    """A lower bound on ln of any non-zero product of one row's likelihoods."""
    log_scales: NDArray[np.float64]
    """For each row, the sum of those largest."""
    errors: dict[int, InvalidQueryError]
    """Why a row cannot be read. It is blank throughout."""
    blanked: dict[int, NDArray[np.intp]]
    """By variable, the rows whose unknown value was taken for a blank."""
    readings: Mapping[int, NDArray[np.float64]] = {}
    """By continuous variable, with NaN for a blank. These are not among `variables`."""

    def count_findings(self, rows: slice) -> NDArray[np.int64]:
        counts: NDArray[np.int64] = (self.codes[:, rows] != BLANK).sum(axis=0)
        for line in self.readings.values():
            counts += ~np.isnan(line[rows])
        return counts


class Codebook:
    """What each of a column's codes says about one variable."""

    def __init__(
        self,
        variable: Variable,
        column: Column,
        job: Job,
        offset: int = 0,
        *,
        lenient: bool = False,
    ) -> None:
        """`offset` is where its likelihoods start. If `lenient`, an unknown value is a blank."""
        if column.raw is not None:
            column = _one_value_a_bin(variable, column, column.raw)
        self.column = column = without_blanks(column, variable.provenance.blanks, variable.states)
        self.entries = np.full(len(column.values) + 1, BLANK, np.int32)
        self.errors: dict[int, InvalidQueryError] = {}
        self.unknown: list[int] = []
        self._variable, self._offset = variable, offset
        self._uncertain: dict[int, NDArray[np.float64]] = {}
        pending: Iterable[int] = range(1, len(self.entries))
        if variable.edges and len(column.values) > len(variable.edges):
            self._place_measurements()
            pending = np.flatnonzero(self.entries == BLANK)[1:].tolist()
        for code in pending:
            try:
                self.entries[code] = self._read(code, column.values[code - 1], job, lenient)
            except InvalidQueryError as error:
                self.errors[code] = error.with_traceback(None)
                job.check()  # explaining thousands of unknown values takes seconds
        self.log_likelihoods, self.log_scales = self._scaled_logs()
        self._is_in_state_order = self.entries.tolist() == [*range(BLANK, len(column.values))]

    def look_up(self, rows: slice, into: NDArray[np.int32]) -> None:
        if self._is_in_state_order:
            np.subtract(self.column.codes[rows], 1, out=into, dtype=np.int32, casting="unsafe")
        else:
            self.entries.take(self.column.codes[rows], out=into, mode="clip")

    def rows_with(self, codes: Iterable[int], rows: slice = slice(None)) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.column.codes[rows], list(codes)))

    def _read(self, code: int, value: Value, job: Job, lenient: bool) -> int:
        if is_uncertain(value):
            return self._read_uncertain(code, value, job)
        if not lenient:
            return find_state(self._variable, value)
        if (state := match_state(self._variable, value)) is None:
            self.unknown.append(code)
        return BLANK if state is None else state

    def _read_uncertain(self, code: int, value: Value, job: Job) -> int:
        job.check()
        offset = self._offset + len(self._uncertain) * len(self._variable.states)
        if offset > min(_MOST_LIKELIHOODS, job.memory.limit // _BYTES_PER_LIKELIHOOD):
            raise QueryTooLargeError(
                f"the sets and likelihoods of these rows take over {offset:,} numbers, too many "
                "to hold; send fewer rows at a time, or raise the server's --query-memory"
            )
        self._uncertain[code] = likelihoods_of(self._variable, value)
        return UNCERTAIN - offset

    def _scaled_logs(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The uncertain findings' log-likelihoods, and by code what was taken out of them."""
        if not self._uncertain:
            return np.empty(0), np.empty(0)
        with np.errstate(divide="ignore"):
            logs = np.log(list(self._uncertain.values()))
        scales = np.zeros(len(self.entries))
        scales[list(self._uncertain)] = largest = logs.max(axis=1)
        return (logs - largest[:, None]).reshape(-1), scales

    def _place_measurements(self) -> None:
        variable, values = self._variable, (None, *self.column.values)
        numbers = np.array([value if type(value) in (int, float) else np.nan for value in values])
        inside, bins, examples = _find_bins(variable, numbers)
        states = np.array([find_state(variable, each) for each in examples], np.int32)
        self.entries[inside] = states.take(bins)


def binned_variables(network: Network) -> list[str]:
    """Those whose columns can stay raw numbers, since no number is also the name of a state."""
    return [each.name for each in network.variables if each.edges and are_words(each.states)]


def _find_bins(
    variable: Variable, numbers: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], NDArray[np.intp], list[float]]:
    """Numbers strictly between the same two edges share a state, so one look-up serves all.

    Returns which numbers those are, the bin of each, and an example from each bin.
    """
    edges = np.sort(variable.edges or [np.nan])
    gaps = edges.searchsorted(numbers)
    inside = (gaps > 0) & (edges.take(gaps, mode="clip") > numbers)
    if blanks := variable.provenance.blanks:
        inside &= ~np.isin(numbers, list(map(as_number, blanks)))
    examples, gaps = np.full(len(edges), np.nan), gaps[inside]
    examples[gaps] = numbers[inside]
    occurs = ~np.isnan(examples)
    return inside, (occurs.cumsum() - 1).take(gaps), examples[occurs].tolist()


def _one_value_a_bin(variable: Variable, column: Column, numbers: NDArray[np.float64]) -> Column:
    inside, bins, examples = _find_bins(variable, numbers)
    others = column.take(~inside).coded()
    codes = np.empty(len(numbers), np.uint32)
    codes[inside], codes[~inside] = bins + len(others.values) + 1, others.codes
    return Column(column.name, (*others.values, *examples), codes)


class EvidenceColumns:
    """Columns by their variable. Each distinct value is read once, for any number of rows."""

    def __init__(
        self, network: Network, columns: Mapping[int, Column], job: Job, *, lenient: bool = False
    ) -> None:
        self._books: dict[int, Codebook] = {}
        self._readings: dict[int, Readings] = {}
        offset = 0
        for index, column in columns.items():
            if (variable := network.variables[index]).is_continuous:
                self._readings[index] = read_readings(variable, column, job, lenient=lenient)
                continue
            book = Codebook(variable, column, job, offset, lenient=lenient)
            self._books[index], offset = book, offset + len(book.log_likelihoods)
        logs = [book.log_likelihoods for book in self._books.values()]
        self._log_likelihoods = np.concatenate([np.empty(0), *logs])
        self._log_floor = sum(
            each.min(where=each > -np.inf, initial=0) for each in logs if len(each)
        )

    def __len__(self) -> int:
        return len(self._books) + len(self._readings)

    def matrix(self, start: int, stop: int) -> EvidenceMatrix:
        rows, log_scales = slice(start, stop), np.zeros(stop - start)
        codes = np.empty((len(self._books), stop - start), np.int32)
        errors: dict[int, InvalidQueryError] = {}
        blanked = {}
        for line, (index, book) in zip(codes, self._books.items(), strict=True):
            book.look_up(rows, line)
            if len(book.log_scales):
                log_scales += book.log_scales.take(book.column.codes[rows])
            if book.unknown and len(found := book.rows_with(book.unknown, rows)):
                blanked[index] = found
            for row in book.rows_with(book.errors, rows).tolist() if book.errors else ():
                errors.setdefault(row, book.errors[book.column.codes[start + row]])
        readings = {}
        for index, whole in self._readings.items():
            readings[index], faults, unknown = whole.part(start, stop)
            errors = faults | errors if faults else errors
            blanked |= {index: unknown} if len(unknown) else {}
        if errors:
            codes[:, list(errors)] = BLANK
            readings = {index: line.copy() for index, line in readings.items()}
            for numbers in readings.values():
                numbers[list(errors)] = np.nan
        variables, logs = list(self._books), self._log_likelihoods
        return EvidenceMatrix(
            variables, codes, logs, self._log_floor, log_scales, errors, blanked, readings
        )
