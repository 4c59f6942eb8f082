"""A client that answers in process, from the same servicers as a server."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from math import inf
from threading import TIMEOUT_MAX, Timer
from typing import Any
from weakref import finalize

from beliefd.client import Client
from beliefd.transport.base import NeverSuspends, Receiver, Rpc
from beliefd.transport.link import Link
from beliefd_server import rpc as services
from beliefd_server.formats.folders import read_networks
from beliefd_server.registry import Registry, open_store
from beliefd_server.resources.job import DEFAULT_QUERY_MEMORY, Job, MemoryBudget


def local_client(
    *files: str | os.PathLike[str],
    query_memory: int = DEFAULT_QUERY_MEMORY,
    timeout: float | None = None,
) -> Client:
    """A `Client` with a store in memory, which holds each file's model under the file's stem.

    A folder stands for its model files. Calls have no deadline unless they are given one.
    """
    networks = read_networks(files)
    registry = Registry(open_store())
    registry.register_all(networks)
    transport = LocalTransport(registry, MemoryBudget(query_memory))
    return Client.over(Link([transport], inf if timeout is None else timeout, retries=0))


class LocalTransport(NeverSuspends):
    def __init__(self, registry: Registry, memory: MemoryBudget) -> None:
        finalize(self, registry.close)
        self._memory = memory
        self._methods = {method.path: method for method in services.methods(registry)}

    def __repr__(self) -> str:
        return "this process"

    def __reduce__(self) -> str:
        raise TypeError("a local client cannot leave its process; make one in each")

    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        job = Job(self._memory)
        if timeout is None:
            return self._methods[rpc.path].handler(request, services.Call(job))
        with _cancelling(job, timeout):
            return self._methods[rpc.path].handler(request, services.Call(job))

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        method, job = self._methods[rpc.path], Job(self._memory)
        given = iter(requests) if method.client_streaming else next(iter(requests))
        with ExitStack() as cleanup:
            if timeout is not None:
                cleanup.enter_context(_cancelling(job, timeout))
            responses = method.handler(given, services.Call(job))
            if not method.server_streaming:
                receive(responses)
                return
            cleanup.enter_context(closing(responses))
            cleanup.callback(job.cancel)  # first, as closing waits for the call's threads
            for response in responses:
                receive(response)

    async def close(self) -> None:
        """There is no connection to drop. The models stay for as long as a handle does."""


@contextmanager
def _cancelling(job: Job, seconds: float) -> Iterator[None]:
    timer = Timer(min(seconds, TIMEOUT_MAX), job.cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
