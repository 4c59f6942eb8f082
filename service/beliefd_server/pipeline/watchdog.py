"""The thread that stops the calls which nobody is waiting for."""

import os
from threading import Lock, Thread
from time import monotonic, sleep

from beliefd_server.pipeline.active import ActiveCall

WATCH_SECONDS = 0.02
_LINGER_SECONDS = 10.0


class Watchdog:
    """It polls, because a callback or a timer for each call would slow the quick ones.

    The thread ends when it has nothing to watch, so an idle process does not wake for it.
    """

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def add(self, call: ActiveCall, stall_timeout: float) -> None:
        self._calls[call] = stall_timeout
        if self._running.acquire(blocking=False):
            try:
                Thread(target=self._run, name="watchdog", daemon=True).start()
            except RuntimeError:  # the system is out of threads; the next call tries again
                self._running.release()

    def remove(self, call: ActiveCall) -> None:
        self._calls.pop(call, None)

    def _reset(self) -> None:
        self._calls: dict[ActiveCall, float] = {}
        self._running = Lock()

    def _run(self) -> None:
        while True:
            until = monotonic() + _LINGER_SECONDS
            try:
                while (now := monotonic()) < until or self._calls:
                    for call, stall_timeout in self._calls.copy().items():
                        call.watch(now, stall_timeout)
                    sleep(WATCH_SECONDS)
            finally:
                self._running.release()
            # A call that came just now found the lock taken, and started no thread.
            if not (self._calls and self._running.acquire(blocking=False)):
                return


WATCHDOG = Watchdog()
