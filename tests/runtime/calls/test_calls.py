"""No call takes a server down: deadlines, cancellation, overload and internal errors."""

import json
import re
import signal
import time
from collections import Counter
from contextlib import ExitStack
from threading import Event

import grpc
import pytest
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import beliefd
from beliefd.encoding.status import from_failure
from tests.runtime import helpers
from tests.runtime.helpers import failure, open_batch, posterior, request
from tests.servers import Server, wait_until

POSTERIOR = "/beliefd.v1.InferenceService/Posterior"
SECRET = "tested-positive"


@pytest.fixture(scope="module")
def server():
    limits = ("--query-memory", "64MiB", "--max-streams", 2)
    times = ("--default-deadline", 0.5, "--stream-deadline", 1, "--stall-timeout", 3)
    with Server(
        "--examples", "--log-level", "debug", *limits, *times, program=helpers.RIGGED
    ) as it:
        yield it


@pytest.fixture
def channel(server):
    with helpers.connect(server) as connection:
        yield connection
    wait_until(lambda: is_idle(server))


def is_idle(server):
    busy = ("beliefd_calls_in_flight", "beliefd_calls_queued")
    leased = server.metric("beliefd_query_memory_bytes", state="leased")
    return not leased and not any(map(server.metric, busy))


def start_endless(server, channel):
    call = posterior(channel).future(request("endless"), timeout=60)
    wait_until(lambda: server.metric("beliefd_query_memory_bytes", state="leased"))
    return call


def test_health_and_reflection_know_the_services(channel):
    reflection = ProtoReflectionDescriptorDatabase(channel)
    service = "beliefd.v1.InferenceService"
    assert {service, "grpc.health.v1.Health"} <= set(reflection.get_services())
    assert reflection.FindFileContainingSymbol(service).name == "beliefd/v1/inference.proto"
    assert helpers.health(channel) == helpers.health(channel, service) == helpers.SERVING


def test_a_call_with_no_deadline_gets_the_servers(channel):
    error = failure(posterior(channel), request("endless"))
    assert error.code() is StatusCode.DEADLINE_EXCEEDED
    assert "the server's 0.5 s" in error.details()


def test_a_callers_own_deadline_may_be_longer(server, channel):
    before = server.metric("beliefd_requests_total", code="DEADLINE_EXCEEDED")
    start = time.monotonic()
    error = failure(posterior(channel), request("endless"), timeout=1)
    assert error.code() is StatusCode.DEADLINE_EXCEEDED
    assert time.monotonic() - start > 0.9
    wait_until(lambda: server.metric("beliefd_requests_total", code="DEADLINE_EXCEEDED") > before)


def test_cancelling_stops_the_work_and_frees_its_memory(server, channel):
    before = server.metric("beliefd_requests_total", code="CANCELLED")
    start_endless(server, channel).cancel()
    wait_until(lambda: server.metric("beliefd_requests_total", code="CANCELLED") == before + 1)
    assert is_idle(server)


@pytest.mark.slow
def test_a_deadline_stops_a_running_kernel(shared_server):
    def seconds_worked(timeout):
        before = shared_server.metric("beliefd_compute_seconds_total", model="slow")
        posterior(channel).future(request("slow", helpers.SLOW_EVIDENCE), timeout).exception()
        return wait_until(
            lambda: shared_server.metric("beliefd_compute_seconds_total", model="slow") - before
        )

    with shared_server.client() as client, helpers.connect(shared_server) as channel:
        client.register("slow", helpers.slow_network())
        whole = seconds_worked(120)
        assert seconds_worked(whole / 10) < whole / 2


def test_excess_calls_are_refused_while_cheap_ones_and_health_checks_pass(server, channel):
    refusals = server.metric("beliefd_refusals_total", reason="overloaded")
    running = start_endless(server, channel)
    excess = [posterior(channel).future(request("endless"), timeout=60) for _ in range(20)]
    assert posterior(channel)(request(), timeout=30).exact
    assert helpers.health(channel) == helpers.SERVING

    errors = [from_failure(call.exception(), server.address) for call in excess]
    assert Counter(map(type, errors)) == {beliefd.OverloadedError: 20}
    assert any("is full" in str(error) for error in errors)
    assert server.metric("beliefd_refusals_total", reason="overloaded") == refusals + 20
    assert server.metric("beliefd_query_memory_bytes") <= 64 * 2**20
    assert server.metric("beliefd_queue_seconds_sum") > 2
    assert running.cancel()


def test_a_burst_that_grpc_itself_sheds_is_an_overload_to_the_client(server, channel):
    call = posterior(channel)
    call(request(), timeout=30)
    server.send_to_all(signal.SIGSTOP)  # so that all arrive at once
    try:
        burst = [call.future(request(), timeout=60) for _ in range(1_000)]
    finally:
        server.send_to_all(signal.SIGCONT)
    failures = [each.exception() for each in burst if each.exception()]
    assert StatusCode.CANCELLED in {each.code() for each in failures}
    assert {type(from_failure(each, "")) for each in failures} == {beliefd.OverloadedError}


def test_a_call_is_refused_while_its_caller_still_has_time_to_try_elsewhere(server, channel):
    running = start_endless(server, channel)
    error = failure(posterior(channel), request("endless"), timeout=1.9)
    assert isinstance(from_failure(error, ""), beliefd.OverloadedError)
    assert running.cancel()


def test_streams_are_capped_and_leave_threads_for_everything_else(server, channel):
    with ExitStack() as streams:
        for _ in range(2):
            call, _ = streams.enter_context(open_batch(channel, timeout=60))
            next(call)
        with open_batch(channel, timeout=60) as (third, _):
            assert isinstance(from_failure(failure(next, third), ""), beliefd.OverloadedError)
        assert posterior(channel)(request(), timeout=30).exact
        assert helpers.health(channel) == helpers.SERVING


@pytest.mark.parametrize("timeout", [None, 60], ids=["no deadline", "stalled"])
def test_a_stream_that_stays_silent_is_ended(channel, timeout):
    with open_batch(channel, timeout=timeout) as (call, _):
        next(call)
        assert failure(next, call).code() is StatusCode.CANCELLED


def test_a_request_that_never_arrives_does_not_keep_its_thread(channel):
    over = Event()
    silence = iter(over.wait, True)
    assert failure(channel.stream_unary(POSTERIOR), silence).code() is StatusCode.CANCELLED
    over.set()


def test_a_cancelled_stream_is_never_taken_for_a_whole_one(server, channel):
    def count(**labels):
        return server.metric("beliefd_requests_total", method="PosteriorBatch", **labels)

    ended, whole = count(), count(code="OK")
    for _ in range(30):
        with open_batch(channel, timeout=60) as (call, _):
            next(call)
        ended += 1
        wait_until(lambda: count() == ended)  # noqa: B023
    assert count(code="OK") == whole


@pytest.mark.parametrize("messages", [[b"\xff\xff"], []])
def test_a_malformed_or_missing_request_is_the_callers_error(channel, messages):
    error = failure(channel.stream_unary(POSTERIOR), iter(messages), timeout=30)
    assert error.code() is StatusCode.INVALID_ARGUMENT


def test_an_oversized_message_and_an_unknown_method_are_refused(channel):
    oversized = failure(channel.unary_unary(POSTERIOR), bytes(5 * 2**20), timeout=30)
    assert oversized.code() is StatusCode.RESOURCE_EXHAUSTED
    unknown = failure(channel.unary_unary("/beliefd.v1.Nothing/Here"), b"", timeout=30)
    assert unknown.code() is StatusCode.UNIMPLEMENTED


def test_an_internal_error_gives_the_caller_only_an_id_that_the_log_explains(server, channel):
    error = failure(posterior(channel), request("crash", {"Test": SECRET}), timeout=30)
    assert error.code() is StatusCode.INTERNAL
    request_id = re.fullmatch(r"internal error; request ID (\w+)", error.details())[1]

    (line,) = [line for line in server.log.splitlines() if request_id in line]
    exception, cause = json.loads(line)["exceptions"]
    assert (exception["type"], cause["type"]) == ("ValueError", "KeyError")
    assert "rigged.py" in exception["frames"][-1]
    assert SECRET not in server.log


def test_nothing_that_a_caller_made_up_reaches_logs_or_metrics(server, channel):
    for message in (
        request(SECRET),
        request("flu", {SECRET: "x"}),
        request("flu", {"Flu": SECRET}),
    ):
        assert SECRET in failure(posterior(channel), message, timeout=30).details()
    with pytest.raises(grpc.RpcError):
        channel.unary_unary(f"/{SECRET}/{SECRET}")(b"", timeout=30)
    assert '"code": "NOT_FOUND"' in server.log
    assert server.metric("beliefd_requests_total", model="flu", code="INVALID_ARGUMENT") == 2
    assert SECRET not in server.log + server.http("/metrics")[1]
