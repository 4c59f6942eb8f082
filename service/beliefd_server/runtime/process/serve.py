"""The life of a server, from claiming its port to the end of its last call."""

import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from beliefd_server.resources.machine import memory_limit
from beliefd_server.runtime.addresses import claim
from beliefd_server.runtime.errors import StartupError
from beliefd_server.runtime.process.signals import StopRequest
from beliefd_server.runtime.process.supervisor import Supervisor
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry.logs import configure_logs
from beliefd_server.runtime.telemetry.monitor import monitor

log = logging.getLogger(__name__)


def serve(settings: Settings, files: Sequence[Path], on_ready: Callable[[Settings], None]) -> None:
    """Register the models in the files, and serve until told to stop."""
    if files and settings.redis_url is not None:
        raise StartupError(
            "`serve` takes no models with --redis-url, since a restarting replica would undo a "
            "rollout; start it without them, and use `beliefd register`"
        )
    stop = StopRequest(signal.SIGTERM, signal.SIGINT)
    configure_logs(settings)
    _warn_of_exposure(settings)
    if (limit := memory_limit()) and settings.workers * sum(settings.budgets) > limit:
        log.warning("the workers' budgets exceed the container's memory", extra={"limit": limit})
    try:
        _run(settings, files, on_ready, stop)
    except SystemExit:
        log.info("interrupted")


def _run(
    settings: Settings,
    files: Sequence[Path],
    on_ready: Callable[[Settings], None],
    stop: StopRequest,
) -> None:
    with ExitStack() as resources:
        addresses = resources.enter_context(claim(settings.listen))
        settings = replace(settings, listen=replace(settings.listen, port=addresses[0].port))
        if http := settings.http_listen:
            port = resources.enter_context(claim(http, "--http-listen"))[0].port
            settings = replace(settings, http_listen=replace(http, port=port))
        service = resources.enter_context(closing(Supervisor(settings, addresses)))
        metrics_address = resources.enter_context(monitor(settings.metrics_listen, service))
        service.prepare(files)
        service.listen()
        stop.defer()

        fields = {
            "address": settings.listen,
            "metrics": metrics_address,
            "workers": settings.workers,
        }
        fields |= {"http": settings.http_url} if settings.http_url else {}
        sizes = {"query_memory": settings.budgets.query, "model_memory": settings.budgets.model}
        log.info("ready", extra=fields | sizes | {"cores": settings.usable_cores})
        on_ready(settings)
        stop.wait(service.tend)

        log.info("draining")
        service.drain()
        log.info("stopped")


def _warn_of_exposure(settings: Settings) -> None:
    if settings.exposed:
        if not (settings.tokens_file or settings.tls_client_ca):
            log.warning("anyone who can reach this server may change its models")
        if not settings.tls_cert:
            log.warning("without TLS, evidence and tokens cross the network as plain text")
