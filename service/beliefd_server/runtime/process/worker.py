"""A worker: one registry, one memory budget and the gRPC and HTTP servers that share them."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import grpc
import psutil
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from beliefd_server import rpc
from beliefd_server.formats.folders import read_networks
from beliefd_server.pipeline import Deadlines, Pipeline
from beliefd_server.pipeline.bundles import Bundles
from beliefd_server.resources.admission import Admission
from beliefd_server.resources.isolation import Processes
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.calls.handler import GrpcHandler
from beliefd_server.runtime.calls.pools import CallPool
from beliefd_server.runtime.calls.reflection import reflection_methods
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.process.heap import bound_collection_pauses, share_heaps
from beliefd_server.runtime.process.kernels import compile_in_background, load_query_kernels
from beliefd_server.runtime.process.storage import open_registry
from beliefd_server.runtime.security.tls import Certificates
from beliefd_server.runtime.security.tokens import Tokens
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry import metrics
from beliefd_server.runtime.telemetry.calls import call_observers
from beliefd_server.runtime.telemetry.totals import Snapshot

if TYPE_CHECKING:
    from beliefd_server.runtime.http.server import HttpServer

_FILE_READERS = ("beliefd_server.formats.uploads", "beliefd_server.data.files")
_HEALTH_THREADS = 8
_LONGEST_AGE_MS = 2**31 - 1  # which gRPC takes for never
_CHORE_SECONDS = 0.25
_DRAIN_POLL_SECONDS = 0.02
_LAST_BYTES_SECONDS = 2.0
_OPTIONS = {
    # When calls come faster than Python can even refuse them, gRPC's core cancels the excess.
    # Its own limit makes a queue so long that callers give up before their turn.
    "grpc.server.max_pending_requests": 256,
    "grpc.server.max_pending_requests_hard_limit": 384,
    # Find callers that vanished without closing, and let callers do the same.
    "grpc.keepalive_time_ms": 120_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, addresses: list[Address]) -> None:
        share_heaps()
        self._server_threads: set[Thread] = set()
        self._settings = settings
        self._addresses = addresses
        self._budget = MemoryBudget(settings.budgets.query, cores=settings.usable_cores)
        self._tokens = Tokens(settings.tokens_file) if settings.tokens_file else None
        self._certificates = (
            Certificates(settings.tls_cert, settings.tls_key, settings.tls_client_ca)
            if settings.tls_cert and settings.tls_key
            else None
        )
        self._file_processes = Processes(_FILE_READERS)
        self._admission = Admission(self._budget, settings.max_streams, self._file_processes)
        self._observers = call_observers()
        self._pipeline = Pipeline(
            self._admission,
            Deadlines(settings.default_deadline, settings.stream_deadline, settings.stall_timeout),
            identify=self._tokens.identify if self._tokens else None,
            observers=self._observers,
        )
        gates = self._admission.gates
        self._pools = {kind: CallPool(kind, gate.limit) for kind, gate in gates.items()}
        self._http: HttpServer | None = None
        self._health = health.HealthServicer()
        self._process = psutil.Process()

    def prepare(self, files: Sequence[Path]) -> None:
        """Do all that takes time, and register the models in the files."""
        if self._settings.precompile:
            compile_in_background(self._settings.usable_cores)
        self._file_processes.warm()
        networks = read_networks(files)
        self._registry = open_registry(self._settings, self._budget)
        if networks:
            log.info("models registered", extra={"versions": self._registry.register_all(networks)})
        load_query_kernels()
        if loaded := self._registry.preload():
            log.info("labelled versions loaded", extra={"versions": loaded})
        methods = rpc.methods(self._registry)
        methods.append(Bundles(methods, self._pipeline, self._pools["query"].submit).method())
        self._http = self._build_http(methods)
        self._server = self._build_server(methods)
        bound_collection_pauses()

    def listen(self) -> None:
        for address in map(str, self._addresses):
            try:
                if self._certificates:
                    self._server.add_secure_port(address, self._certificates.credentials())
                else:
                    self._server.add_insecure_port(address)
            except RuntimeError:
                raise StartupError(f"cannot listen on {address}; is it in use?") from None
        others = set(threading.enumerate())
        self._server.start()
        self._server_threads = set(threading.enumerate()) - others
        if self._http:
            self._http.start()
        _repeat(self._do_chores, _CHORE_SECONDS)

    def is_progressing(self) -> bool:
        """That this runs at all shows that the process does, and that no thread hogs the GIL."""
        is_listening = not self._server_threads or any(map(Thread.is_alive, self._server_threads))
        is_listening &= not self._http or self._http.is_progressing()
        return is_listening and not self._admission.is_stuck

    def drain(self) -> None:
        """Say that it is not ready, stop taking calls, and let those that are running finish."""
        self._health.enter_graceful_shutdown()
        time.sleep(self._settings.drain_delay)
        deadline = time.monotonic() + self._settings.drain_timeout + _LAST_BYTES_SECONDS
        if self._http:
            self._http.stop()
        stopped = self._server.stop(self._settings.drain_timeout)
        # A health watch never ends by itself, so gRPC's own wait may last the whole timeout.
        while not stopped.wait(_DRAIN_POLL_SECONDS) and (
            self._admission.running or self._admission.queued
        ):
            pass
        if not stopped.wait(_LAST_BYTES_SECONDS):
            self._server.stop(None)
        if self._http:
            self._http.wait(deadline - time.monotonic())
        self._registry.close()
        for observer in self._observers:
            observer.close()
        self._file_processes.close()

    def snapshot(self) -> Snapshot:
        self._measure()
        return list(metrics.REGISTRY.collect())

    def _build_server(self, methods: list[rpc.Method]) -> grpc.Server:
        services = sorted({method.service for method in methods})
        methods = [*methods, *reflection_methods([*services, health.SERVICE_NAME])]
        handler = GrpcHandler(methods, self._pipeline, self._pools)
        options = _OPTIONS | {"grpc.so_reuseport": int(self._settings.workers > 1)}
        # With no grace period set, the calls that are running on an aged connection all finish.
        age = round(self._settings.max_connection_age * 1000) or _LONGEST_AGE_MS
        options["grpc.max_connection_age_ms"] = min(age, _LONGEST_AGE_MS)
        # Other calls run in a `CallPool`, which leaves the server's own pool to health checks.
        pool = ThreadPoolExecutor(_HEALTH_THREADS, "health")
        server = grpc.server(pool, [handler], options=list(options.items()))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        for service in services:
            self._health.set(service, health_pb2.HealthCheckResponse.SERVING)
        return server

    def _build_http(self, methods: list[rpc.Method]) -> "HttpServer | None":
        settings = self._settings
        if settings.http_listen is None:
            return None
        from beliefd_server.runtime.http.application import Application
        from beliefd_server.runtime.http.server import HttpServer

        application = Application(methods, self._pipeline, self._pools, settings)
        return HttpServer(application, settings, self._certificates)

    def _do_chores(self) -> None:
        if self._tokens:
            self._tokens.reload()
        if self._certificates:
            self._certificates.reload()

    def _measure(self) -> None:
        metrics.CALLS_IN_FLIGHT.set(self._admission.running)
        metrics.CALLS_QUEUED.set(self._admission.queued)
        metrics.QUERY_MEMORY.labels("leased").set(self._budget.leased)
        metrics.QUERY_MEMORY.labels("unsent").set(self._budget.unsent)
        metrics.QUERY_MEMORY.labels("spare").set(self._budget.spare)
        metrics.QUERY_MEMORY_LIMIT.set(self._budget.limit)
        metrics.RESIDENT_MEMORY.set(
            self._process.memory_info().rss + self._file_processes.resident()
        )


def _repeat(task: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        while True:
            try:
                task()
            except Exception:
                log.exception("a background task failed")
            time.sleep(seconds)

    Thread(target=loop, name=task.__name__, daemon=True).start()
