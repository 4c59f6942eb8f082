"""A polars frame as coded columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import Column


def check_size(rows: int, columns: int, used: int) -> None:
    for count, limit, unit in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_VARIABLES, "columns"),
        (rows * used, limits.MAX_DATA_CELLS, "cells"),
    ):
        if count > limit:
            raise InvalidQueryError(f"the file has more than {limit:,} {unit}, which is the limit")


def coded_columns(frame: pl.DataFrame, names: Sequence[str]) -> list[Column]:
    """Each column's values come in the order in which they first occur, or an Enum's own."""
    return [_coded(series, name) for series, name in zip(frame, names, strict=True)]


def _coded(series: pl.Series, name: str) -> Column:
    if series.dtype.is_nested():
        cells = [None if cell is None else str(cell) for cell in series.to_list()]
        series = pl.Series(cells, dtype=pl.String)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    if isinstance(series.dtype, pl.Enum):
        values, positions = series.dtype.categories, series.to_physical()
    elif series.dtype.is_integer() or series.dtype.is_float():
        values = series.unique(maintain_order=True).drop_nulls()
        positions = series.replace_strict(values, np.arange(len(values)), default=None)
        if series.dtype == pl.Float32:
            values = values.cast(pl.String).cast(pl.Float64)  # 0.1, and not 0.10000000149
    else:
        texts = series.cast(pl.String)
        if series.dtype == pl.Boolean:
            texts = texts.str.to_titlecase()
        values = texts.unique(maintain_order=True).drop_nulls()
        positions = texts.cast(pl.Enum(values)).to_physical()
    if positions.has_nulls():
        positions = positions.cast(pl.Int32).fill_null(-1)
    return Column(
        name,
        tuple(values.to_list()),
        np.add(positions.to_numpy(), 1, dtype=np.int32).astype(np.min_scalar_type(len(values))),
        declared=isinstance(series.dtype, pl.Enum),
    )
