"""Deadlines, retries and connections, against scripted gRPC servers on loopback."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest

import beliefd
from beliefd.v1 import batch_pb2, models_pb2
from beliefd_server.rpc.errors import to_status
from tests.client.networks import flu
from tests.servers import free_port


class Scripted(grpc.GenericRpcHandler):
    """Fails with each of `failures` in turn, and then answers with empty messages."""

    def __init__(self, failures):
        self.failures = list(failures)
        self.requests, self.metadata, self.seconds = [], [], []
        self.hangs = False
        self.entered, self.ended = threading.Event(), threading.Event()

    def service(self, details):
        return grpc.stream_stream_rpc_method_handler(self.answer)

    def answer(self, requests, context):
        context.add_callback(self.ended.set)
        self.requests.append(list(requests))
        self.metadata.append(dict(context.invocation_metadata()))
        self.seconds.append(context.time_remaining())
        self.entered.set()
        if self.hangs:
            self.ended.wait(30)
        while self.failures and isinstance(self.failures[0], bytes):
            yield self.failures.pop(0)
        if self.failures:
            context.abort_with_status(to_status(self.failures.pop(0)))
        yield b""


@pytest.fixture
def scripted():
    with ExitStack() as servers:

        def start(*failures):
            script = Scripted(failures)
            server = grpc.server(ThreadPoolExecutor(2), [script])
            script.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
            server.start()
            servers.callback(lambda: server.stop(None).wait())
            return script

        yield start


def test_a_retried_write_keeps_its_request_id(scripted):
    server = scripted(beliefd.OverloadedError("busy"), beliefd.UnavailableError("no store"))
    beliefd.Client(server.address).register("flu", flu())
    first, *others = server.requests
    assert others == [first, first]
    assert models_pb2.UploadModelRequest.FromString(first[0]).request_id


def test_retries_run_out_and_other_errors_get_none(scripted):
    server = scripted(*[beliefd.OverloadedError("busy")] * 3, beliefd.ConflictError("moved"))
    client = beliefd.Client(server.address, retries=2)
    with pytest.raises(beliefd.OverloadedError, match="busy"):
        client.delete("flu")
    with pytest.raises(beliefd.ConflictError, match="moved"):
        client.delete("flu")
    assert len(server.requests) == 4


def test_a_stream_that_has_answered_is_not_repeated(scripted):
    piece = models_pb2.ExportModelResponse(data=b"half").SerializeToString()
    server = scripted(piece, beliefd.UnavailableError("stopping"))
    with pytest.raises(beliefd.UnavailableError):
        beliefd.Client(server.address).model("flu").export()


def test_a_batch_that_ends_early_is_an_error(scripted):
    progress = batch_pb2.BatchProgress(variables=[{"variable": "Flu", "states": ["no"]}])
    server = scripted(batch_pb2.PosteriorBatchResponse(progress=progress).SerializeToString())
    with pytest.raises(beliefd.BeliefdError, match="0 of 1 rows"):
        beliefd.Client(server.address).model("flu").posterior_batch("Flu", [{"Cough": "no"}])


def test_every_call_has_a_deadline(scripted):
    server = scripted()
    beliefd.Client(server.address).models()
    beliefd.Client(server.address, timeout=200).models()
    beliefd.Client(server.address, timeout=200).models(timeout=400)
    assert server.seconds == pytest.approx([60, 200, 400], abs=20)
    server.hangs = True
    server.ended = threading.Event()
    with pytest.raises(beliefd.DeadlineExceededError, match="timeout="):
        beliefd.Client(server.address).models(timeout=0.05)


def test_an_absent_server_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(beliefd.UnavailableError, match=f"{address}.*beliefd serve"):
        beliefd.Client(address, retries=1).models()


def test_calls_take_turns_and_pass_over_a_dead_address(scripted):
    servers = [scripted(), scripted()]
    addresses = [each.address for each in servers]
    client = beliefd.Client(",".join(addresses))
    for _ in range(6):
        client.models()
    assert [len(each.requests) for each in servers] == [3, 3]
    client = beliefd.Client([f"127.0.0.1:{free_port()}", *addresses], retries=0)
    assert [client.models() for _ in range(6)] == [[]] * 6


def test_calls_take_turns_among_the_addresses_of_one_target(scripted):
    servers = [scripted(), scripted()]
    client = beliefd.Client(["ipv4:" + ",".join(each.address for each in servers)])
    for _ in range(500):
        client.models()
        if all(len(each.requests) > 2 for each in servers):
            return
    pytest.fail("one server got every call")


def test_the_environment_gives_the_address_and_token(scripted, monkeypatch):
    server = scripted()
    monkeypatch.setenv("BELIEFD_ADDRESS", server.address)
    monkeypatch.setenv("BELIEFD_TOKEN", "secret\n")
    client = beliefd.Client()
    client.models()
    client.model("flu").export()
    assert [each["authorization"] for each in server.metadata] == ["Bearer secret"] * 2
    assert "secret" not in repr(client)


@pytest.mark.parametrize(
    "options",
    [
        {"address": "http://localhost:1"},
        {"address": []},
        {"address": 1},
        {"address": ("localhost", 1)},
        {"cert": b""},
        {"ca": b"", "tls": False},
    ],
)
def test_contradictory_settings_are_refused(options):
    with pytest.raises(ValueError, match=r"host:port|TLS"):
        beliefd.Client(**options)


def test_cancelling_a_task_ends_the_call(scripted):
    server = scripted()
    server.hangs = True

    async def cancel():
        task = asyncio.create_task(beliefd.AsyncClient(server.address).model("flu").export())
        await asyncio.to_thread(server.entered.wait, 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert server.ended.wait(20)


def test_an_async_client_serves_one_loop_after_another(shared_server, fresh_id):
    client = beliefd.AsyncClient(shared_server.address)
    model = asyncio.run(client.register(fresh_id, flu()))

    async def ask():
        return await asyncio.gather(*(model.posterior("Cough", {"Flu": s}) for s in ("no", "yes")))

    assert [each["Cough"]["yes"] for each in asyncio.run(ask())] == pytest.approx([0.2, 0.9])
    with pytest.raises(TypeError, match="pinned"):
        _ = client.model(fresh_id).version


def test_a_handle_survives_pickling(shared_server, fresh_id):
    with shared_server.client() as client:
        copy = pickle.loads(pickle.dumps(client.register(fresh_id, flu())))
    assert copy.posterior("Flu")["Flu"]["yes"] == pytest.approx(0.1)


FORKING = """
import asyncio, multiprocessing, sys
import beliefd

model = beliefd.Client(sys.argv[1], timeout=20).model(sys.argv[2])
awaited = beliefd.AsyncClient(sys.argv[1], timeout=20).model(sys.argv[2])

def ask(state):
    batch = model.posterior_batch("Cough", [{"Flu": state}])
    single = asyncio.run(awaited.posterior("Cough", {"Flu": state}))
    return round(single["Cough"]["yes"] + float(batch["Cough", "yes"][0]), 6)

for _ in range(3):
    before = ask("no")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(before, pool.map(ask, ["no", "yes"] * 2), ask("yes"))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_client_in_use_survives_a_fork(shared_server, fresh_id):
    shared_server.client().register(fresh_id, flu())
    command = [sys.executable, "-c", FORKING, shared_server.address, fresh_id]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert ran.stdout.splitlines() == ["0.4 [0.4, 1.8, 0.4, 1.8] 1.8"] * 3


def test_a_single_query_needs_no_numpy():
    program = "import beliefd, sys; beliefd.Client(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
