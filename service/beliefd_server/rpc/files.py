"""Files on their way in or out: they wait on disk, and are read or written a few at a time.

In a server that happens in another process, whose memory is charged to the budget as it grows.
"""

import errno
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

from beliefd.errors import BeliefdError, OverloadedError, QueryTooLargeError
from beliefd_server import limits
from beliefd_server.data.text import GZIP_MAGIC
from beliefd_server.resources.job import Job, format_bytes

_Result = TypeVar("_Result")

SMALL_BYTES = 4 * 2**20

# What a file may take outside the budget, so that a small budget still lets models register.
_SMALL_ALLOWANCE = 64 * 2**20
_LARGE_ALLOWANCE = 320 * 2**20


def isolated(
    job: Job,
    function: Callable[..., _Result],
    *arguments: Any,
    size: int,
    file: IO[bytes] | None = None,
    least_memory: int = 0,
    borrowed: int = 0,
) -> _Result:
    """`function(file, *arguments)`, or without a file `function(*arguments)`, within the budget.

    `size` is that of the file to read or write. A large one, of which there is one at a time, may
    take `borrowed` bytes that another budget has free. The function must be at a module's top
    level, and its arguments and result picklable.
    """
    budget, is_small = job.memory, max(size, _inflated_size(file, size)) <= SMALL_BYTES
    allowance = _SMALL_ALLOWANCE if is_small else _LARGE_ALLOWANCE + borrowed
    most = allowance + max(0, job.room() - budget.reserve)
    if least_memory > most:
        raise _too_large(f"at least {format_bytes(least_memory)}", most)
    with job.turn(budget.small_files if is_small else budget.large_files) as turn:
        if job.processes is None:
            return function(file, *arguments) if file else function(*arguments)

        def charge(taken: int) -> None:
            job.check()
            if taken > most:
                raise _too_large("more", most)
            if taken - allowance > turn.size:
                budget.grow(turn, taken - allowance)

        given = (_Contents(file), *arguments) if file else arguments
        return job.processes.run(function, given, charge)


def _inflated_size(file: IO[bytes] | None, size: int) -> int:
    """What a gzip file's last four bytes declare. If they lie, it gets the small allowance."""
    if file is None or size < 4:
        return 0
    is_gzipped = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    file.seek(size - 4)
    declared = int.from_bytes(file.read(4), "little")
    file.seek(0)
    return declared if is_gzipped else 0


class _Contents:
    """Pickles as a file in memory, and is in this process's memory only meanwhile."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __reduce__(self) -> tuple[type[BytesIO], tuple[bytes]]:
        return BytesIO, (self._file.read(),)


def _too_large(needed: str, most: int) -> QueryTooLargeError:
    return QueryTooLargeError(
        f"a file may take {format_bytes(most)} of memory to read or write, and this one needs "
        f"{needed}; make it smaller, or raise the server's --query-memory"
    )


@contextmanager
def spool() -> Iterator[IO[bytes]]:
    """An empty file, in memory while it is small. On disk it has no name, so none is left over."""
    try:
        with SpooledTemporaryFile(SMALL_BYTES) as file:
            yield file
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise OverloadedError("the server's temporary folder is full; try again shortly") from None


def write_file(pieces: Iterable[bytes], file: IO[bytes], refusal: type[BeliefdError]) -> int:
    """The file's size, with the file rewound. Stops reading as soon as it passes the limit."""
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > limits.MAX_FILE_BYTES:
            raise refusal(f"the file is over the limit of {format_bytes(limits.MAX_FILE_BYTES)}")
        file.write(piece)
    file.seek(0)
    return size
