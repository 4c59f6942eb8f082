"""These need no server, so they also run on the oldest numpy that the client alone declares."""

import numpy as np
import pandas as pd
import pytest

from beliefd.encoding.arrays import unpack_codes
from beliefd.encoding.rows.source import RowSource


def sent(rows):
    """The cells of the one column, as a server would decode them."""
    [piece] = RowSource(rows).pieces()
    [column] = piece.columns.columns
    values = [None, *column.texts, *column.numbers]
    return [values[code] for code in unpack_codes(column.codes, piece.columns.count)]


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", "float64"])
@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_a_column_of_numbers_keeps_its_values(table, dtype):
    assert sent(table({"X": np.array([3, 0, 3, 7], dtype)})) == [3, 0, 3, 7]


@pytest.mark.parametrize("dtype", ["Int64", "float64", "category", "object"])
def test_a_blank_among_numbers_stays_blank(dtype):
    assert sent(pd.DataFrame({"X": pd.Series([3, None, 7], dtype=dtype)})) == [3, None, 7]
