"""The worker's side: a few warm processes, each used by one call at a time."""

import selectors
import socket
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cached_property
from multiprocessing import get_context
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakSet

import psutil

from beliefd.errors import OverloadedError, QueryTooLargeError
from beliefd_server.resources.isolation import inside
from beliefd_server.resources.isolation.channel import POLL_SECONDS, Channel

_Result = TypeVar("_Result")

Check = Callable[[int], None]
"""Is given the bytes that the work has taken so far, and raises to stop it."""

_KEPT_IDLE = 2
_GROWTH_KEPT_BYTES = 64 * 2**20


class Processes:
    """Each has a pool to itself, since killing one of a pool's processes breaks the whole pool."""

    def __init__(self, preloaded: Sequence[str] = ()) -> None:
        # The pools' resource tracker would print that it cleaned up after a killed worker.
        sys.warnoptions.append("ignore:resource_tracker")
        self._preloaded = preloaded
        self._idle: list[_Process] = []
        self._all: WeakSet[_Process] = WeakSet()
        self._lock = Lock()

    def warm(self) -> None:
        """Start the first process, without waiting for it."""
        with self._lock:
            self._fill(1)

    def resident(self) -> int:
        with self._lock:
            return sum(process.own_bytes() for process in self._all)

    def run(
        self, function: Callable[..., _Result], arguments: Sequence[Any], check: Check
    ) -> _Result:
        """The function must be importable, and its arguments and result picklable."""
        process = self._take()
        try:
            result: _Result = process.run(function, arguments, check)
        finally:
            self._put_back(process)
        return result

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> "_Process":
        """Leaves one idle, so that a small file need not wait for a process to start."""
        with self._lock:
            for process in [each for each in self._idle if each.has_died()]:
                self._idle.remove(process)
                process.close()
            self._fill(_KEPT_IDLE)
            return self._idle.pop()

    def _fill(self, count: int) -> None:
        while len(self._idle) < count:
            try:
                process = _Process(self._preloaded)
            except OSError as error:
                raise OverloadedError(
                    f"the server cannot start a process for files: {error.strerror}"
                ) from None
            self._all.add(process)
            self._idle.insert(0, process)

    def _put_back(self, process: "_Process") -> None:
        with self._lock:
            if process.is_reusable():
                self._idle.append(process)
                if len(self._idle) <= _KEPT_IDLE:
                    return
                process = self._idle.pop(0)
        process.close()


class _Process:
    """A pool of one, and a socket for the values.

    The pool's own pipe would copy a value whole while holding the GIL, and could not be watched.
    """

    def __init__(self, preloaded: Sequence[str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(POLL_SECONDS)
        with theirs:
            self._pool = ProcessPoolExecutor(
                1, get_context("spawn"), inside.start, (theirs, preloaded)
            )
            self._started = self._pool.submit(inside.introduce)
        self._is_busy = False

    def run(self, function: Callable[..., Any], arguments: Sequence[Any], check: Check) -> Any:
        try:
            _wait_for(self._started, lambda: check(0))
            process, resting = self._identity
            channel = Channel(
                self._socket, lambda got: check(inside.own_bytes(process) - resting + got)
            )
            self._is_busy = True
            outcome = self._pool.submit(inside.compute)
            channel.send((function, arguments))
            if not (results := channel.receive()):
                _wait_for(outcome, channel.poll)
                self._is_busy = False
                outcome.result()
        except (BrokenProcessPool, ConnectionError, EOFError, psutil.NoSuchProcess):
            self._is_busy = True
            # Not an error to retry: it would happen again, on the next replica.
            raise QueryTooLargeError(
                "the process that handled the file died: the file is damaged, or needs more "
                "memory than the machine has free"
            ) from None
        self._is_busy = False
        return results[0]

    def has_died(self) -> bool:
        """Of an idle one, which sends nothing: its socket is readable only once it has closed."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            return bool(selector.select(0))

    def is_reusable(self) -> bool:
        """One that has grown is not, as a new process is the sure way to get the memory back."""
        if self._is_busy or self.has_died():
            return False
        return not self._started.done() or self.own_bytes() - self._identity[1] < _GROWTH_KEPT_BYTES

    def own_bytes(self) -> int:
        with suppress(BrokenProcessPool, psutil.NoSuchProcess):
            return inside.own_bytes(self._identity[0]) if self._started.done() else 0
        return 0

    def close(self) -> None:
        if self._is_busy:
            with suppress(BrokenProcessPool, psutil.NoSuchProcess):
                self._identity[0].kill()
        self._socket.close()
        self._pool.shutdown(wait=False)

    @cached_property
    def _identity(self) -> tuple[psutil.Process, int]:
        """The process, once it has started, and its memory at rest."""
        pid, resting = self._started.result()
        return psutil.Process(pid), resting


def _wait_for(future: Future[Any], poll: Callable[[], None]) -> None:
    while not wait([future], POLL_SECONDS).done:
        poll()
