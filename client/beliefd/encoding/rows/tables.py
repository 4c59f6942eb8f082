"""Finding the columns of a table, whichever library holds it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any, NamedTuple

from beliefd.encoding.rows.coding import Encoder, encode_cells, encoder_for, library_of
from beliefd.errors import InvalidQueryError

_FORMS = "rows are a data frame, a dict of columns, a list of dicts or a file's path"


class Table(NamedTuple):
    columns: dict[str, Encoder]
    rows: int
    cells_at_once: int = 2**21
    """How many cells to encode for one message."""
    index: Any = None
    """The labels that pandas has for the rows, which answers get too."""


def read_table(rows: Any) -> Table:
    if isinstance(rows, Table):
        return rows
    library = library_of(rows)
    if library == "polars" and hasattr(rows, "collect"):
        rows = rows.collect()
    if getattr(rows, "shape", ())[1:] == (0,):
        return Table({}, rows.shape[0], index=_index_of(rows))  # it has rows without columns
    if library == "polars" and hasattr(rows, "get_columns"):
        return _from_columns([(column.name, column) for column in rows.get_columns()])
    if library == "pyarrow" and hasattr(rows, "column_names"):
        return _from_columns(list(zip(rows.column_names, rows.columns, strict=True)))
    if fields := getattr(getattr(rows, "dtype", None), "names", None):
        return _from_columns([(name, rows[name]) for name in fields])
    if hasattr(rows, "items"):
        return _from_columns(list(rows.items()))
    if isinstance(rows, Iterable):
        return _from_records(list(rows))
    raise InvalidQueryError(f"{_FORMS}; got {type(rows).__name__}")


def with_column(table: Table, name: str, column: Any) -> Table:
    if not _is_column(column) or len(column) != table.rows:
        raise InvalidQueryError(
            f"{name.strip('()')} needs a value for each of the {table.rows:,} rows"
        )
    _shared_index([("the table", table.index), (name, _index_of(column))])
    return table._replace(columns={**table.columns, name: encoder_for(column)})


def with_index_levels(table: Table, named: Collection[str]) -> Table:
    """The levels of a pandas index that may show groups or disorder, as more columns."""
    index, levels = table.index, {}
    for at, name in enumerate(() if index is None else index.names):
        if index.nlevels > 1 or (name is not None and (str(name) in named or not index.is_unique)):
            levels[f"level_{at}" if name is None else str(name)] = index.get_level_values(at)
        elif index.dtype.kind in "Mm" and index.is_unique and not index.is_monotonic_increasing:
            levels["datetime_index" if name is None else str(name)] = index
    added = {
        name: encoder_for(level) for name, level in levels.items() if name not in table.columns
    }
    return table._replace(columns=added | table.columns)


def _from_columns(columns: list[tuple[Any, Any]]) -> Table:
    for name, column in columns:
        if not _is_column(column):
            raise InvalidQueryError(
                f"{_FORMS}, but {name!r} is of type {type(column).__name__} and not a column; "
                "put a single case in a list, or each column's values in one"
            )
        if len(column) != len(columns[0][1]):
            raise InvalidQueryError(
                f"column {name!r} has {len(column):,} rows, "
                f"but column {columns[0][0]!r} has {len(columns[0][1]):,}"
            )
    count = len(columns[0][1]) if columns else 0
    encoders = _by_name([(name, encoder_for(column)) for name, column in columns])
    index = _shared_index([(f"column {name!r}", _index_of(column)) for name, column in columns])
    return Table(encoders, count, index=index)


def _index_of(value: Any) -> Any:
    return getattr(value, "index", None) if library_of(value) == "pandas" else None


def _shared_index(indexes: list[tuple[str, Any]]) -> Any:
    """Columns are joined by position, so they must not have the same labels in another order."""
    labelled = [(name, index) for name, index in indexes if index is not None]
    first, shared = labelled[0] if labelled else ("", None)
    others = [(name, index) for name, index in labelled if not index.equals(shared)]
    for name, index in others:
        if index.isin(shared).any():
            raise InvalidQueryError(
                f"{first} and {name} label their rows differently; put them in one data frame, "
                "or call to_numpy() to join them by position"
            )
    return None if others else shared


def _is_column(column: Any) -> bool:
    return hasattr(column, "__len__") and not isinstance(column, str | bytes | Mapping | Set)


def _from_records(records: Sequence[Any]) -> Table:
    if unexpected := [kind for kind in set(map(type, records)) if not issubclass(kind, Mapping)]:
        raise InvalidQueryError(f"{_FORMS}, but one row is a {unexpected[0].__name__}")

    def encoder(key: Any) -> Encoder:
        return lambda rows: encode_cells([record.get(key) for record in records[rows]])

    keys = dict.fromkeys(chain.from_iterable(records))
    # Every column rereads the same dicts, so take few enough at a time to stay in the CPU's cache.
    cells = max(2**16, 256 * len(keys))
    return Table(_by_name([(key, encoder(key)) for key in keys]), len(records), cells)


def _by_name(columns: list[tuple[Any, Encoder]]) -> dict[str, Encoder]:
    named = {str(name): encoder for name, encoder in columns}
    if len(named) < len(columns):
        ((name, _),) = Counter(str(name) for name, _ in columns).most_common(1)
        raise InvalidQueryError(f"two columns are named {name!r}")
    return named
