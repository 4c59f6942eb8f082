"""A polars frame as coded columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import MAX_NUMERIC_STATES, Codes, Column
from beliefd_server.data.selection import EVERY_COLUMN, Selection

_ROWS_SAMPLED = 1_000
_FEW_ROWS = 500  # with fewer, a query of polars takes longer than the work


def check_size(rows: int, columns: int, used: int) -> None:
    for count, limit, unit in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_VARIABLES, "columns"),
        (rows * used, limits.MAX_DATA_CELLS, "cells"),
    ):
        if count > limit:
            raise InvalidQueryError(f"the file has more than {limit:,} {unit}, which is the limit")


def coded_columns(
    frame: pl.DataFrame, names: Sequence[str], selection: Selection = EVERY_COLUMN
) -> list[Column]:
    """Each column's values come in the order in which they first occur, or an Enum's own."""
    named = list(zip(frame, names, selection.are_measured(names), strict=True))
    raw = [_raw(series, name) if is_measured else None for series, name, is_measured in named]
    plain = [_as_text_or_numbers(series) for series, own in zip(frame, raw, strict=True) if not own]
    others = (name for name, own in zip(names, raw, strict=True) if not own)
    is_small = frame.height < _FEW_ROWS or not plain
    coded = map(_code_in_python, plain) if is_small else _code_in_polars(plain)
    columns = (
        Column(name, tuple(values), codes, declared=isinstance(series.dtype, pl.Enum))
        for name, series, (values, codes) in zip(others, plain, coded, strict=True)
    )
    return [own or next(columns) for own in raw]


def _raw(series: pl.Series, name: str) -> Column | None:
    """None unless it has many numbers, and nothing else but the plainest of blanks."""
    if series.dtype == pl.Float32:
        series = series.cast(pl.String)  # 0.1, and not 0.10000000149
    if series.dtype not in (pl.String, pl.Float64):
        return None
    numbers = series.cast(pl.Float64, strict=False)
    others = series.filter(numbers.is_null()).drop_nulls().cast(pl.String)
    distinct = numbers.head(_ROWS_SAMPLED).drop_nulls().drop_nans().n_unique()
    if distinct <= MAX_NUMERIC_STATES or not others.is_in(["", "NA"]).all():
        return None
    return Column.of_numbers(name, numbers.to_numpy())


def _as_text_or_numbers(series: pl.Series) -> pl.Series:
    kind = series.dtype
    if kind in (pl.String, pl.Enum) or kind.is_integer():
        return series
    if kind.is_nested() or kind == pl.Duration:
        cells = [None if cell is None else str(cell) for cell in series.to_list()]
        return pl.Series(series.name, cells, dtype=pl.String)
    if kind == pl.Float32:
        series = series.cast(pl.String).cast(pl.Float64)  # 0.1, and not 0.10000000149
    if kind.is_float():
        return series.fill_nan(None)
    texts = series.cast(pl.String)
    return texts.str.to_titlecase() if kind == pl.Boolean else texts


def _code_in_python(series: pl.Series) -> tuple[Sequence[Any], Codes]:
    cells = series.to_list()
    declared = series.dtype.categories if isinstance(series.dtype, pl.Enum) else ()
    code_of = {value: code for code, value in enumerate(dict.fromkeys([None, *declared, *cells]))}
    return list(code_of)[1:], np.array([*map(code_of.get, cells)], np.min_scalar_type(len(code_of)))


def _code_in_polars(columns: list[pl.Series]) -> Iterator[tuple[Sequence[Any], Codes]]:
    """Two queries for all the columns: one finds the values, and one their positions."""
    frame = pl.DataFrame(columns)
    found = frame.select(pl.all().unique(maintain_order=True).drop_nulls().implode())
    distinct, queries = [], []
    for at, (kind, (values,)) in enumerate(zip(frame.dtypes, found, strict=True)):
        if kind.is_numeric():
            positions = pl.nth(at).replace_strict(values, np.arange(len(values)), default=None)
        else:
            values = kind.categories if isinstance(kind, pl.Enum) else values
            positions = pl.nth(at).cast(pl.Enum(values)).to_physical()
        distinct.append(values)
        queries.append((positions.cast(pl.UInt32) + 1).fill_null(0))
    for values, codes in zip(distinct, frame.select(queries), strict=True):
        yield values.to_list(), codes.to_numpy().astype(np.min_scalar_type(len(values)))
