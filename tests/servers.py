"""Real `beliefd serve` processes on loopback, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

import beliefd

_START_SECONDS = 240  # a first start compiles the kernels, perhaps on a busy machine


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30):
    """Poll until the condition holds, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} s")
        time.sleep(0.02)
    return value


class Server:
    """`beliefd serve ARGUMENTS`, on free ports and with a data folder of its own.

    Entering starts it and waits until it is ready; with `wait=False` it only starts. `program`
    is what Python runs in place of the command line's module.
    """

    def __init__(self, *arguments, env=None, wait=True, program=("-m", "beliefd_server.cli")):
        self._folder = tempfile.TemporaryDirectory(prefix="beliefd-test-")
        self._log = Path(self._folder.name) / "log"
        self._command = [sys.executable, *map(str, program), "serve", *map(str, arguments)]
        self._wait = wait
        self.address = f"127.0.0.1:{free_port()}"
        self.metrics_address = f"127.0.0.1:{free_port()}"
        self.process = None
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "BELIEFD_KERNEL_CACHE" or not name.startswith("BELIEFD_")
        }
        self._env = inherited | {
            "BELIEFD_LISTEN": self.address,
            "BELIEFD_METRICS_LISTEN": self.metrics_address,
            "BELIEFD_PRECOMPILE": "false",
            **(env or {}),
        }
        if "--redis-url" not in arguments and "BELIEFD_REDIS_URL" not in self._env:
            self._env.setdefault("BELIEFD_DATA_DIR", str(Path(self._folder.name) / "data"))

    def __enter__(self):
        try:
            self.start(self._wait)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self, wait=True):
        """Start it; after `stop` or `kill`, again with the same ports and data."""
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        if wait:
            self.wait_ready()

    def wait_ready(self):
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), _START_SECONDS)
        if self.process.poll() is not None:
            raise RuntimeError(f"the server exited with {self.process.returncode}:\n{self.log}")

    def is_ready(self):
        with suppress(OSError):
            return self.http("/readyz")[0] == 200
        return False

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        """Kill -9 the server, and wait until its workers have followed it."""
        if self.process and self.process.poll() is None:
            children = self.processes()[1:]
            self.send_to_all(signal.SIGCONT)
            self.process.kill()
            self.process.wait()
            wait_until(lambda: all(map(_has_ended, children)))

    def client(self, **options):
        return beliefd.Client(self.address, **options)

    def worker_pids(self):
        """The processes that answer calls."""
        return [child.pid for child in psutil.Process(self.process.pid).children()]

    def processes(self):
        """The supervisor, its workers, and theirs."""
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def send_to_all(self, number):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    @property
    def log(self):
        """All that it has printed."""
        return self._log.read_text(encoding="utf-8")

    def http(self, path):
        """The status and the text of a page on the metrics port."""
        connection = HTTPConnection(self.metrics_address, timeout=30)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metric(self, name, **labels):
        """The sum of the samples that have this name and these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.http("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )


def _has_ended(process):
    try:
        # Its first thread is a zombie while the others still hold the port.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True
