"""A column as the readings of a continuous variable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import Column
from beliefd_server.network import Variable
from beliefd_server.network.blanks import as_number
from beliefd_server.network.readings import NotANumberError, read_reading
from beliefd_server.resources.job import Job


class Readings(NamedTuple):
    numbers: NDArray[np.float64]
    """NaN for a blank, and in the rows below."""
    errors: dict[int, InvalidQueryError]
    """Why a row's value is no reading, by row."""
    unknown: NDArray[np.intp]
    """The rows whose text was taken for a blank."""

    def part(self, start: int, stop: int) -> "Readings":
        """With rows counted from `start`."""
        errors, unknown = self.errors, self.unknown
        if errors:
            errors = {row - start: errors[row] for row in range(start, stop) if row in errors}
        if len(unknown):
            unknown = unknown[slice(*unknown.searchsorted([start, stop]))] - start
        return Readings(self.numbers[start:stop], errors, unknown)


def read_readings(
    variable: Variable, column: Column, job: Job, *, lenient: bool = False
) -> Readings:
    """If `lenient`, text that is no number is a blank. Only odd values are read one by one."""
    numbers = column.numbers().take(column.codes) if column.raw is None else column.raw
    is_odd = np.abs(numbers) > limits.MAX_READING
    if column.raw is None:
        is_odd |= np.isnan(numbers) & (column.codes > 0)
    if variable.provenance.blanks:
        is_odd |= np.isin(numbers, list(map(as_number, variable.provenance.blanks)))
    if not len(rows := np.flatnonzero(is_odd)):
        return Readings(numbers, {}, rows)
    odd = column.take(rows).coded()
    meanings, faults, unknown = np.full(len(odd.values) + 1, np.nan), {}, []
    for code in np.unique(odd.codes).tolist():
        job.check()
        try:
            if str(value := odd.values[code - 1]).strip():
                meanings[code] = read_reading(variable, value)
        except InvalidQueryError as error:
            if lenient and isinstance(error, NotANumberError):
                unknown.append(code)
            else:
                faults[code] = error.with_traceback(None)
    numbers = numbers.copy()
    numbers[rows] = meanings.take(odd.codes)
    pairs = zip(rows.tolist(), odd.codes.tolist(), strict=True)
    errors = {row: faults[code] for row, code in pairs if code in faults}
    return Readings(numbers, errors, rows[np.isin(odd.codes, unknown)])
