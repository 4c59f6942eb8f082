"""Query from generated stubs, and the clients' use of it, against a real server."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import grpc
import numpy as np
import pytest

import beliefd
from beliefd.v1 import inference_pb2 as pb
from beliefd.v1 import inference_pb2_grpc
from beliefd_server import limits
from beliefd_server.rpc.errors import query_error, to_status
from tests.runtime import helpers
from tests.servers import Server, wait_until

FLU = {"posterior": {"model": "flu", "targets": ["Flu"]}}
ENDLESS = {"posterior": {"model": "endless"}}
FEVERS = ["high", "none"] * 32


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("access") / "tokens"
    tokens.write_text("admin keeper\nquery member name=clinic models=flu\nquery guest\n")
    with Server("--examples", "--tokens-file", tokens, program=helpers.RIGGED) as server:
        with server.client(token="keeper") as client:
            client.model("flu").posterior()
        yield server


@pytest.fixture
def query(server):
    with helpers.connect(server) as channel:
        stub = inference_pb2_grpc.InferenceServiceStub(channel)

        def call(*queries, token="keeper", timeout=30, **fields):
            metadata = [("authorization", f"Bearer {token}")]
            request = pb.QueryRequest(queries=queries, **fields)
            responses = stub.Query(request, metadata=metadata, timeout=timeout)
            return (answer for response in responses for answer in response.answers)

        yield call
    wait_until(lambda: in_flight(server) == 0)


def in_flight(server):
    return server.metric("beliefd_calls_in_flight")


def leased(server):
    """How many endless queries are running."""
    return round(server.metric("beliefd_query_memory_bytes", state="leased") / (40 * 2**20))


def calls(server, method, **labels):
    return server.metric("beliefd_requests_total", method=method, **labels)


def in_order(answers):
    return sorted(answers, key=lambda answer: answer.index)


def run(server, main, **options):
    async def with_client():
        async with beliefd.AsyncClient(server.address, token="keeper", **options) as client:
            return await main(client)

    return asyncio.run(with_client())


def test_each_kind_of_query_gets_the_answer_of_its_own_rpc(server, query):
    asked = in_order(
        query(
            FLU,
            {"joint": {"model": "flu", "variables": ["Flu", "Fever"]}},
            {"mpe": {"model": "flu"}},
            {"independence": {"model": "flu", "first": ["Flu"], "second": ["Fever"]}},
        )
    )
    with server.client(token="keeper") as client:
        flu = client.model("flu")
        assert asked[0].posterior.marginals[0].probabilities == [*flu.posterior()["Flu"].values()]
        assert asked[1].joint.table == flu.joint(["Flu", "Fever"]).table.ravel().tolist()
        assert asked[2].mpe.explanations[0].states == [*flu.mpe().assignment.values()]
    assert asked[3].independence.open_path == ["Flu", "Fever"]


def test_a_query_fails_alone(query):
    crash = {"posterior": {"model": "crash", "evidence": [{"variable": "a", "state": "secret"}]}}
    answers = in_order(
        query({"mpe": {"model": "none"}}, {}, FLU | {"timeout_seconds": -1}, crash, FLU)
    )
    reasons = [answer.error.reason for answer in answers]
    assert reasons == ["MODEL_NOT_FOUND", "INVALID_QUERY", "INVALID_QUERY", "INTERNAL", ""]
    assert answers[0].error.code == grpc.StatusCode.NOT_FOUND.value[0]
    assert "secret" not in answers[3].error.message


def test_each_query_is_checked_and_counted(server, query):
    before = calls(server, "Posterior", model="flu", code="OK")
    answers = in_order(query(FLU, {"posterior": {"model": "burglary"}}, FLU, token="member"))
    assert [answer.error.reason for answer in answers] == ["", "MODEL_NOT_FOUND", ""]
    assert calls(server, "Posterior", model="flu", code="OK") == before + 2
    assert server.metric("beliefd_caller_requests_total", caller="clinic") == 3
    assert helpers.failure(list, query(FLU, token="other")).code().name == "UNAUTHENTICATED"


def test_slow_queries_hold_up_no_other_and_keep_their_own_deadlines(query):
    answers = query(ENDLESS | {"timeout_seconds": 1}, ENDLESS, *[FLU] * 3)
    assert {next(answers).index for _ in range(3)} == {2, 3, 4}
    late = next(answers)
    assert (late.index, late.error.reason) == (0, "DEADLINE_EXCEEDED")


def test_only_its_caller_can_cancel_a_query_by_key(server, query):
    answers = query(ENDLESS, ENDLESS, FLU, key="mine")
    assert next(answers).index == 2
    wait_until(lambda: leased(server) == 2)
    for other in "member", "guest":
        assert not list(query(key="mine", cancel=[0], token=other))
    assert not list(query(key="mine", cancel=[1, 99]))
    cancelled = next(answers)
    assert (cancelled.index, cancelled.error.code) == (1, grpc.StatusCode.CANCELLED.value[0])
    assert leased(server) == 1


def test_the_most_queries_are_each_answered_once_and_more_are_refused(query):
    most = [FLU] * limits.MAX_BUNDLED
    answers = in_order(query(*most))
    assert [each.index for each in answers if each.posterior.marginals] == [*range(len(most))]
    assert "too many queries" in helpers.failure(list, query(FLU, *most)).details()


def test_large_answers_leave_the_budget_once_sent(server, query):
    wide = beliefd.Network()
    for name in "ab":
        wide.add(name, [f"s{at}" for at in range(128)], table=[1 / 128] * 128)
    server.client(token="keeper").register("wide", wide)
    joint = {"joint": {"model": "wide", "variables": ["a", "b"]}}
    assert [len(each.joint.table) for each in query(*[joint] * 40)] == [128**2] * 40
    next(query(*[joint] * 200))
    wait_until(lambda: in_flight(server) == 0)
    assert server.metric("beliefd_query_memory_bytes", state="unsent") == 0


def test_a_very_large_answer_arrives_whole_among_small_ones(server, query):
    chances = np.arange(1, 601) / np.arange(1, 601).sum()
    wide = beliefd.Network()
    for name in "ab":
        wide.add(name, [f"s{at}" for at in range(600)], table=chances)
    server.client(token="keeper").register("wider", wide)
    joint = {"joint": {"model": "wider", "variables": ["a", "b"]}}
    answers = in_order(query(joint, FLU, joint, FLU))
    assert [each.WhichOneof("response") for each in answers] == ["joint", "posterior"] * 2
    for each in answers[::2]:
        np.testing.assert_allclose(each.joint.table, np.outer(chances, chances).ravel())


def test_tasks_share_messages_and_each_gets_its_own_answer(server):
    async def main(client):
        asked = (client.model("flu").posterior("Flu", {"Fever": each}) for each in [*FEVERS, "x"])
        return await asyncio.gather(*asked, return_exceptions=True)

    alone = calls(server, "Posterior"), calls(server, "Query")
    *answers, error = run(server, main)
    assert calls(server, "Posterior") == alone[0] + len(FEVERS) + 1
    wait_until(lambda: calls(server, "Query") == alone[1] + 2)
    assert [round(each["Flu"]["yes"], 2) == 0.69 for each in answers] == [True, False] * 32
    assert isinstance(error, beliefd.InvalidQueryError)


def test_threads_share_messages_and_each_gets_its_own_answer(server):
    start, before = Barrier(16), calls(server, "Query")

    def ask(fever):
        start.wait()
        return {round(flu.posterior("Flu", {"Fever": fever})["Flu"]["yes"], 2) for _ in range(40)}

    with server.client(token="keeper") as client, ThreadPoolExecutor(16) as threads:
        flu = client.model("flu")
        high, none, *rest = threads.map(ask, FEVERS[:16])
    assert high == {0.69} != none
    assert rest == [high, none] * 7
    assert calls(server, "Query") > before


def test_slow_threads_hold_up_no_other_and_keep_their_own_timeouts(server):
    start = Barrier(12)

    def ask(model):
        start.wait()
        return client.model(model).posterior(timeout=2 if model == "endless" else 30)

    with server.client(token="keeper") as client, ThreadPoolExecutor(12) as threads:
        client.models()
        slow = [threads.submit(ask, "endless") for _ in range(3)]
        assert all(threads.map(ask, ["flu"] * 9))
        assert not any(each.done() for each in slow)
        errors = {type(each.exception()) for each in slow}
    assert beliefd.DeadlineExceededError in errors
    assert errors <= {beliefd.DeadlineExceededError, beliefd.OverloadedError}
    wait_until(lambda: in_flight(server) == 0)


def test_calls_made_one_after_another_go_alone(server):
    async def main(client):
        return [await client.model("flu").posterior() for _ in range(3)]

    before = calls(server, "Query")
    flu = server.client(token="keeper").model("flu")
    assert run(server, main) == [flu.posterior() for _ in range(3)]
    assert calls(server, "Query") == before


def test_cancelling_a_bundled_task_stops_its_work_alone(server):
    async def main(client):
        models = ["flu", "endless", "endless", "flu"]
        first, one, other, last = (
            asyncio.create_task(client.model(each).posterior()) for each in models
        )
        assert await first == await last
        await asyncio.to_thread(wait_until, lambda: leased(server) == 2)
        one.cancel()
        await asyncio.to_thread(wait_until, lambda: leased(server) == 1)
        assert not other.done()
        other.cancel()
        await asyncio.to_thread(wait_until, lambda: in_flight(server) == 0)

    run(server, main)


@pytest.fixture
def stand_in():
    """A server with Posterior, and with whatever Query is put in the dict."""
    answer = pb.PosteriorResponse(log_evidence=-1).SerializeToString()
    handlers = {"Posterior": grpc.unary_unary_rpc_method_handler(lambda *_: answer)}
    seen = []

    class Handler(grpc.GenericRpcHandler):
        def service(self, details):
            seen.append(name := details.method.rpartition("/")[2])
            return handlers.get(name)

    server = grpc.server(ThreadPoolExecutor(4), [Handler()])
    server.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield server, handlers, seen
    server.stop(None)


def test_a_server_without_query_is_asked_for_it_once(stand_in):
    server, _, seen = stand_in

    async def main(client):
        for _ in range(3):
            answers = await asyncio.gather(*(client.model("m").posterior("a") for _ in range(8)))
            assert [each.log_evidence for each in answers] == [-1] * 8

    run(server, main, retries=0)
    assert (seen.count("Query"), seen.count("Posterior")) == (1, 24)


def test_calls_whose_bundle_broke_its_connection_are_retried_apart(stand_in):
    server, handlers, seen = stand_in

    async def main(client):
        return await asyncio.gather(*(client.model("m").posterior("a") for _ in range(8)))

    handlers["Query"] = grpc.unary_stream_rpc_method_handler(
        lambda _, context: context.abort(grpc.StatusCode.UNAVAILABLE, "Socket closed")
    )
    assert [each.log_evidence for each in run(server, main)] == [-1] * 8
    assert (seen.count("Query"), seen.count("Posterior")) == (1, 8)


def test_a_bundled_call_keeps_its_timeout_though_the_server_says_nothing(stand_in):
    server, handlers, _ = stand_in

    def silent(_, context):
        while context.is_active():
            time.sleep(0.01)
        yield b""

    async def main(client):
        first, hasty, patient = (
            asyncio.create_task(client.model("m").posterior("a", timeout=seconds))
            for seconds in (30, 0.1, 30)
        )
        with pytest.raises(beliefd.DeadlineExceededError, match="did not answer in time"):
            await hasty
        assert (await first).log_evidence == -1
        assert not patient.done()

    handlers["Query"] = grpc.unary_stream_rpc_method_handler(silent)
    run(server, main)


def refusing_each(request, _):
    refusal = query_error(beliefd.OverloadedError("full"))
    indices = range(len(pb.QueryRequest.FromString(request).queries))
    answers = [pb.BundledAnswer(index=index, error=refusal) for index in indices]
    yield pb.QueryResponse(answers=answers).SerializeToString()


def refusing_all(_, context):
    context.abort_with_status(to_status(beliefd.OverloadedError("full")))


@pytest.mark.parametrize("refusing", [refusing_each, refusing_all])
def test_a_call_that_is_refused_in_a_bundle_goes_alone_without_using_a_retry(stand_in, refusing):
    server, handlers, seen = stand_in

    async def main(client):
        for _ in range(2):
            answers = await asyncio.gather(*(client.model("m").posterior("a") for _ in range(8)))
            assert [each.log_evidence for each in answers] == [-1] * 8

    handlers["Query"] = grpc.unary_stream_rpc_method_handler(refusing)
    run(server, main, retries=0)
    assert (seen.count("Query"), seen.count("Posterior")) == (2, 16)


def test_tasks_that_are_cancelled_together_share_the_message_that_says_so(stand_in):
    server, handlers, _ = stand_in
    requests = []

    def hold(encoded, context):
        requests.append(request := pb.QueryRequest.FromString(encoded))
        while request.queries and context.is_active():
            time.sleep(0.01)
        yield b""

    def cancelled():
        return sorted(index for request in requests for index in request.cancel)

    async def main(client):
        first, *leaving, staying = (
            asyncio.create_task(client.model("m").posterior("a")) for _ in range(32)
        )
        await first
        await asyncio.to_thread(wait_until, lambda: requests)
        for task in leaving:
            task.cancel()
        await asyncio.to_thread(wait_until, lambda: cancelled() == [*range(30)])
        assert not staying.done()

    handlers["Query"] = grpc.unary_stream_rpc_method_handler(hold)
    run(server, main)
    assert len(requests) < 15
