"""Testing on data whether two columns are independent given others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from beliefd.errors import InvalidQueryError, QueryTooLargeError
from beliefd_server.data.matching import Names
from beliefd_server.jit.arrays import Integers
from beliefd_server.learning.amounts import Columns
from beliefd_server.learning.counting import MAX_CELLS, Cases
from beliefd_server.learning.dataset.dataset import Data, Reading, read_dataset
from beliefd_server.learning.statistics.cases import bytes_to_count, cases_of
from beliefd_server.learning.statistics.regression import run_regression_tests
from beliefd_server.learning.statistics.scores import run_tests
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Cost, Job

Statistic = Literal["g2", "chi2"]

_ROWS_PER_DEGREE = 5
"""With fewer rows for each degree of freedom, the χ² distribution is a poor guide."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each array has an entry for each test."""

    statistics: NDArray[np.float64]
    degrees_of_freedom: NDArray[np.float64]
    rows: NDArray[np.float64]
    """The cases with no blank in any variable of the test."""
    p_values: NDArray[np.float64]

    @property
    def are_reliable(self) -> NDArray[np.bool_]:
        return self.rows >= _ROWS_PER_DEGREE * np.maximum(self.degrees_of_freedom, 1)


def run(cases: Cases, tests: Integers, statistic: Statistic, job: Job) -> Outcomes:
    """Each line of `tests` is (*given, y, x), and has at most MAX_CELLS joint states.

    With a continuous variable, the statistic is always the likelihood ratio.
    """
    results, has_amounts = np.empty((len(tests), 3)), cases.amounts.line_of[tests].any(axis=1)
    if has_amounts.any():
        results[has_amounts] = _on_amounts(cases, tests[has_amounts], job)
    if not has_amounts.all():
        results[~has_amounts] = _on_counts(cases, tests[~has_amounts], statistic, job)
    statistics, freedom, rows = results.T
    p_values = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistics), 1.0)
    return Outcomes(statistics, freedom, rows, p_values)


def _on_amounts(cases: Cases, tests: Integers, job: Job) -> NDArray[np.float64]:
    results, swapped = np.empty((len(tests), 3)), cases.amounts.line_of[tests[:, -1]] == 0
    tests[swapped, -2:] = tests[swapped, :-3:-1]  # the continuous end goes last
    columns = Columns(cases.codes, cases.sizes, cases.is_complete)
    with job.lease(Cost(len(tests) * cases.codes.shape[1] / 8, 0)):
        run_regression_tests(cases.amounts, columns, tests, results, job.stop)
    return results


def _on_counts(
    cases: Cases, tests: Integers, statistic: Statistic, job: Job
) -> NDArray[np.float64]:
    results = np.empty((len(tests), 3))
    # The tests are symmetric. With the busier end as y, more of them share a context.
    busyness = np.bincount(tests[:, -2:].ravel())
    swapped = busyness[tests[:, -1]] > busyness[tests[:, -2]]
    tests[swapped, -2:] = tests[swapped, :-3:-1]
    order = np.lexsort(tests.T[::-1])
    with job.lease(Cost(len(tests) * cases.codes.shape[1] / 8, 0)):
        run_tests(cases, tests[order], statistic == "chi2", results, job.stop)
    return results[np.argsort(order)]


def run_one(
    data: Data,
    reading: Reading,
    x: str,
    y: str,
    given: Sequence[str],
    statistic: Statistic,
    job: Job,
) -> Outcomes:
    columns = Names.of(data)
    names = [columns.spelling(name) for name in (*given, y, x)]
    if len(set(names)) < len(names):
        raise InvalidQueryError("x, y and given must all be different columns")
    reading = replace(reading, variables=names)
    candidates, _ = reading.divide(data)
    reading.refuse_counts(candidates, candidates)
    others = [name for name in columns if name not in names]
    with read_dataset(data, replace(reading, ignore=others), job) as dataset:
        dataset.require_counts()
        if prod(dataset.sizes.tolist()) > MAX_CELLS:
            raise QueryTooLargeError(
                f"{listing(names)} have more than {MAX_CELLS:,} joint states; give fewer columns"
            )
        test = np.array([[dataset.names.find(name) for name in names]], np.int64)
        with job.hold(bytes_to_count(dataset)):
            outcomes = run(cases_of(dataset), test, statistic, job)
        if np.isnan(outcomes.rows[0]):
            raise QueryTooLargeError(f"{listing(names)} are too many to test; give fewer columns")
        if outcomes.degrees_of_freedom[0] and not (outcomes.are_reliable[0] or dataset.readings):
            from beliefd_server.learning.statistics.permutation import permutation_p_value

            counts = dataset.count(test[0].tolist())
            outcomes.p_values[0] = permutation_p_value(counts, statistic == "chi2", job)
    if not outcomes.rows[0]:
        raise InvalidQueryError(f"no row has a value for each of {listing(names)}")
    return outcomes
