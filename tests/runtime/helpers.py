"""Calls as any gRPC client makes them, with no retries, and a model that is slow to answer."""

from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from queue import SimpleQueue

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import beliefd
from beliefd.encoding.evidence import add_findings
from beliefd.v1 import batch_pb2, batch_pb2_grpc, inference_pb2, inference_pb2_grpc

SERVING = health_pb2.HealthCheckResponse.SERVING
NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING
_CAUSES = "ABCD"
SLOW_EVIDENCE = {one + other: "yes" for one, other in combinations(_CAUSES, 2)}


RIGGED = [Path(__file__).with_name("rigged.py")]
"""A `program` for `Server`."""


def connect(server):
    """A connection of its own, and so perhaps another worker."""
    return grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)])


def posterior(channel):
    return inference_pb2_grpc.InferenceServiceStub(channel).Posterior


def request(model="burglary", evidence=None):
    message = inference_pb2.PosteriorRequest(model=model)
    add_findings(message.evidence, evidence)
    return message


def health(channel, service=""):
    check = health_pb2_grpc.HealthStub(channel).Check
    return check(health_pb2.HealthCheckRequest(service=service), timeout=30).status


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value


def slow_network(states=300):
    """Each pair of four causes has an effect, so observing all effects costs states ** 4."""
    random = np.random.default_rng(0)
    network = beliefd.Network()
    for cause in _CAUSES:
        network.add(cause, [f"s{i}" for i in range(states)], table=np.full(states, 1 / states))
    for effect in SLOW_EVIDENCE:
        table = random.dirichlet([1, 1], size=(states, states))
        network.add(effect, ["yes", "no"], parents=list(effect), table=table)
    return network


@contextmanager
def open_batch(channel, **options):
    """A batch that has sent one row, and a function that ends its requests."""
    first = batch_pb2.PosteriorBatchRequest(model="burglary", targets=["Burglary"])
    first.rows.columns.count = 1
    first.rows.columns.columns.add(name="Alarm", texts=["yes"], codes=b"\1")
    requests = SimpleQueue()
    requests.put(first)
    stub = batch_pb2_grpc.BatchServiceStub(channel)
    call = stub.PosteriorBatch(iter(requests.get, None), **options)
    try:
        yield call, lambda: requests.put(None)
    finally:
        call.cancel()
        requests.put(None)
