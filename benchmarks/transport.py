"""The server itself: the cost of a call, overload, cancellation and start-up."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import grpc
import psutil
import typer

from beliefd.encoding.evidence import add_findings
from beliefd.v1 import inference_pb2
from benchmarks import workload
from benchmarks.harness import Table, corpus_network, progress, timed
from benchmarks.serving import empty, load
from tests.runtime.helpers import SLOW_EVIDENCE, connect, slow_network
from tests.servers import Server, wait_until

_ROUNDS = 5
_BASELINE_THREADS = (1, 4, 16)
_STREAMS = (1, 4, 16)
_OVERLOADED = ("alarm", "andes", "pigs", "diabetes")
_PARTS = ("call", "overload", "cancellation", "start")
_QUIET = ("--order-search-seconds", "0")


def main(
    part: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(_PARTS)}.")] = None,
    network: Annotated[list[str] | None, typer.Option(help="To overload.")] = None,
    seconds: Annotated[float, typer.Option(help="The length of each spell of load.")] = 3,
) -> Iterator[Table]:
    wanted = part or _PARTS
    if "call" in wanted:
        yield _call(seconds)
    if "overload" in wanted:
        yield _overload(network or _OVERLOADED, seconds)
    if "cancellation" in wanted:
        yield _cancellation()
    if "start" in wanted:
        yield _start()


def _call(seconds: float) -> Table:
    queries = workload.queries(workload.load("alarm"), 1000 * _ROUNDS)
    request = _request("alarm", [queries[0].target], queries[0].evidence)
    with ExitStack() as stack:
        server = stack.enter_context(Server(corpus_network("alarm"), *_QUIET))
        baselines = [stack.enter_context(empty.empty_server(n)) for n in _BASELINE_THREADS]
        posterior = stack.enter_context(server.client()).model("alarm").posterior
        channels = [stack.enter_context(grpc.insecure_channel(each)) for each in baselines]
        calls = [each.unary_unary(empty.PATH, _registered_method=True) for each in channels]

        progress("one call at a time")
        ours, theirs = [], [[] for _ in calls]
        for start in range(0, len(queries), 100):
            for target, evidence in queries[start : start + 100]:
                ours.append(timed(lambda: posterior([target], evidence))[0])  # noqa: B023
            for call, times in zip(calls, theirs, strict=True):
                times += [timed(lambda: call(b""))[0] for _ in range(100)]  # noqa: B023
        latency, empty_latency = median(ours) * 1e6, min(map(median, theirs)) * 1e6

        progress("under load")
        rate = max(load.spell(server, request, seconds, streams=n).answers for n in _STREAMS)
        empty_rate = max(
            load.h2load(address, empty.PATH, b"", seconds, streams=n)
            for address in baselines
            for n in _STREAMS
        )
    figures = {
        "one call, median µs": (latency, empty_latency, "at most 1.5"),
        "calls a second, one worker": (rate, empty_rate, "at least 0.5"),
    }
    rows = [
        {"figure": name, "beliefd": a, "empty grpcio": b, "ratio": a / b, "target": target}
        for name, (a, b, target) in figures.items()
    ]
    notes = [
        "One target on alarm. Single calls go through the client, with new evidence each time.",
        f"The empty server's figure is its best with {_BASELINE_THREADS} threads. Each rate is the "
        f"best with {_STREAMS} calls open on each of h2load's {load.CONNECTIONS} connections.",
    ]
    return Table("transport-call", "The cost of a call", rows, notes)


def _overload(names: Sequence[str], seconds: float) -> Table:
    rows = []
    for name in names:
        progress(f"overloading {name}")
        request = _request(name, [], workload.queries(workload.load(name), 1)[0].evidence)
        with Server(corpus_network(name), *_QUIET) as server:
            load.spell(server, request, 1, streams=1)
            spells = [load.spell(server, request, seconds, streams=n) for n in (1, 4)]
            peak = max(spells, key=lambda spell: spell.answers)
            strain = load.strain(server, request, 3 * seconds, rate=3 * peak.answers)
        strained, third = strain.spell, len(strain.resident_bytes) // 3
        rows.append(
            {
                "network": name,
                "peak answers/s": peak.answers,
                "load reached": strained.calls / peak.answers,
                "share of peak": strained.answers / peak.answers,
                "share by CPU": peak.cpu_per_answer / strained.cpu_per_answer,
                "CPU µs an answer": peak.cpu_per_answer * 1e6,
                "CPU µs a refusal": strained.cpu_per_refusal(peak) * 1e6,
                "h2load's cores": strained.generator_cores,
                "MiB, first third": max(strain.resident_bytes[:third]) / 2**20,
                "MiB, last third": max(strain.resident_bytes[-third:]) / 2**20,
                "slowest health check, ms": max(strain.health_seconds) * 1e3,
            }
        )
    notes = [
        f"All marginals, with a deadline of {load.DEADLINE_SECONDS} s. h2load offers three times "
        "the peak, from the same cores as the server. The target is a share of 0.8.",
        "The share by CPU compares answers per second of the server's own CPU time, and so leaves "
        "out what h2load takes.",
    ]
    return Table("transport-overload", "Three times capacity", rows, notes)


def _cancellation() -> Table:
    request = _request("slow", [], SLOW_EVIDENCE)
    with Server(*_QUIET) as server, server.client() as client, connect(server) as channel:
        client.register("slow", slow_network())
        posterior = channel.unary_unary(load.POSTERIOR)
        # The first run may be far slower, and later ones would end before they were stopped.
        whole = min(timed(lambda: posterior(request, timeout=120))[0] for _ in range(2))

        def by_cancelling(after: float) -> None:
            call = posterior.future(request)
            time.sleep(after)
            call.cancel()

        def by_deadline(after: float) -> None:
            posterior.future(request, timeout=after).exception()

        rows = []
        for cause, stop in (("cancelled", by_cancelling), ("deadline", by_deadline)):
            delays = [_overrun(server, stop, whole * step / 14) * 1e3 for step in range(1, 11)]
            rows.append({"cause": cause, "median ms": median(delays), "worst ms": max(delays)})
    notes = [
        f"A query that takes {whole:.1f} s, stopped at ten points along its way. The figure is "
        "how much longer the server worked. The target is 100 ms."
    ]
    return Table("transport-cancellation", "Stopping a query", rows, notes)


def _overrun(server: Server, call_and_stop: Callable[[float], None], after: float) -> float:
    def seconds_spent() -> float:
        return server.metric("beliefd_request_seconds_sum", method="Posterior")

    before = seconds_spent()
    call_and_stop(after)
    time.sleep(0.2)  # scraping meanwhile would compete with the call
    return wait_until(lambda: seconds_spent() - before) - after


def _start() -> Table:
    rows = []
    with TemporaryDirectory() as cache:
        progress("compiling every kernel")
        start, most = time.perf_counter(), 0
        with Server("--examples", "--precompile", env={"BELIEFD_KERNEL_CACHE": cache}) as server:
            rows.insert(
                0, {"kernels": "to compile", "workers": 1, "seconds": time.perf_counter() - start}
            )
            while "kernels are compiled" not in server.log and "at first use" not in server.log:
                with suppress(psutil.NoSuchProcess):
                    most = max(most, sum(each.memory_info().rss for each in server.processes()))
                time.sleep(0.25)
            seconds = time.perf_counter() - start
        rows.insert(
            1, {"kernels": "all compiled", "workers": 1, "seconds": seconds, "MiB": most / 2**20}
        )
        for workers in (1, 2):
            starts = [_time_to_ready(cache, workers) for _ in range(3)]
            seconds, resident = map(median, zip(*starts, strict=True))
            rows.append(
                {"kernels": "cached", "workers": workers, "seconds": seconds, "MiB": resident}
            )
    notes = ["From `beliefd serve --examples` until /readyz answers, or all kernels are compiled."]
    return Table("transport-start", "Starting", rows, notes)


def _time_to_ready(cache: str, workers: int) -> tuple[float, float]:
    start = time.perf_counter()
    with Server("--examples", "--workers", workers, env={"BELIEFD_KERNEL_CACHE": cache}) as server:
        seconds = time.perf_counter() - start
        return seconds, sum(each.memory_info().rss for each in server.processes()) / 2**20


def _request(model: str, targets: list[str], evidence: dict[str, str]) -> bytes:
    request = inference_pb2.PosteriorRequest(model=model, targets=targets)
    add_findings(request.evidence, evidence)
    return request.SerializeToString()
