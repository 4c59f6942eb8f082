"""The workers on one port, each replaced when it dies or freezes."""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event, Lock
from time import monotonic

from prometheus_client.core import Metric

from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.process.messages import HEARTBEAT_SECONDS, Assignment, Order, Stage
from beliefd_server.runtime.process.supervised import Supervised
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry.totals import Snapshot, total, with_dead

_RETRY_SECONDS = 2.0
_EXIT_SECONDS = 4.0
_METRICS_SECONDS = 2.0

log = logging.getLogger(__name__)


class Supervisor:
    """It answers no call itself, and so imports neither gRPC nor the engine."""

    def __init__(self, settings: Settings, addresses: list[Address]) -> None:
        if settings.workers > 1 and sys.platform != "linux":
            raise StartupError("--workers needs Linux, which spreads a port's connections")
        self.restarts = 0
        self._settings = settings
        self._addresses = addresses
        self._workers: tuple[Supervised, ...] = ()
        self._counted_by_dead: Snapshot = []
        self._burying = Lock()
        self._scraping = Lock()
        self._news = Event()
        self._stage = Stage.STARTING
        self._next_start = 0.0
        self._last_look = monotonic()

    @property
    def serving(self) -> int:
        if self._stage is not Stage.SERVING:
            return 0
        return sum(each.stage is Stage.SERVING and not each.is_silent for each in self._workers)

    @property
    def is_alive(self) -> bool:
        workers = self._workers
        return not workers or not all(each.is_silent for each in workers)

    def prepare(self, files: Sequence[Path]) -> None:
        """Only the first worker registers the files: a replacement would undo later versions."""
        for position in range(self._settings.workers):
            self._start(() if position else files)
        self._wait_for(Stage.PREPARED)

    def listen(self) -> None:
        for worker in self._workers:
            worker.send(Order.LISTEN)
        self._wait_for(Stage.SERVING)
        self._stage = Stage.SERVING

    def tend(self, seconds: float) -> None:
        self._look(seconds)
        if len(self._workers) < self._settings.workers and monotonic() >= self._next_start:
            try:
                self._start(()).send(Order.LISTEN)
            except OSError as error:
                log.error("cannot start a worker", extra={"cause": error.strerror})
                self._next_start = monotonic() + _RETRY_SECONDS

    def drain(self) -> None:
        self._stage = Stage.DRAINING
        for worker in self._workers:
            worker.process.terminate()
        allowed = self._settings.drain_delay + self._settings.drain_timeout + _EXIT_SECONDS
        deadline = monotonic() + allowed
        while self._workers and monotonic() < deadline:
            self._look(HEARTBEAT_SECONDS)

    def close(self) -> None:
        for worker in self._workers:
            worker.end()

    def collect(self) -> Iterator[Metric]:
        """A worker that does not answer in time counts with what it sent last."""
        with self._scraping:
            asked = [each for each in self._workers if not each.is_silent and not each.has_ended]
            for worker in asked:
                worker.ask_for_metrics()
            deadline = monotonic() + _METRICS_SECONDS
            for worker in asked:
                worker.has_fresh_metrics.wait(deadline - monotonic())
        with self._burying:
            snapshots = [self._counted_by_dead, *(each.metrics for each in self._workers)]
        return total(snapshots)

    def _start(self, files: Sequence[Path]) -> Supervised:
        worker = Supervised(Assignment(self._settings, self._addresses, files), self._news)
        self._workers += (worker,)
        return worker

    def _wait_for(self, stage: Stage) -> None:
        while any(worker.stage is not stage for worker in self._workers):
            self._look(HEARTBEAT_SECONDS)

    def _look(self, seconds: float) -> None:
        self._news.wait(seconds)
        self._news.clear()
        # If the whole machine or container was paused, the workers were not silent by choice.
        elapsed = min(monotonic() - self._last_look, 2 * HEARTBEAT_SECONDS)
        self._last_look = monotonic()
        for worker in self._workers:
            worker.silence += elapsed
            if worker.has_ended:
                self._bury(worker, worker.cause)
            elif worker.is_frozen:
                self._bury(worker, f"a worker made no progress for {worker.silence:.0f} s")

    def _bury(self, worker: Supervised, cause: str | None) -> None:
        status = worker.end()
        with self._burying:
            self._workers = tuple(each for each in self._workers if each is not worker)
            self._counted_by_dead = with_dead(self._counted_by_dead, worker.metrics)
        if self._stage is Stage.STARTING:
            raise StartupError(cause or f"a worker ended with status {status} while starting")
        if self._stage is Stage.SERVING:
            self.restarts += 1
            fields = {"worker": worker.process.pid, "status": status, "cause": cause}
            log.error("a worker ended; replacing it", extra=fields)
            if worker.stage in (Stage.STARTING, Stage.PREPARED):
                self._next_start = monotonic() + _RETRY_SECONDS
