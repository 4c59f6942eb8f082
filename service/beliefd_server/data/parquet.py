"""Reading and writing Parquet, some rows at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from beliefd_server.data.columns import Cells
from beliefd_server.data.frames import as_series

PARQUET_MAGIC = b"PAR1"

_CELLS_AT_ONCE, _ROWS_AT_ONCE = 2**22, 2**18


class ParquetFile:
    layout = None

    def __init__(self, file: IO[bytes]) -> None:
        self._table = pl.scan_parquet(file)
        schema = self._table.collect_schema()
        self.names, self.types = schema.names(), schema.dtypes()
        self.count: int = self._table.select(pl.len()).collect().item()

    def frames(self, used: Sequence[int]) -> Iterator[tuple[int, pl.DataFrame]]:
        """These columns in consecutive rows, and how many rows those are. There is always one."""
        is_whole = len(used) == len(self.names)
        table = self._table if is_whole else self._table.select([pl.nth(at) for at in used])
        step = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(len(used), 1))
        for start in range(0, max(self.count, 1), step):
            yield min(step, self.count - start), table.slice(start, step).collect()


def write_parquet(file: IO[bytes], parts: Iterable[Mapping[str, Cells]]) -> None:
    """Consecutive rows, as one file. A categorical becomes a dictionary, and NaN a null."""
    frames = (pl.DataFrame({name: as_series(part[name]) for name in part}) for part in parts)
    if (first := next(frames, None)) is not None:
        schema, every = first.schema, chain([first], frames)
        try:
            register_io_source(lambda *_: every, schema=schema).sink_parquet(file)
        except pl.exceptions.PolarsError as error:  # as which it reports a full disk
            raise OSError(f"the Parquet file cannot be written: {str(error)[:200]}") from None
