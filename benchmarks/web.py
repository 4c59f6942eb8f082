"""HTTP beside gRPC: posteriors a second from one worker."""

from collections.abc import Iterator
from functools import partial

import psutil
from google.protobuf import json_format

from beliefd.encoding.evidence import add_findings
from beliefd.v1 import inference_pb2
from benchmarks import workload
from benchmarks.harness import Table, corpus_network
from benchmarks.serving import load
from tests.servers import Server, free_port

_IN_FLIGHT = (16, 64)
_TARGETS = {"HTTP, binary": "at least 2", "HTTP, JSON": "at least 1"}


def main(network: str = "alarm", seconds: float = 2) -> Iterator[Table]:
    query = workload.queries(workload.load(network), 1)[0]
    request = inference_pb2.PosteriorRequest(model=network, targets=[query.target])
    add_findings(request.evidence, query.evidence)
    binary, text = request.SerializeToString(), json_format.MessageToJson(request, indent=None)
    address = f"127.0.0.1:{free_port()}"

    def over_http(kind: str, body: bytes, calls: int) -> float:
        options = ["--h1", f"--clients={calls}", f"--header=content-type: application/{kind}"]
        return load.post(address, load.POSTERIOR, body, seconds, options)

    with Server(corpus_network(network), "--http-listen", address) as server:
        processes = psutil.Process(server.process.pid).children(recursive=True)

        def cpu_seconds() -> float:
            return sum(sum(each.cpu_times()[:2]) for each in processes)

        def measure(run, calls: int) -> tuple[float, float]:
            before, rate = cpu_seconds(), run(calls)
            return rate, (cpu_seconds() - before) / (rate * seconds) * 1e6

        routes = {
            "gRPC": lambda calls: load.h2load(
                server.address, load.POSTERIOR, binary, seconds, streams=calls // load.CONNECTIONS
            ),
            "HTTP, binary": partial(over_http, "proto", binary),
            "HTTP, JSON": partial(over_http, "json", text.encode()),
        }
        best = {name: max(measure(run, n) for n in _IN_FLIGHT) for name, run in routes.items()}
    rows = [
        {
            "route": name,
            "answers/s": rate,
            "CPU µs an answer": cpu,
            "times gRPC": rate / best["gRPC"][0],
            "target": _TARGETS.get(name, ""),
        }
        for name, (rate, cpu) in best.items()
    ]
    notes = [f"One target on {network}, from h2load. The best of {_IN_FLIGHT} calls in flight."]
    yield Table("web", "HTTP beside gRPC", rows, notes)
