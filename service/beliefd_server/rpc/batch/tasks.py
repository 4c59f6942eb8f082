"""Cutting a block of rows into tasks, each for one thread and one message."""

from collections.abc import Iterator

_ANSWER_BYTES = 2**21
_EVIDENCE_CELLS = 2**21
_MOST_ROWS = 2**15
_FEWEST_ROWS = 64


def split(rows: int, columns: int, answer_bytes: int, cores: int) -> Iterator[tuple[int, int]]:
    """Each task's start and stop: one, even for no rows. `answer_bytes` are those of one row."""
    most = min(_MOST_ROWS, _ANSWER_BYTES // answer_bytes, _EVIDENCE_CELLS // (columns or 1))
    share = max(-(-rows // cores), _FEWEST_ROWS)
    step = max(min(most, share), 1)
    for start in range(0, rows or 1, step):
        yield start, min(start + step, rows)
