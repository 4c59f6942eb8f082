"""Columns that say how many cases each row stands for."""

import re
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd.text.spelling import loosely
from beliefd_server.data.columns import Column
from beliefd_server.network.quoting import quote

_SURE_NAMES = {"numcases", "num_cases", "freq", "sample_weight", "case_weight"}
"""What Netica, R and scikit-learn call such a column."""
_LIKELY_NAMES = {"count", "counts", "n", "frequency", "cases", "proportion", "len", "0"}
_POSSIBLE_NAMES = {"weight", "weights", "wt", "wgt", "w", "size", "total", "number"}
COUNT_NAMES = _SURE_NAMES | _LIKELY_NAMES | _POSSIBLE_NAMES

_MOST_WEIGHT = 2.0**53
_THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}(?:[,' ]\d{3})+\s*")


def read_weights(column: Column) -> NDArray[np.float64]:
    weights = column.numbers().take(column.codes)
    if (is_wrong := ~((weights >= 0) & (weights < np.inf))).any():
        code = column.codes[is_wrong.argmax()]
        found = quote(column.values[code - 1]) if code else "a blank"
        raise InvalidQueryError(
            f"{column.locate(is_wrong)}: a weight is a number such as 1234.5, zero or more; "
            f"got {found}"
        )
    return weights


def require_some_weight(weights: NDArray[np.float64]) -> None:
    if len(weights) and not 0 < (total := weights.sum()) <= _MOST_WEIGHT:
        raise InvalidQueryError(
            f"the weights add up to {total:g}, and must come to more than 0 and at most "
            f"{_MOST_WEIGHT:g}"
        )


def require_counts(weights: NDArray[np.float64] | None, way_out: str = "") -> None:
    """For what weighs the data against a prior or against chance: shares have no size."""
    if weights is not None and len(weights) > 1 and (total := weights.sum()) < 1.01:
        raise InvalidQueryError(
            f"the weights add up to {total:.3g}, but each counts cases; multiply them by the size "
            f"of the sample{way_out}"
        )


def refuse_counts(column: Column, others: Sequence[Column]) -> None:
    """Raises if a column with one of COUNT_NAMES seems to count cases, beside these others."""
    name = loosely(column.name)
    if not others or not _holds_amounts(column):
        return
    if name == "0" and any(each.name.isdigit() for each in others):
        return  # alone, it is pandas' name for the sizes of groups; among these, for a first column
    if name in _SURE_NAMES or _is_contingency_table(others, is_full=name in _POSSIBLE_NAMES):
        raise InvalidQueryError(
            f"the column {quote(column.name)} seems to say how many cases each row stands for. If "
            f"so, pass weights={quote(column.name)} (--weights); if not, leave it out with ignore= "
            "(--ignore), or make it a variable with states= or bins="
        )


def _holds_amounts(column: Column) -> bool:
    """Unless all are 1, which count the same either way."""
    pairs = zip(column.values, column.numbers()[1:].tolist(), strict=True)
    amounts = [number for value, number in pairs if not _THOUSANDS.fullmatch(str(value))]
    return all(each >= 0 for each in amounts) and amounts != [1] * len(column.values)


def _is_contingency_table(columns: Sequence[Column], *, is_full: bool) -> bool:
    """Whether no combination of values comes twice, though each column's own values repeat."""
    rows = len(columns[0].codes)
    sizes = [len(np.unique(column.codes)) for column in columns]
    if rows < 2 or (len(columns) > 1 and max(sizes) > 0.9 * rows):
        return False
    if is_full and (len(columns) < 2 or prod(sizes) > rows):
        return False
    codes = np.column_stack([column.codes for column in columns])
    return prod(sizes) >= rows and len(np.unique(codes, axis=0)) == rows
