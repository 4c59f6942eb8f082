"""Reading and writing a long table a part at a time, each on a thread of its own."""

import sys
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from queue import Full, Queue
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import numpy as np
import typer

from beliefd import StateColumn
from beliefd.text.formatting import first_few
from beliefd_server.cli.common.files import is_standard_stream
from beliefd_server.cli.common.output import complain, to_json
from beliefd_server.data.columns import Cells, Column
from beliefd_server.data.csv.writer import write_csv

if TYPE_CHECKING:
    from beliefd_server.data.pieces import TableFiles

Part = Mapping[str, Cells]
Write = Callable[[Part], None]
"""Adds rows. Every call gives the same headings."""

_Item = TypeVar("_Item")

_PARQUET = (".parquet", ".parq", ".pq")
_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".tsv", ".json", ".jsonl", ".gz", ".zip"}
_OTHER_FORMATS |= {".arrow", ".feather", ".orc", ".avro", ".zst", ".bz2", ".xz"}
_SECONDS_BETWEEN_CHECKS = 0.05


@contextmanager
def reading(path: Path, states: Any, **options: Any) -> Iterator["TableFiles"]:
    """A file, a folder, or standard input for `-`. The options are those of `TableFiles`."""
    from beliefd_server.data.pieces import TableFiles  # polars is slow to import

    source = sys.stdin.buffer if is_standard_stream(path) else path
    with closing(TableFiles(source, states, **options)) as files:
        if files.skipped:
            complain(f"note: not read, as not CSV or Parquet: {first_few(map(str, files.skipped))}")
        yield files


def read_ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The next item is made while the caller works on this one."""
    with ThreadPoolExecutor(1, "reader") as reader:
        coming = reader.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item


class TableOutput:
    """What `-o` and `--json` mean for a table. A file gets Parquet if so named, and else CSV."""

    def __init__(self, path: Path | None, json: bool) -> None:
        suffix = path.suffix.lower() if path else ""
        if suffix in _OTHER_FORMATS:
            raise typer.BadParameter(
                "the output is CSV or Parquet, so end its name in .csv or .parquet", param_hint="-o"
            )
        self.to_file = not is_standard_stream(path)
        self.shows_progress = self.to_file or not sys.stdout.isatty()
        """False where the rows themselves go to the terminal."""
        plain = _write_json if json and not self.to_file else _write_csv
        self._write = _write_parquet if suffix in _PARQUET else plain

    @contextmanager
    def writing(self, file: BinaryIO) -> Iterator[Write]:
        """At most one part waits, so a slow disk holds the caller back."""
        waiting: Queue[Part | None] = Queue(1)
        is_whole = False

        def parts() -> Iterator[Part]:
            yield from iter(waiting.get, None)
            if not is_whole:
                raise CancelledError  # or a closing bracket would pass the table off as whole

        with ThreadPoolExecutor(1, "writer") as writer:
            written = writer.submit(self._write, file, parts())

            def hand_over(part: Part | None) -> None:
                while not written.done():
                    with suppress(Full):
                        waiting.put(part, timeout=_SECONDS_BETWEEN_CHECKS)
                        return
                written.result()  # it ends early only by failing

            try:
                yield hand_over
                is_whole = True
            finally:
                hand_over(None)
            written.result()


def as_cells(answers: Mapping[str, Any], declared: Container[str] = ()) -> dict[str, Cells]:
    """An answer's columns, to be written. The `declared` have the same states in every part."""
    return {
        name: Column(name, cells.states, cells.codes, name in declared)
        if isinstance(cells, StateColumn)
        else cells
        for name, cells in answers.items()
    }


def _write_parquet(file: BinaryIO, parts: Iterable[Part]) -> None:
    from beliefd_server.data.parquet import write_parquet  # polars is slow to import

    write_parquet(file, parts)


def _write_csv(file: BinaryIO, parts: Iterable[Part]) -> None:
    for number, part in enumerate(parts):
        write_csv(file, part, header=not number)


def _write_json(file: BinaryIO, parts: Iterable[Part]) -> None:
    """One array, with an object for each row. It starts with the first part, not before."""
    separator = ""
    for number, part in enumerate(parts):
        file.write(b"" if number else b"[")
        for row in zip(*map(_as_list, part.values()), strict=True):
            file.write(f"{separator}\n{to_json(dict(zip(part, row, strict=True)))}".encode())
            separator = ","
    file.write(b"\n]\n")


def _as_list(cells: Cells) -> Any:
    if isinstance(cells, Column):
        return np.array([None, *cells.values], object).take(cells.codes).tolist()
    if isinstance(cells, np.ndarray):
        return cells.tolist()
    from beliefd_server.data.frames import as_text_or_numbers

    return as_text_or_numbers(cells).to_list()
