"""Cutting the long tables out of a JSON model, which as Python lists take many times their size."""

import json
import re
import secrets
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from beliefd_server.network.validation import check_entry_count

# No string can hold this, as its quotes are not escaped.
_LONG_TABLE = re.compile(rb'"table"\s*+:\s*+\[([-+.,0-9eE \t\r\n]{4096,}+)\]')
_PIECE_BYTES = 2**20


def cut_tables(data: bytes) -> tuple[bytes, dict[str, NDArray[np.float64]]]:
    """The text with a string in place of each long table, and the tables by those strings.

    Lines keep their numbers. A model with too many entries is refused before any is read.
    """
    spans = [found.span(1) for found in _LONG_TABLE.finditer(data)]
    counts = [data.count(b",", *span) + 1 for span in spans]
    check_entry_count(sum(counts))
    parts, tables, done = [], {}, 0
    for (start, end), count in zip(spans, counts, strict=True):
        with suppress(ValueError, OverflowError):  # it stays, for the parser to name its fault
            tables[key := secrets.token_hex(16)] = _read(data, start, end, count)
            lines = b"\n" * data.count(b"\n", start, end)
            parts += [data[done : start - 1], f'"{key}"'.encode(), lines]
            done = end + 1
    return b"".join([*parts, data[done:]]), tables


def _read(data: bytes, start: int, end: int, count: int) -> NDArray[np.float64]:
    table, filled = np.empty(count), 0
    while start <= end:
        comma = data.find(b",", start + _PIECE_BYTES, end)
        stop = end if comma < 0 else comma
        numbers = json.loads(b"[%b]" % data[start:stop])
        table[filled : filled + len(numbers)] = numbers
        filled, start = filled + len(numbers), stop + 1
    if filled != count:
        raise ValueError("a comma has no number beside it")
    return table
