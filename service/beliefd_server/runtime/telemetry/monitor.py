"""The HTTP port for operators: /metrics, /healthz and /readyz."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, Protocol

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from beliefd_server.runtime.addresses import Address, cannot_listen

_TEXT = "text/plain; version=0.0.4; charset=utf-8"


class Monitored(Protocol):
    """The supervisor of the workers."""

    restarts: int

    @property
    def serving(self) -> int:
        """How many workers take new calls."""

    @property
    def is_alive(self) -> bool:
        """False while every worker is frozen."""

    def collect(self) -> Iterator[Metric]: ...


class _Summary(Collector):
    def __init__(self, service: Monitored) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        yield GaugeMetricFamily("beliefd_ready", "1 while taking calls.", service.serving > 0)
        yield GaugeMetricFamily("beliefd_workers", "Workers that take calls.", service.serving)
        yield CounterMetricFamily("beliefd_worker_restarts", "Workers replaced.", service.restarts)
        yield from service.collect()


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64
    pages: dict[str, Callable[[], tuple[HTTPStatus, bytes]]]

    def __init__(self, address: Address) -> None:
        self.address_family = address.family
        super().__init__((address.host, address.port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path.partition("?")[0])
        status, body = page() if page else (HTTPStatus.NOT_FOUND, b"/metrics /healthz /readyz\n")
        self.send_response(status)
        self.send_header("Content-Type", _TEXT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_: Any) -> None:
        """Probes come every few seconds, and would drown the log."""


@contextmanager
def monitor(address: Address, service: Monitored) -> Iterator[Address]:
    """Serve the pages, and give the address that they are on."""
    registry = CollectorRegistry()
    registry.register(_Summary(service))
    numeric = min(address.resolve(), key=lambda each: each.family)  # IPv4 if it has both
    try:
        server = _Server(numeric)
    except OSError as error:
        raise cannot_listen(address, "--metrics-listen", error) from None
    server.pages = {
        "/metrics": lambda: (HTTPStatus.OK, generate_latest(registry)),
        "/healthz": lambda: (
            (HTTPStatus.OK, b"alive\n")
            if service.is_alive
            else (HTTPStatus.SERVICE_UNAVAILABLE, b"frozen\n")
        ),
        "/readyz": lambda: (
            (HTTPStatus.OK, b"ready\n")
            if service.serving
            else (HTTPStatus.SERVICE_UNAVAILABLE, b"not ready\n")
        ),
    }
    with server:
        Thread(target=server.serve_forever, args=[0.1], name="monitor", daemon=True).start()
        try:
            yield Address(numeric.host, server.server_address[1])
        finally:
            server.shutdown()
