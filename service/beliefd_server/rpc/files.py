"""Files on their way in or out: they wait on disk, and only a few are ever in memory at once.

A file takes many times its size to read or write, and how much is known only afterwards.
"""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from threading import Lock
from time import monotonic
from typing import IO

from beliefd.errors import BeliefdError, OverloadedError
from beliefd_server import limits
from beliefd_server.resources.job import Job, format_bytes

SMALL_BYTES = 4 * 2**20

_POLL_SECONDS = 0.05


class FileLimiter:
    """Lets one small file and one large one through at a time, so a small one never waits long."""

    def __init__(self) -> None:
        self._small, self._large = Lock(), Lock()

    @contextmanager
    def take(self, size: int, job: Job) -> Iterator[None]:
        slots = self._small if size <= SMALL_BYTES else self._large
        start = monotonic()
        try:
            while not slots.acquire(timeout=_POLL_SECONDS):
                job.check()
        finally:
            job.waited += monotonic() - start
        try:
            job.check()
            yield
        finally:
            slots.release()


# They guard the memory of the process, so they belong to it.
MODEL_FILES = FileLimiter()
DATA_FILES = FileLimiter()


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
