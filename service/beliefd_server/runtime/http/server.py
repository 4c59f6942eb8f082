"""uvicorn, on a thread of the worker."""

import math
import ssl
from socket import socket
from threading import Thread

import uvicorn

from beliefd_server.runtime.addresses import listening_sockets
from beliefd_server.runtime.http.application import Application
from beliefd_server.runtime.http.connection import Connection
from beliefd_server.runtime.security.tls import Certificates
from beliefd_server.runtime.settings import Settings

_IDLE_SECONDS = 75  # longer than load balancers keep an idle connection, so that they close first


class HttpServer:
    def __init__(
        self, application: Application, settings: Settings, certificates: Certificates | None
    ) -> None:
        def tls(*_: object) -> ssl.SSLContext:
            assert certificates
            return certificates.ssl_context()

        self._settings = settings
        self._server = uvicorn.Server(
            uvicorn.Config(
                application,
                loop="uvloop",
                http=Connection,
                ws="none",
                lifespan="off",
                log_config=None,
                log_level="critical",  # the pipeline logs calls, and the rest is callers' noise
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=_IDLE_SECONDS,
                limit_connection_max_age=math.ceil(settings.max_connection_age) or None,
                timeout_graceful_shutdown=math.ceil(settings.drain_timeout),
                ssl_context_factory=tls if certificates else None,
            )
        )
        self._sockets: list[socket] = []
        self._thread = Thread(
            target=self._server.run, args=[self._sockets], name="http", daemon=True
        )

    def start(self) -> None:
        assert self._settings.http_listen
        sockets = listening_sockets(self._settings.http_listen, self._settings.workers > 1)
        self._sockets += sockets
        self._thread.start()

    def is_progressing(self) -> bool:
        return self._thread.is_alive() or self._thread.ident is None or self._server.should_exit

    def stop(self) -> None:
        """Take no more connections, and end each after its request."""
        self._server.should_exit = True

    def wait(self, seconds: float) -> None:
        """Until every call has ended and its answer is sent, or at most so long."""
        self._thread.join(seconds)
