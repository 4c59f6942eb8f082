"""Replicas that freeze and die, each a real process, and proxies that are in the way."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread

import pytest

import beliefd
from beliefd.transport import endpoint
from tests.servers import free_port, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def replicas():
    with ExitStack() as stack:

        def start(count):
            started = []
            for port in (str(free_port()) for _ in range(count)):
                command = [sys.executable, Path(__file__).with_name("replica.py"), port]
                process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
                stack.callback(process.kill)
                process.port, process.address = port, f"127.0.0.1:{port}"
                started.append(process)
            for process in started:
                process.stdout.readline()
            return started

        yield start


def who_answers(client, calls=8, **options):
    return {client.models(**options)[0].id for _ in range(calls)}


def test_a_silent_replica_is_passed_over_and_tried_again_later(replicas):
    frozen, sound = both = replicas(2)
    addresses, ports = [each.address for each in both], {each.port for each in both}
    listed, hasty = beliefd.Client(addresses), beliefd.Client(addresses)
    one_name = beliefd.Client(["ipv4:" + ",".join(addresses)])
    for client in (listed, hasty, one_name):
        wait_until(lambda client=client: who_answers(client) == ports)
    frozen.send_signal(signal.SIGSTOP)

    with pytest.raises(beliefd.DeadlineExceededError):
        who_answers(hasty, timeout=1)
    assert who_answers(hasty, timeout=1) == {sound.port}
    for client in (listed, one_name):
        assert who_answers(client, timeout=15) == {sound.port}
        assert who_answers(client, timeout=2) == {sound.port}

    frozen.send_signal(signal.SIGCONT)
    for client in (listed, hasty, one_name):
        wait_until(lambda client=client: who_answers(client) == ports)


def test_a_new_client_passes_over_a_replica_that_is_frozen_already(replicas):
    frozen, sound = replicas(2)
    frozen.send_signal(signal.SIGSTOP)
    client = beliefd.AsyncClient([frozen.address, sound.address], timeout=10)
    assert {asyncio.run(client.models())[0].id for _ in range(8)} == {sound.port}


@pytest.mark.parametrize(("call", "deaths"), [("register", 1), ("delete", 2)])
def test_a_killer_request_is_not_carried_to_every_replica(replicas, call, deaths):
    started = replicas(3)
    client = beliefd.Client([each.address for each in started])
    arguments = [beliefd.Network()] if call == "register" else []
    with pytest.raises(beliefd.UnavailableError, match="went away during the call"):
        getattr(client, call)("killer", *arguments)
    assert len(who_answers(client)) == 3 - deaths


def test_a_server_that_went_away_is_told_from_one_that_never_was(replicas):
    (replica,) = replicas(1)
    client = beliefd.Client(replica.address, retries=1)
    client.models()
    replica.kill()
    replica.wait()
    time.sleep(0.1)
    with pytest.raises(beliefd.UnavailableError, match="went away") as gone:
        client.models()
    with pytest.raises(beliefd.UnavailableError, match="nothing is running there") as absent:
        beliefd.Client(replica.address, retries=1).models()
    assert "beliefd serve" not in str(gone.value)
    assert "went away" not in str(absent.value)


def relay(source, destination, pause):
    with suppress(OSError):
        while data := source.recv(2**15):
            destination.sendall(data)
            time.sleep(pause)


def test_a_download_through_a_slow_tunnel_is_not_taken_for_silence(replicas, monkeypatch):
    monkeypatch.setattr(endpoint, "_PING_TIMEOUT_MS", 100)
    (replica,) = replicas(1)
    with socket.create_server(("127.0.0.1", 0)) as tunnel, ExitStack() as sockets:

        def forward():
            near = sockets.enter_context(tunnel.accept()[0])
            far = sockets.enter_context(socket.create_connection(("127.0.0.1", int(replica.port))))
            Thread(target=relay, args=(near, far, 0), daemon=True).start()
            relay(far, near, 0.03)

        Thread(target=forward, daemon=True).start()
        with beliefd.Client(f"127.0.0.1:{tunnel.getsockname()[1]}", retries=0) as client:
            assert len(client.model("large").export()) == 2**20


ASKING = """
import sys, beliefd
for host in ("localhost", "127.0.0.1", "dns:///LocalHost", "ipv4:127.0.0.1"):
    print(beliefd.Client(f"{host}:{sys.argv[1]}", timeout=10).models()[0].id)
beliefd.Client("replica.invalid:50051", timeout=1, retries=0).models()
"""


def test_a_proxy_is_asked_only_for_other_machines(replicas):
    (replica,) = replicas(1)
    asked = set()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        env["https_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        command = [sys.executable, "-c", ASKING, replica.port]
        ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        proxy.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                with proxy.accept()[0] as connection:
                    asked.add(connection.recv(1024).split()[1])
    assert ran.stdout.split() == [replica.port] * 4
    assert asked == {b"replica.invalid:50051"}
