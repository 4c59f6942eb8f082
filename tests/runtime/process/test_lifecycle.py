"""Starting, sharing a port among workers, and stopping."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

import beliefd
from beliefd_server import examples
from tests.runtime import helpers
from tests.runtime.helpers import failure, open_batch, posterior, request
from tests.servers import Server, free_port, wait_until


@pytest.fixture(scope="module")
def workers():
    with Server(examples.FOLDER, "--workers", 2) as server:
        yield server


def refusal(*arguments, env=None):
    """What a server that must not start says."""
    with Server(*arguments, env=env, wait=False) as server:
        assert server.process.wait(240) == 1
        assert "Traceback" not in server.log
        return server.log


def call_on_new_connections(server, count):
    for _ in range(count):
        with helpers.connect(server) as channel:
            assert posterior(channel)(request(), timeout=30).exact


def test_serving_the_examples_suggests_a_query(workers):
    assert f"beliefd posterior burglary Burglary -e LeftCalls=yes --address {workers.address}" in (
        wait_until(lambda: "Try:" in workers.log and workers.log)
    )


def test_connections_reach_every_worker_and_metrics_add_up(workers):
    before = workers.metric("beliefd_requests_total", model="burglary", code="OK")
    channels = [helpers.connect(workers) for _ in range(30)]
    assert all(posterior(channel)(request(), timeout=30).exact for channel in channels)
    for pid in workers.worker_pids():
        connections = psutil.Process(pid).net_connections()
        assert any(each.status == psutil.CONN_ESTABLISHED for each in connections)
    assert workers.metric("beliefd_requests_total", model="burglary", code="OK") == before + 30
    assert workers.metric("beliefd_workers") == 2
    assert workers.metric("beliefd_query_memory_limit_bytes") == 2 * 2 * 2**30


def test_a_dead_worker_is_replaced_and_undoes_nothing(workers):
    with workers.client() as client:
        newer = client.register("flu", examples.ROBOT).version
    call_on_new_connections(workers, 10)
    counted = workers.metric("beliefd_requests_total")
    dead = workers.worker_pids()
    for pid in dead:
        os.kill(pid, signal.SIGKILL)

    wait_until(lambda: workers.metric("beliefd_worker_restarts_total") == 2)
    wait_until(lambda: workers.metric("beliefd_workers") == 2, 120)
    assert not set(dead) & set(workers.worker_pids())
    assert workers.metric("beliefd_requests_total") == counted
    assert workers.metric("beliefd_query_memory_limit_bytes") == 2 * 2 * 2**30
    with workers.client() as client:
        assert client.model("flu").version == newer


def test_a_second_server_on_the_port_fails(workers, shared_server):
    for first, count in ((workers, 2), (shared_server, 1)):
        log = refusal("--listen", first.address, "--workers", count)
        assert f"cannot listen on {first.address}: another server is using it" in log


def test_a_second_server_on_the_metrics_port_fails(workers):
    assert "choose another with --metrics-listen" in refusal(
        "--metrics-listen", workers.metrics_address
    )


def test_workers_end_with_their_parent(tmp_path):
    with Server("--workers", 2, env={"TMPDIR": str(tmp_path)}) as server:
        assert len(server.worker_pids()) == 2
        with server.client() as client:
            client.register("flu", examples.FLU)
        assert not list(tmp_path.iterdir())  # so a full folder harms no worker
        server.kill()
        with helpers.connect(server) as channel:
            assert failure(helpers.health, channel).code() is StatusCode.UNAVAILABLE
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("count", [1, 2])
def test_a_broken_model_stops_the_start(tmp_path, count):
    (tmp_path / "broken.bif").write_text("network broken { } variable")
    assert f"error: {tmp_path / 'broken.bif'}: " in refusal(tmp_path, "--workers", count)


def test_files_are_refused_with_a_shared_store():
    assert "use `beliefd register`" in refusal("--examples", "--redis-url", "redis://127.0.0.1:1")


@pytest.mark.parametrize("count", [1, 2])
def test_sigterm_turns_readiness_off_and_lets_running_calls_finish(count):
    with (
        Server("--examples", "--workers", count, "--drain-timeout", 200) as server,
        helpers.connect(server) as channel,
        open_batch(channel) as (batch, finish),
    ):
        next(batch)
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == helpers.SERVING

        server.process.terminate()
        assert next(watch).status == helpers.NOT_SERVING
        assert (server.http("/readyz")[0], server.http("/healthz")[0]) == (503, 200)
        finish()
        list(batch)
        assert batch.code() is StatusCode.OK
        assert server.process.wait(60) == 0


def test_calls_that_outlast_the_drain_are_cut_off():
    with (
        Server("--drain-timeout", 0.1, program=helpers.RIGGED) as server,
        helpers.connect(server) as channel,
    ):
        call = posterior(channel).future(request("endless"), timeout=200)
        wait_until(lambda: server.metric("beliefd_calls_in_flight"))
        assert server.stop() == 0
        assert call.code() is StatusCode.UNAVAILABLE


def test_a_starting_server_waits_for_redis_and_keeps_its_port(redis_process):
    redis_process.kill()
    redis_process.options = (*redis_process.options, "--user", "belief", "on", ">hunter2")
    redis_process.options += ("~*", "+@all")
    url = redis_process.url.replace("//", "//belief:hunter2@")
    with Server("--redis-url", url, "--log-level", "debug", wait=False) as server:
        wait_until(lambda: "waiting for the store" in server.log, 120)
        assert (server.http("/readyz")[0], server.http("/healthz")[0]) == (503, 200)
        assert "another server is using it" in refusal("--listen", server.address)

        redis_process.start()
        server.wait_ready()
        assert "hunter2" not in server.log + server.http("/metrics")[1]


def test_a_rolling_restart_under_load_fails_no_call(redis_url):
    over = Event()

    def keep_asking(model):
        versions = []
        while not over.wait(0.002) and len(versions) < 50_000:
            versions.append(model.posterior(["Burglary"], {"Alarm": "yes"}).version)
        return set(versions)

    with (
        Server("--redis-url", redis_url) as one,
        Server("--redis-url", redis_url) as other,
        beliefd.Client([one.address, other.address]) as client,
        ThreadPoolExecutor(4) as pool,
    ):
        model = client.register("burglary", examples.BURGLARY)
        callers = [pool.submit(keep_asking, model) for _ in range(4)]
        try:
            for replica in (one, other):
                wait_until(lambda: replica.metric("beliefd_requests_total") > 20)  # noqa: B023
                assert replica.stop() == 0
                replica.start()
            wait_until(lambda: other.metric("beliefd_requests_total") > 20)
        finally:
            over.set()
        assert [caller.result() for caller in callers] == [{1}] * 4


@pytest.mark.parametrize("count", [1, 2])
def test_ctrl_c_ends_a_server_that_is_still_waiting(count):
    url = f"redis://127.0.0.1:{free_port()}"
    with Server("--redis-url", url, "--workers", count, wait=False) as server:
        wait_until(lambda: "waiting for the store" in server.log, 120)
        children = psutil.Process(server.process.pid).children()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
        assert not any(child.is_running() for child in children)
        assert "Traceback" not in server.log
