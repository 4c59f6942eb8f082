"""A worker that stops making progress is replaced, and connections age without harm."""

import os
import signal
import time
from contextlib import ExitStack

import psutil
from grpc import StatusCode

from beliefd_server import examples
from tests.runtime import helpers
from tests.runtime.helpers import open_batch, posterior, request
from tests.servers import Server, wait_until


def probes(server):
    return server.http("/healthz")[0], server.http("/readyz")[0]


def answers(server):
    with helpers.connect(server) as channel:
        return posterior(channel)(request(), timeout=30).exact


def test_frozen_workers_are_replaced_but_a_paused_server_keeps_its_own():
    """All four at once, since each takes its time."""
    with ExitStack() as stack:
        stopped, hogged, half, paused = servers = [
            stack.enter_context(
                Server(examples.BURGLARY, "--workers", count, program=helpers.RIGGED, wait=False)
            )
            for count in (2, 1, 2, 1)
        ]
        for server in servers:
            server.wait_ready()
        assert answers(stopped)
        assert stopped.metric("beliefd_requests_total") == 1
        frozen = [*stopped.worker_pids(), half.worker_pids()[0]]
        stack.callback(paused.send_to_all, signal.SIGCONT)
        paused.send_to_all(signal.SIGSTOP)
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        frozen += hogged.worker_pids()
        hog = posterior(stack.enter_context(helpers.connect(hogged))).future(request("hog"))

        wait_until(lambda: probes(stopped) == (503, 503))
        wait_until(lambda: probes(hogged) == (503, 503))
        wait_until(lambda: half.metric("beliefd_workers") == 1)
        assert probes(half) == (200, 200)
        wait_until(lambda: not any(map(psutil.pid_exists, frozen)))
        assert hog.code() is StatusCode.UNAVAILABLE
        paused.send_to_all(signal.SIGCONT)

        for server, workers, restarts in zip(servers, (2, 1, 2, 1), (2, 1, 1, 0), strict=True):
            wait_until(lambda: server.metric("beliefd_workers") == workers, 120)  # noqa: B023
            assert server.metric("beliefd_worker_restarts_total") == restarts
            assert server.log.count("made no progress") == restarts
            assert probes(server) == (200, 200)
            assert answers(server)
        assert stopped.metric("beliefd_requests_total") == 2


def test_connections_age_and_no_call_is_cut_by_it():
    def client_ports():
        (worker,) = map(psutil.Process, server.worker_pids())
        return {each.raddr.port for each in worker.net_connections() if each.raddr}

    with (
        Server(examples.BURGLARY, "--max-connection-age", 0.2) as server,
        helpers.connect(server) as channel,
        open_batch(channel) as (batch, finish),
    ):
        next(batch)
        ports, end = set(), time.monotonic() + 120
        while len(ports) < 5 and time.monotonic() < end:
            assert posterior(channel)(request(), timeout=30).exact
            ports |= client_ports()
        assert len(ports) >= 5
        finish()
        list(batch)
        assert batch.code() is StatusCode.OK
