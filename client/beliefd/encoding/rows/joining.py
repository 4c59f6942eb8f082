"""Adding answers to a caller's own table, in its own library."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.rows.coding import library_of
from beliefd.encoding.states import StateColumn
from beliefd.errors import InvalidQueryError


def column_names(table: Any) -> list[Any]:
    library = library_of(table)
    if library == "pyarrow" and hasattr(table, "column_names"):
        return list(table.column_names)
    if library and hasattr(table, "shape") and hasattr(table, "columns"):
        return list(table.columns)
    raise InvalidQueryError(
        f"a scorer takes a pandas, polars or Arrow table, and not a {type(table).__name__}; "
        "give it a lazy table's partitions, or call posterior_batch"
    )


def joined(table: Any, columns: Mapping[str, StateColumn | NDArray[np.float64]]) -> Any:
    """A new table. Texts are plain strings, whose type does not depend on which of them occur."""
    return _JOINERS[library_of(table)](table, columns)


def _join_pandas(table: Any, columns: Mapping[str, Any]) -> Any:
    import pandas

    arrays = {
        name: pandas.array([None, *each.states], "string").take(each.codes.astype(np.intp))
        if isinstance(each, StateColumn)
        else each
        for name, each in columns.items()
    }
    return pandas.concat([table, pandas.DataFrame(arrays, table.index)], axis=1)


def _join_polars(table: Any, columns: Mapping[str, Any]) -> Any:
    import polars

    return table.hstack(
        [
            each.to_polars().cast(polars.String).alias(name)
            if isinstance(each, StateColumn)
            else polars.Series(name, each, nan_to_null=True)
            for name, each in columns.items()
        ]
    )


def _join_arrow(table: Any, columns: Mapping[str, Any]) -> Any:
    import pyarrow

    for name, each in columns.items():
        if isinstance(each, StateColumn):
            array = pyarrow.array([None, *each.states], pyarrow.string()).take(each.codes)
        else:
            array = pyarrow.array(each, from_pandas=True)  # NaN becomes null
        table = table.append_column(name, array)
    return table


_JOINERS = {"pandas": _join_pandas, "polars": _join_polars, "pyarrow": _join_arrow}
