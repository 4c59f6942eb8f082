"""Writing a long table a part at a time."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import typer

from beliefd_server.cli.common.files import is_standard_stream
from beliefd_server.cli.common.output import to_json
from beliefd_server.data.columns import Column
from beliefd_server.data.csv.writer import Cells, write_csv

Write = Callable[[Mapping[str, Cells]], None]
"""Adds rows. Every call gives the same headings."""

_OTHER_FORMATS = (".parquet", ".xlsx", ".xls", ".ods", ".tsv", ".json", ".jsonl", ".gz", ".zip")


class TableOutput:
    """What `-o` and `--json` mean for a table. A file gets CSV, and must be named to match."""

    def __init__(self, path: Path | None, json: bool) -> None:
        if path and path.suffix.lower() in _OTHER_FORMATS:
            raise typer.BadParameter("the output is CSV, so end its name in .csv", param_hint="-o")
        self.to_file = not is_standard_stream(path)
        self.shows_progress = self.to_file or not sys.stdout.isatty()
        """False where the rows themselves go to the terminal."""
        self._is_json = json and not self.to_file

    def writing(self, file: BinaryIO) -> AbstractContextManager[Write]:
        return _json_table(file) if self._is_json else _csv_table(file)


@contextmanager
def _csv_table(file: BinaryIO) -> Iterator[Write]:
    is_first = True

    def write(columns: Mapping[str, Cells]) -> None:
        nonlocal is_first
        write_csv(file, columns, header=is_first)
        is_first = False

    yield write


@contextmanager
def _json_table(file: BinaryIO) -> Iterator[Write]:
    """One array, with an object for each row."""
    separator = ""

    def write(columns: Mapping[str, Cells]) -> None:
        nonlocal separator
        for row in zip(*map(_as_list, columns.values()), strict=True):
            file.write(f"{separator}\n{to_json(dict(zip(columns, row, strict=True)))}".encode())
            separator = ","

    file.write(b"[")
    yield write
    file.write(b"\n]\n")


def _as_list(cells: Cells) -> Any:
    if isinstance(cells, Column):
        cells = np.array([None, *cells.values], object).take(cells.codes)
    return cells.tolist()
