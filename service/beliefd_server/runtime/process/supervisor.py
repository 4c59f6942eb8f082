"""Several workers on one port, each replaced when it dies."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

from prometheus_client.core import Metric
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.process.spawning import Child
from beliefd_server.runtime.settings import Settings

_RETRY_SECONDS = 2.0
_EXIT_SECONDS = 4.0

log = logging.getLogger(__name__)


class Assignment(NamedTuple):
    settings: Settings
    addresses: list[Address]
    files: Sequence[Path]
    metrics_folder: Path


class Stage(Enum):
    """What a worker reports. One that cannot start sends the reason in words."""

    STARTING = auto()
    PREPARED = auto()
    SERVING = auto()
    DRAINING = auto()


class Supervisor:
    """It answers no call itself, and so imports neither gRPC nor the engine."""

    def __init__(self, settings: Settings, addresses: list[Address]) -> None:
        if sys.platform != "linux":
            raise StartupError("--workers needs Linux, which spreads a port's connections")
        self.restarts = 0
        self._settings = settings
        self._addresses = addresses
        self._metrics = TemporaryDirectory(prefix="beliefd-metrics-", ignore_cleanup_errors=True)
        self._metrics_lock = Lock()
        self._stages: dict[Child, Stage] = {}
        self._stage = Stage.STARTING
        self._next_start = 0.0

    @property
    def serving(self) -> int:
        if self._stage is not Stage.SERVING:
            return 0
        return list(self._stages.values()).count(Stage.SERVING)

    def prepare(self, files: Sequence[Path]) -> None:
        """Only the first worker registers the files: a replacement would undo later versions."""
        for position in range(self._settings.workers):
            self._start(() if position else files)
        self._wait_for(Stage.PREPARED)

    def listen(self) -> None:
        for child in self._stages:
            _let_listen(child)
        self._wait_for(Stage.SERVING)
        self._stage = Stage.SERVING

    def tend(self, seconds: float) -> None:
        self._hear(seconds)
        if len(self._stages) < self._settings.workers and time.monotonic() >= self._next_start:
            try:
                _let_listen(self._start(()))
            except OSError as error:
                log.error("cannot start a worker", extra={"cause": error.strerror})
                self._next_start = time.monotonic() + _RETRY_SECONDS

    def drain(self) -> None:
        self._stage = Stage.DRAINING
        for child in self._stages:
            child.process.terminate()
        allowed = self._settings.drain_delay + self._settings.drain_timeout + _EXIT_SECONDS
        deadline = time.monotonic() + allowed
        while self._stages and (remaining := deadline - time.monotonic()) > 0:
            self._hear(remaining)

    def close(self) -> None:
        for child in self._stages:
            child.end()
        self._metrics.cleanup()

    def collect(self) -> Iterator[Metric]:
        """Workers count in files, so what a dead one counted stays counted."""
        with self._metrics_lock:
            families = MultiProcessCollector(None, self._metrics.name).collect()  # type: ignore[no-untyped-call]
        yield from families

    def _start(self, files: Sequence[Path]) -> Child:
        folder = self._metrics.name
        child = Child("beliefd_server.runtime.process.child", {"PROMETHEUS_MULTIPROC_DIR": folder})
        self._stages[child] = Stage.STARTING
        with suppress(ConnectionError):  # `_hear` notices a death
            child.link.send(Assignment(self._settings, self._addresses, files, Path(folder)))
        return child

    def _wait_for(self, stage: Stage) -> None:
        while set(self._stages.values()) != {stage}:
            self._hear(None)

    def _hear(self, seconds: float | None) -> None:
        has_news = wait([child.link for child in self._stages], seconds)
        for child in [child for child in self._stages if child.link in has_news]:
            try:
                report = child.link.recv()
            except (EOFError, OSError):
                report = None
            if isinstance(report, Stage):
                self._stages[child] = report
            else:
                self._bury(child, report)

    def _bury(self, child: Child, cause: str | None) -> None:
        stage = self._stages.pop(child)
        status = child.end()
        with self._metrics_lock:
            mark_process_dead(child.process.pid, self._metrics.name)  # type: ignore[no-untyped-call]
        if self._stage is Stage.STARTING:
            raise StartupError(cause or f"a worker ended with status {status} while starting")
        if self._stage is Stage.SERVING:
            self.restarts += 1
            fields = {"worker": child.process.pid, "status": status, "cause": cause}
            log.error("a worker ended; replacing it", extra=fields)
            if stage in (Stage.STARTING, Stage.PREPARED):
                self._next_start = time.monotonic() + _RETRY_SECONDS


def _let_listen(child: Child) -> None:
    with suppress(ConnectionError):
        child.link.send(True)
