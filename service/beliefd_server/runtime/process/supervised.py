"""A worker's process, as its supervisor sees it."""

import os
from contextlib import suppress
from threading import Event, Lock, Thread

from beliefd_server.runtime.process.messages import Assignment, Heartbeat, Order, Stage
from beliefd_server.runtime.process.spawning import Child
from beliefd_server.runtime.telemetry.totals import Snapshot

PROGRAM = "beliefd_server.runtime.process.child"

_SILENT_SECONDS = 3.0
_FROZEN_SECONDS = 6.0
# A starting worker reads the command line's files itself, and keeps the GIL while it does.
_FROZEN_STARTING_SECONDS = 300.0
_THREAD_COUNTS = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")


class Supervised:
    """A thread of its own listens to it, since it may freeze halfway through a message."""

    def __init__(self, assignment: Assignment, news: Event) -> None:
        """`news` is set when it reaches a stage or ends."""
        cores = str(assignment.settings.usable_cores)
        self._child = Child(PROGRAM, {name: os.environ.get(name, cores) for name in _THREAD_COUNTS})
        self.process = self._child.process
        self.stage = Stage.STARTING
        self.metrics: Snapshot = []
        self.has_fresh_metrics = Event()
        self.has_fresh_metrics.set()
        self.has_ended = False
        self.cause: str | None = None
        """Why it ended, if that is known."""
        self.silence = 0.0
        """Seconds since it last showed progress. The supervisor adds to them."""
        self._news = news
        self._sending = Lock()
        self.send(assignment)
        self._listener = Thread(target=self._listen, name="listener", daemon=True)
        self._listener.start()

    @property
    def is_silent(self) -> bool:
        return self.stage is Stage.SERVING and self.silence > _SILENT_SECONDS

    @property
    def is_frozen(self) -> bool:
        is_serving = self.stage is Stage.SERVING
        return self.silence > (_FROZEN_SECONDS if is_serving else _FROZEN_STARTING_SECONDS)

    def send(self, message: Assignment | Order) -> None:
        with self._sending, suppress(OSError):  # the listener notices a death
            self._child.link.send(message)

    def ask_for_metrics(self) -> None:
        """Not twice: orders to a frozen worker would fill the link, and block the sender."""
        if self.has_fresh_metrics.is_set():
            self.has_fresh_metrics.clear()
            self.send(Order.SEND_METRICS)

    def end(self) -> int:
        """Kill it, unless it has ended, and give its exit status."""
        self.process.kill()
        self._listener.join()
        with self._sending:
            return self._child.end()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while not isinstance(message := self._child.link.recv(), str):
                self._hear(message)
            self.cause = message
        self.has_ended = True
        self.has_fresh_metrics.set()
        self._news.set()

    def _hear(self, message: Stage | Heartbeat) -> None:
        if isinstance(message, Stage):
            self.stage, self.silence = message, 0.0
            self._news.set()
            return
        if message.is_progressing:
            self.silence = 0.0
        if message.metrics is not None:
            self.metrics = message.metrics
        if message.was_ordered:
            self.has_fresh_metrics.set()
