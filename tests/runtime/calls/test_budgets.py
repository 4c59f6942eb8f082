"""A real server keeps files and unsent answers inside its budget."""

import gzip
from functools import reduce

import grpc
import numpy as np
import pytest

import beliefd
from beliefd.encoding.status import from_failure
from beliefd.v1.inference_pb2 import JointRequest
from beliefd_server import examples
from tests.runtime import helpers
from tests.runtime.helpers import posterior, request
from tests.servers import Server, wait_until

MIB = 2**20
CHANCES = {f"V{number}": chance for number, chance in enumerate(np.linspace(0.1, 0.9, 20))}


@pytest.fixture(scope="module")
def server():
    options = (
        "--query-memory",
        "64MiB",
        "--model-memory",
        "16MiB",
        "--stall-timeout",
        3,
        "--cores",
        1,
    )
    with Server(examples.BURGLARY, *options) as it, it.client() as client:
        coins = beliefd.Network()
        for name, chance in CHANCES.items():
            coins.add(name, ["no", "yes"], table=[chance, 1 - chance])
        client.register("coins", coins)
        yield it


def unsent(server):
    return server.metric("beliefd_query_memory_bytes", state="unsent")


def test_a_large_joint_arrives_whole_and_then_leaves_the_budget(server):
    with server.client() as client:
        joint = client.model("coins").joint(list(CHANCES))
    expected = reduce(np.multiply.outer, ([each, 1 - each] for each in CHANCES.values()))
    np.testing.assert_allclose(joint.table, expected, rtol=1e-12)
    wait_until(lambda: not unsent(server))


def test_unread_answers_count_until_their_callers_are_dropped(server):
    message = JointRequest(model="coins", variables=CHANCES).SerializeToString()
    # Or gRPC would take the answers into a growing window, or cancel them for their size.
    patient = [("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]
    channel = grpc.insecure_channel(server.address, patient)
    with channel, helpers.connect(server) as other:
        ask = channel.unary_stream("/beliefd.v1.InferenceService/Joint")
        before = server.metric("beliefd_requests_total", method="Joint")
        calls = [ask(message, timeout=60) for _ in range(12)]
        wait_until(lambda: server.metric("beliefd_requests_total", method="Joint") == before + 12)
        assert 8 * MIB < unsent(server) < 72 * MIB
        assert posterior(other)(request(), timeout=30).exact
        wait_until(lambda: not unsent(server))
        errors = [from_failure(helpers.failure(list, call), "") for call in calls]
    assert any("at capacity" in str(error) for error in errors)


def test_a_file_that_inflates_past_the_budget_is_refused_and_no_worker_dies(server, tmp_path):
    (tmp_path / "bomb.json.gz").write_bytes(gzip.compress(b'{"variables": [' + b"[]," * 2**23))
    with server.client() as client:
        with pytest.raises(beliefd.QueryTooLargeError, match="raise the server's --query-memory"):
            client.register("bomb", tmp_path / "bomb.json.gz")
        assert client.register("flu", examples.FLU).version == 1
    assert server.metric("beliefd_worker_restarts_total") == 0
    assert server.metric("beliefd_query_memory_bytes", state="leased") == 0
    assert '"cores": 1' in server.log
