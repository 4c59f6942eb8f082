"""The files of a table that a folder holds, as Spark, Dask and Arrow write them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from beliefd.errors import InvalidQueryError

_SUFFIXES = {"", ".csv", ".tsv", ".parquet", ".parq", ".pq"}
_TRANSACTION_LOGS = ("_delta_log", ".hoodie")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    path: Path
    keys: dict[str, str | None]
    """The columns that its folders stand for, as `region=north` does."""


def find_parts(folder: Path, left_out: Path | None = None) -> tuple[list[Part], list[Path]]:
    """The data files by name, with part-2 before part-10; and the files of other kinds."""
    if any((folder / name).is_dir() for name in _TRANSACTION_LOGS):
        raise InvalidQueryError(
            f"{folder} has a transaction log, so its files may hold deleted rows; "
            "export the table as plain Parquet"
        )
    parts, others = [], []
    for path in _files_under(folder):
        if left_out and path.resolve() == left_out.resolve():
            continue
        if Path(path.name.lower().removesuffix(".gz")).suffix not in _SUFFIXES:
            others.append(path)
        elif path.stat().st_size:  # Spark leaves an empty file for an empty partition
            parts.append(Part(path, _keys(path.relative_to(folder).parent)))
    if not parts:
        raise InvalidQueryError(f"{folder} holds no CSV or Parquet file")
    return parts, others


def _files_under(folder: Path) -> Iterator[Path]:
    """Writers mark their own bookkeeping with a leading dot or underscore."""
    for path in sorted(folder.iterdir(), key=_natural_order):
        if not path.name.startswith((".", "_")) or (path.is_dir() and "=" in path.name):
            yield from _files_under(path) if path.is_dir() else [path]


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(each) if at % 2 else each for at, each in enumerate(pieces)], path.name


def _keys(folders: Path) -> dict[str, str | None]:
    pairs = (name.partition("=") for name in folders.parts if "=" in name)
    return {
        unquote(key): None if value == _NULL_PARTITION else unquote(value)
        for key, _, value in pairs
    }
