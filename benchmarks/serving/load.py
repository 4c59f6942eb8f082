"""Load from h2load, and what a server is like under it."""

import re
import resource
import shutil
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from tempfile import NamedTemporaryFile

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.harness import timed
from tests.servers import Server, wait_until

POSTERIOR = "/beliefd.v1.InferenceService/Posterior"
CONNECTIONS = 4
DEADLINE_SECONDS = 1
_UNLIMITED_STREAMS = 5_000


def h2load(
    address: str, path: str, message: bytes, seconds: float, *, streams: int = 0, rate: float = 0
) -> float:
    """Calls finished each second, whatever their status.

    It keeps `streams` calls open on each connection, or starts `rate` a second come what may.
    """
    options = [
        f"--clients={CONNECTIONS}",
        f"--max-concurrent-streams={streams or _UNLIMITED_STREAMS}",
    ]
    options += [f"--rps={rate / CONNECTIONS}"] if rate else []
    headers = "content-type: application/grpc", "te: trailers", f"grpc-timeout: {DEADLINE_SECONDS}S"
    options += [f"--header={header}" for header in headers]
    return post(address, path, struct.pack(">BI", 0, len(message)) + message, seconds, options)


def post(address: str, path: str, body: bytes, seconds: float, options: list[str]) -> float:
    """Requests that succeeded each second, under h2load with these options."""
    if not shutil.which("h2load"):
        raise SystemExit("this needs h2load, from Debian's nghttp2-client")
    with NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        command = ["h2load", f"http://{address}{path}", f"--data={file.name}", *options]
        command += [f"--duration={round(seconds * 1000)}ms"]
        report = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=seconds + 60
        ).stdout
    return int(re.search(r"(\d+) succeeded", report)[1]) / seconds


@dataclass
class Spell:
    """Each figure is per second of load."""

    answers: float
    """Posteriors that the server answered in time. h2load cannot tell them from refusals."""
    calls: float
    """Answered or not."""
    server_cores: float
    generator_cores: float

    @property
    def cpu_per_answer(self) -> float:
        return self.server_cores / self.answers

    def cpu_per_refusal(self, peak: "Spell") -> float:
        """All that the server spent beyond what as many answers cost at its peak."""
        spent = self.server_cores - self.answers * peak.cpu_per_answer
        return spent / max(self.calls - self.answers, 1)


def spell(server: Server, message: bytes, seconds: float, **load: float) -> Spell:
    def totals() -> tuple[float, float, float]:
        answered = server.metric("beliefd_requests_total", method="Posterior", code="OK")
        own = psutil.Process(*server.worker_pids()).cpu_times()
        generators = resource.getrusage(resource.RUSAGE_CHILDREN)
        return answered, own.user + own.system, generators.ru_utime + generators.ru_stime

    wait_until(lambda: not server.metric("beliefd_calls_in_flight"))
    before = totals()
    calls = h2load(server.address, POSTERIOR, message, seconds, **load)
    answers, *cores = ((new - old) / seconds for new, old in zip(totals(), before, strict=True))
    return Spell(answers, calls, *cores)


@dataclass
class Strain:
    spell: Spell
    resident_bytes: list[int]
    """Sampled evenly through the run."""
    health_seconds: list[float]


def strain(server: Server, message: bytes, seconds: float, rate: float) -> Strain:
    """Offer `rate` calls a second, while checking the server's health and memory."""
    process = psutil.Process(*server.worker_pids())
    resident, waits = [], []
    with grpc.insecure_channel(server.address) as channel, ThreadPoolExecutor(1) as pool:
        check = health_pb2_grpc.HealthStub(channel).Check
        check(health_pb2.HealthCheckRequest(), timeout=10)
        load = pool.submit(spell, server, message, seconds, rate=rate)
        while not load.done():
            waits.append(timed(lambda: check(health_pb2.HealthCheckRequest(), timeout=10))[0])
            resident.append(process.memory_info().rss)
            time.sleep(0.1)
    return Strain(load.result(), resident, waits)
