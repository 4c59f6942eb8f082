"""A polars frame as coded columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
import polars as pl

from beliefd.errors import InvalidQueryError
from beliefd_server import limits
from beliefd_server.data.columns import MAX_NUMERIC_STATES, Cells, Codes, Column
from beliefd_server.data.selection import EVERY_COLUMN, Selection

_ROWS_SAMPLED = 1_000
_UUID = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"
_FEW_TEXTS = 1_000
_FEW_ROWS = 500  # with fewer, a query of polars takes longer than the work


def check_size(rows: int, columns: int, used: int) -> None:
    for count, limit, unit in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_VARIABLES, "columns"),
        (rows * used, limits.MAX_DATA_CELLS, "cells"),
    ):
        if count > limit:
            raise InvalidQueryError(f"the file has more than {limit:,} {unit}, which is the limit")


class Coder:
    """Codes the consecutive frames of one table, which mostly repeat the values of the first."""

    def __init__(self, names: Sequence[str], selection: Selection = EVERY_COLUMN) -> None:
        self._names, self._are_measured = names, selection.are_measured(names)
        self._known: dict[str, pl.Enum] = {}
        """The texts so far of each column that has few."""

    def columns(self, frame: pl.DataFrame) -> list[Column]:
        """Values come in the order in which they first occur, or an Enum's own."""
        named = list(zip(frame, self._names, self._are_measured, strict=True))
        raw = [_raw(series, name) if is_measured else None for series, name, is_measured in named]
        plain = [as_text_or_numbers(each) for each, own in zip(frame, raw, strict=True) if not own]
        others = (name for name, own in zip(self._names, raw, strict=True) if not own)
        is_small = frame.height < _FEW_ROWS or not plain
        coded = map(_code_in_python, plain) if is_small else self._code_in_polars(plain)
        columns = (
            Column(name, tuple(values), codes, declared=isinstance(series.dtype, pl.Enum))
            for name, series, (values, codes) in zip(others, plain, coded, strict=True)
        )
        return [own or next(columns) for own in raw]

    def _code_in_polars(self, columns: list[pl.Series]) -> Iterator[tuple[Sequence[Any], Codes]]:
        """A few queries for all the columns. Only one with new values is searched for them."""
        frame = pl.DataFrame(columns)
        coded = {each.name: each for each in columns if isinstance(each.dtype, pl.Enum)}
        for guess in frame.select(_guesses(frame, self._known)):
            if guess.null_count() == frame[guess.name].null_count():
                coded[guess.name] = guess
        rest = pl.DataFrame([each for each in columns if each.name not in coded])
        distinct = {name: cast(pl.Enum, each.dtype).categories for name, each in coded.items()}
        queries = []
        found = rest.select(pl.all().unique(maintain_order=True).drop_nulls().implode())
        for at, (name, (values,)) in enumerate(zip(rest.columns, found, strict=True)):
            distinct[name] = values
            if values.dtype.is_numeric():
                positions = np.arange(len(values), dtype=np.uint32)
                queries.append(pl.nth(at).replace_strict(values, positions, default=None))
            else:
                queries.append(pl.nth(at).cast(kind := pl.Enum(values)))
                if len(values) <= _FEW_TEXTS:
                    self._known[name] = kind
        coded |= {each.name: each for each in rest.select(queries)}
        for name in frame.columns:
            yield distinct[name].to_list(), _from_one(coded[name], len(distinct[name]))


def _guesses(frame: pl.DataFrame, kinds: Mapping[str, pl.Enum]) -> Iterator[pl.Expr]:
    """Casts that leave a null for a new value. polars would read a name like ^.*$ as a pattern."""
    for at, name in enumerate(frame.columns):
        if name in kinds:
            yield pl.nth(at).cast(kinds[name], strict=False)


def _from_one(positions: pl.Series, count: int) -> Codes:
    """Positions that count from 0, with nulls, as codes."""
    positions = positions.to_physical()
    if positions.has_nulls():
        positions = positions.cast(pl.Int32).fill_null(-1)
    codes: Codes = positions.to_numpy().astype(np.min_scalar_type(count))
    codes += 1  # a null's -1 has become the largest number, and wraps around to 0
    return codes


def _raw(series: pl.Series, name: str) -> Column | None:
    """None unless it has many numbers, and nothing else but the plainest of blanks."""
    if series.dtype not in (pl.String, pl.Float32, pl.Float64) and not series.dtype.is_integer():
        return None
    sample = series.head(_ROWS_SAMPLED).cast(pl.Float64, strict=False)
    if sample.drop_nulls().drop_nans().n_unique() <= MAX_NUMERIC_STATES:
        return None
    if series.dtype == pl.Float32:
        series = series.cast(pl.String)  # 0.1, and not 0.10000000149
    numbers = series.cast(pl.Float64, strict=False)
    if series.dtype == pl.String:
        others = series.filter(numbers.fill_nan(None).is_null()).drop_nulls()
        if not others.is_in(["", "NA"]).all():
            return None
    return Column.of_numbers(name, numbers.to_numpy())


def as_series(cells: Cells) -> pl.Series:
    """A column's values must be texts. NaN in an array is a blank."""
    if isinstance(cells, Column):
        kind = pl.Enum(list(map(str, cells.values))) if cells.declared else pl.String
        return pl.Series([None, *cells.values], dtype=kind).gather(cells.codes.astype(np.uint32))
    if isinstance(cells, np.ndarray):
        return pl.Series(np.ascontiguousarray(cells), nan_to_null=True)
    return cells


def as_text_or_numbers(series: pl.Series) -> pl.Series:
    series = series.ext.storage() if hasattr(series.dtype, "ext_storage") else series
    kind = series.dtype
    if kind == pl.Binary:
        return _from_bytes(series)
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


def _from_bytes(series: pl.Series) -> pl.Series:
    """Parquet has UUIDs as their 16 bytes, and some writers leave text unmarked."""
    with suppress(pl.exceptions.ComputeError):
        return series.cast(pl.String)
    return series.bin.encode("hex").str.replace(_UUID, "$1-$2-$3-$4-$5")


def _code_in_python(series: pl.Series) -> tuple[Sequence[Any], Codes]:
    cells = series.to_list()
    declared = series.dtype.categories if isinstance(series.dtype, pl.Enum) else ()
    code_of = {value: code for code, value in enumerate(dict.fromkeys([None, *declared, *cells]))}
    return list(code_of)[1:], np.array([*map(code_of.get, cells)], np.min_scalar_type(len(code_of)))
