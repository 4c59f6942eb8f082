"""Dictionary encoding: a column as its distinct values and a code for each row."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.encoding.arrays import pack_codes, put_doubles
from beliefd.encoding.evidence import is_uncertain, scalar, set_value
from beliefd.encoding.states import StateColumn
from beliefd.errors import InvalidQueryError
from beliefd.v1 import rows_pb2

# A categorical with more is an ID or a text, and too long to repeat in every piece.
_MOST_CATEGORIES = 10_000
_ROWS_SAMPLED = 128


class Encoded(NamedTuple):
    values: Sequence[Any] | NDArray[np.float64]
    """As the caller has them, and some may turn out to be blanks; or a measurement's numbers."""
    codes: NDArray[np.integer[Any]]
    """0 is a blank, and i is values[i - 1]."""
    declared: bool = False
    has_nan: bool = False

    def fill(self, column: rows_pb2.Column) -> None:
        column.declared, column.has_nan = self.declared, self.has_nan
        codes = self.codes
        if isinstance(self.values, np.ndarray):
            put_doubles(column, "numbers", self.values)
        elif set(map(type, self.values)) <= {str} and "" not in self.values:
            column.texts.extend(self.values)
        else:
            # On numpy 1.26 and 2.0, `take` refuses unsigned 64-bit indices.
            codes = _sort_by_kind(self.values, column).take(codes.astype(np.intp, copy=False))
        column.codes = pack_codes(codes, len(self.values))


Encoder = Callable[[slice], Encoded]
"""Encodes some of a column's rows."""


def library_of(value: object) -> str:
    """The data frame library that defines this type or a base of it, without importing any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def encoder_for(column: Any) -> Encoder:
    match library_of(column):
        case "pandas":
            return _pandas_encoder(getattr(column, "array", column))
        case "polars":
            return lambda rows: _encode_polars(column[rows])
        case "pyarrow":
            return lambda rows: _encode_arrow(column[rows])
    if isinstance(column, StateColumn):
        return lambda rows: Encoded(column.states, column.codes[rows], declared=True)
    if isinstance(column, np.ndarray):
        return lambda rows: _encode_array(column[rows])
    cells = column if isinstance(column, list | tuple) else list(column)
    return lambda rows: encode_cells(cells[rows])


def encode_cells(cells: Sequence[Any]) -> Encoded:
    try:
        code_of = dict.fromkeys(cells, 0)
    except TypeError:
        return Encoded(cells, np.arange(1, len(cells) + 1))  # sets and dicts have no hash
    if (0 in code_of or 1 in code_of) and _mixes_booleans_with_numbers(cells):
        return encode_cells(
            [str(cell) if isinstance(cell, bool | np.bool_) else cell for cell in cells]
        )
    values = [value for value in code_of if value is not None]
    code_of.update((value, code) for code, value in enumerate(values, 1))
    codes = map(code_of.__getitem__, cells)
    if len(values) < 256:
        return Encoded(values, np.frombuffer(bytes(codes), np.uint8))
    return Encoded(values, np.fromiter(codes, np.uint32, len(cells)))


def _mixes_booleans_with_numbers(cells: Sequence[Any]) -> bool:
    """To a dict True is 1, but they name different states."""
    kinds = set(map(type, cells)) - {type(None), str}
    return len(kinds) > 1 and not kinds.isdisjoint({bool, np.bool_})


def _encode_array(array: NDArray[Any]) -> Encoded:
    if array.dtype.kind not in "biufmM" or array.ndim > 1 or type(array) is not np.ndarray:
        return encode_cells(array.tolist())
    if measurement := _as_measurement(array):
        return measurement
    if array.dtype.kind in "iu" and len(array) and 0 <= array.min() <= array.max() < 255:
        array = array.astype(np.intp, copy=False)
        occurs = np.bincount(array) > 0
        return Encoded(np.flatnonzero(occurs).tolist(), occurs.cumsum(dtype=np.uint8).take(array))
    values, positions = np.unique(array, return_inverse=True)
    return Encoded(_as_list(values), positions + 1)


def _as_measurement(array: NDArray[Any]) -> Encoded | None:
    """Numbers that seldom repeat go as they are: finding the distinct ones would gain nothing."""
    if array.dtype.kind != "f":
        return None
    filled = np.flatnonzero(array == array)
    sample = array[filled[:: len(filled) // _ROWS_SAMPLED or 1]]
    if len(set(sample.tolist())) <= _ROWS_SAMPLED // 2:
        return None
    return encode_numbers(array, filled)


def encode_numbers(array: NDArray[Any], filled: NDArray[np.intp]) -> Encoded:
    """`filled` are the positions that hold no NaN."""
    codes = np.arange(1, len(filled) + 1, dtype=np.min_scalar_type(len(filled)))
    if has_nan := len(filled) < len(array):
        positions, codes = codes, np.zeros(len(array), codes.dtype)
        codes[filled], array = positions, array[filled]
    if array.itemsize < 8:
        array = array.astype(str).astype(np.float64)  # as `scalar` reads them
    return Encoded(array, codes, has_nan=has_nan)


def _as_list(values: NDArray[Any]) -> list[Any]:
    """Times and short floats keep their type, or nanoseconds and a float32's 0.1 would change."""
    kind = values.dtype.kind
    is_delicate = values.dtype.name.endswith("[ns]") or (kind == "f" and values.itemsize < 8)
    return list(values if is_delicate else values.tolist())


def _pandas_encoder(array: Any) -> Encoder:
    if hasattr(array, "categories") and len(array.categories) <= _MOST_CATEGORIES:
        categories, positions = _as_list(array.categories.to_numpy()), array.codes
        return lambda rows: _from_positions(categories, positions[rows], declared=True)
    if array.dtype.name == "object":
        return lambda rows: encode_cells(np.asarray(array[rows]).tolist())

    def code(rows: slice) -> Encoded:
        if array.dtype.kind == "f" and (measurement := _as_measurement(np.asarray(array[rows]))):
            return measurement
        positions, values = array[rows].factorize()
        return _from_positions(_as_list(np.asarray(values)), positions, declared=False)

    return code


def _from_positions(values: list[Any], positions: NDArray[Any], declared: bool) -> Encoded:
    """pandas' codes count from 0, with -1 for NaN. Adding 1 unsigned cannot overflow a code."""
    codes = positions.view(f"u{positions.itemsize}") + 1
    return Encoded(values, codes, declared, has_nan=not codes.all())


def _encode_polars(series: Any) -> Encoded:
    import polars

    kind = series.dtype
    declared = isinstance(kind, polars.Enum) and len(kind.categories) <= _MOST_CATEGORIES
    if declared:
        values, positions = kind.categories.to_list(), series.to_physical()
    elif kind == polars.Categorical:
        # Its physical codes count the categories of every column in the process.
        distinct = series.drop_nulls().unique(maintain_order=True)
        values = distinct.to_list()
        positions = series.to_physical().replace_strict(distinct.to_physical(), range(len(values)))
    elif kind in (polars.String, polars.Enum):
        values = series.drop_nulls().unique(maintain_order=True).to_list()
        positions = series.cast(polars.String).cast(polars.Enum(values)).to_physical()
    elif kind.is_float() or kind.is_integer():
        present = _encode_array(series.drop_nulls().to_numpy())
        codes = np.zeros(len(series), np.uint32)
        codes[series.is_not_null().to_numpy()] = present.codes
        return Encoded(present.values, codes)
    else:
        return encode_cells(series.to_list())
    return Encoded(values, (positions.cast(polars.UInt32) + 1).fill_null(0).to_numpy(), declared)


def _encode_arrow(array: Any) -> Encoded:
    if hasattr(array, "combine_chunks"):
        array = array.combine_chunks()
    if array.type.num_fields or array.null_count == len(array):
        return encode_cells(array.to_pylist())
    if str(array.type) == "double" and (
        measurement := _as_measurement(array.to_numpy(zero_copy_only=False))
    ):
        return measurement
    declared = hasattr(array, "dictionary") and len(array.dictionary) <= _MOST_CATEGORIES
    if not declared:
        plain = array.dictionary_decode() if hasattr(array, "dictionary") else array
        array = plain.dictionary_encode()
    positions = array.indices.cast("int32").fill_null(-1).to_numpy()
    is_float = str(array.dictionary.type) in ("float", "halffloat")
    values = _as_list(array.dictionary.to_numpy()) if is_float else array.dictionary.to_pylist()
    return Encoded(values, positions + 1, declared)


def _sort_by_kind(values: Sequence[Any], column: rows_pb2.Column) -> NDArray[np.uint32]:
    """Adds each value to the texts, numbers or uncertain. Returns the new code of each old one."""
    texts: dict[int, str] = {}
    numbers: dict[int, float] = {}
    uncertain: list[int] = []
    for code, value in enumerate(values, 1):
        if type(value) is float and value == value:
            numbers[code] = value
        elif is_uncertain(value):
            uncertain.append(code)
            _add_uncertain(column, value)
        elif isinstance(plain := scalar(value), float):
            numbers[code] = plain
        elif plain:
            texts[code] = plain
        elif isinstance(value, float | np.floating):
            column.has_nan = True
    column.texts.extend(texts.values())
    column.numbers.extend(numbers.values())
    order = [*texts, *numbers, *uncertain]
    recoded = np.zeros(len(values) + 1, np.uint32)
    recoded[order] = np.arange(1, len(order) + 1)
    return recoded


def _add_uncertain(column: rows_pb2.Column, value: Any) -> None:
    """An invalid cell is sent as an unknown state, so that only its own row fails."""
    finding = column.uncertain.add(variable=column.name)
    try:
        set_value(finding, value)
    except InvalidQueryError:
        finding.one_of.states[:] = [reprlib.repr(value)]
