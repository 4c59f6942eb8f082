"""Printing for people and for programs. A name is always text, never markup or a control code."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from beliefd.results.mixture import Mixture
from beliefd.text.formatting import printable

if TYPE_CHECKING:
    from beliefd.results.base import Answer

_BAR_WIDTH = 24
_EIGHTHS = " ▏▎▍▌▋▊▉"
_WIDEST_PADDED_CELL = 48


def say(*lines: str) -> None:
    """Print each argument as one line."""
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
    sys.stdout.flush()


def complain(message: str) -> None:
    """Print an error, a warning or a note, apart from the answer."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def print_json(value: object) -> None:
    say(to_json(value))


def to_json(value: object) -> str:
    """Arrays become lists, and numbers that JSON lacks become null."""
    return json.dumps(_plain(value), allow_nan=False)


def print_answer(answer: "Answer", **fields: object) -> None:
    """Print an answer as JSON, led by the version that gave it."""
    source = {"model": answer.model_id, "version": answer.version, "digest": answer.digest}
    followed = {"followed_policy": answer.followed_policy} if answer.followed_policy else {}
    print_json({**source, **followed, **fields})


def mention_policy(followed: Sequence[str]) -> None:
    if followed:
        complain(f"note: with the best policy for {', '.join(followed)}")


def print_table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> None:
    """Print aligned columns. An unusually long cell pushes its own row along, and is never cut."""
    table = [[printable(str(cell)) for cell in row] for row in (headings, *rows) if row]
    widths = [
        max((size for size in map(width, column) if size <= _WIDEST_PADDED_CELL), default=0)
        for column in zip(*table, strict=True)
    ]
    say(*("  ".join(map(_pad, row, widths)).rstrip() for row in table))


def width(text: str) -> int:
    """How many columns the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def bar(fraction: float) -> str:
    full, eighths = divmod(round(fraction * _BAR_WIDTH * 8), 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return "#" * full
    return "█" * full + _EIGHTHS[eighths].strip()


def _pad(cell: str, columns: int) -> str:
    return cell + " " * (columns - width(cell))


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mixture):
        value = value.to_dict()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
