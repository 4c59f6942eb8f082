"""Real Redis servers for tests: a container where Docker answers, else `redis-server`."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NoReturn

import pytest
import redis

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
IMAGE = "redis:8-alpine"
WAITAOF_SINCE = (7, 2)


class RedisProcess:
    """A Redis on loopback, for one test to stop, freeze and start again."""

    def __init__(self, program: str, folder: Path, options: tuple[str, ...] = DURABLE) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self.options = options
        self._command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        if "--sentinel" in options:  # it keeps its state in its configuration file
            (folder / "sentinel.conf").touch()
            self._command.insert(1, "sentinel.conf")
        self._folder = folder
        self.start()

    def start(self) -> None:
        with (self._folder / "redis.log").open("ab") as log:
            command = [*self._command, *self.options]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        _wait_until_it_answers(self.client, lambda: self._process.poll() is None)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self.client.connection_pool.disconnect()

    def freeze(self) -> None:
        """Keep the connections open, and answer nothing."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)


@pytest.fixture
def redis_url(_shared_redis: str) -> str:
    """An empty, durable Redis."""
    with redis.Redis.from_url(_shared_redis, protocol=2) as client:
        client.flushall()
    return _shared_redis


@pytest.fixture
def redis_process(start_redis: Callable[..., RedisProcess]) -> RedisProcess:
    return start_redis(*DURABLE)


@pytest.fixture
def start_redis(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., RedisProcess]]:
    """Starts a Redis with the given options. `waitaof=True` asks for one that has the command."""
    with ExitStack() as stack:

        def start(*options: str, waitaof: bool = False) -> RedisProcess:
            program = _program_with_waitaof() if waitaof else _program()
            process = RedisProcess(program, tmp_path_factory.mktemp("redis"), options)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="session")
def _shared_redis(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    if _docker_answers():
        with _container() as url:
            yield url
    else:
        process = RedisProcess(_program(), tmp_path_factory.mktemp("redis"))
        yield process.url
        process.kill()


def _docker_answers() -> bool:
    import docker

    try:
        return bool(docker.from_env(timeout=5).ping())
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def _container() -> Iterator[str]:
    from testcontainers.core.container import DockerContainer

    container = DockerContainer(IMAGE).with_command(list(DURABLE)).with_exposed_ports(6379)
    with container:
        url = f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}"
        _wait_until_it_answers(redis.Redis.from_url(url), lambda: True)
        yield url


def _program() -> str:
    return shutil.which("redis-server") or _do_without("there is no redis-server on the PATH")


@cache
def _program_with_waitaof() -> str:
    for folder in os.get_exec_path():
        if (program := shutil.which("redis-server", path=folder)) is not None:
            banner = subprocess.check_output([program, "--version"], text=True)
            version = re.search(r"v=(\d+)\.(\d+)", banner)
            if version and tuple(map(int, version.groups())) >= WAITAOF_SINCE:
                return program
    pytest.skip("WAITAOF needs a redis-server of 7.2 or later somewhere on the PATH")


def _do_without(reason: str) -> NoReturn:
    if os.environ.get("BELIEFD_REQUIRE_REDIS") == "1":
        pytest.fail(f"{reason}, and BELIEFD_REQUIRE_REDIS=1", pytrace=False)
    pytest.skip(f"this test needs Redis, and {reason}")


def _wait_until_it_answers(client: redis.Redis, is_running: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 30
    while True:
        try:
            client.dbsize()  # it fails while Redis is loading
            return
        except (redis.AuthenticationError, redis.ResponseError):  # a Sentinel has no keys
            return
        except redis.ConnectionError:
            if not is_running() or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
