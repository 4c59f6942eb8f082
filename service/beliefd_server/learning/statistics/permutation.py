"""A p-value by permutation, for a table too sparse for the χ² distribution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy
from scipy.stats import random_table

from beliefd_server.resources.job import Job

_FEWEST, _MOST = 199, 9_999
_CELLS = 2**24  # in all permutations
_CELLS_AT_ONCE = 2**18
_ROUNDING = 1e-9


def permutation_p_value(counts: NDArray[np.float64], is_chi2: bool, job: Job) -> float:
    """`counts` has axes (*given, y, x). Each stratum is shuffled by itself, keeping its margins."""
    strata = np.rint(counts).astype(np.int64).reshape(-1, *counts.shape[-2:])
    strata = strata[(strata.any(axis=1).sum(axis=1) > 1) & (strata.any(axis=2).sum(axis=1) > 1)]
    excess = np.zeros(min(max(_CELLS // (strata.size or 1), _FEWEST), _MOST))
    random = np.random.default_rng(0)
    for stratum in strata:
        table = stratum[stratum.any(axis=1)][:, stratum.any(axis=0)]
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        expected = np.outer(rows, columns) / table.sum()
        for part in np.array_split(excess, -(-len(excess) * table.size // _CELLS_AT_ONCE)):
            job.check()
            shuffled = random_table.rvs(rows, columns, size=len(part), random_state=random)
            part += _statistic(shuffled, expected, is_chi2) - _statistic(table, expected, is_chi2)
    return (1 + int(np.count_nonzero(excess >= -_ROUNDING))) / (1 + len(excess))


def _statistic(
    tables: NDArray[Any], expected: NDArray[np.float64], is_chi2: bool
) -> NDArray[np.float64]:
    terms = (tables - expected) ** 2 / expected if is_chi2 else 2 * xlogy(tables, tables / expected)
    return np.asarray(terms.sum(axis=(-2, -1)))
