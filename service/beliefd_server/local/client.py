"""`local_client`, and its transport: the same pipeline and servicers as a server has."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from math import inf
from typing import Any
from weakref import finalize

from numba.core.compiler_lock import global_compiler_lock

from beliefd.calls.handle import Model
from beliefd.calls.operation import Blocking
from beliefd.client import Client
from beliefd.transport.base import NeverSuspends, Receiver, Rpc, rpc_of
from beliefd.transport.link import Link
from beliefd.v1.inference_pb2 import PosteriorRequest
from beliefd_server import rpc as services
from beliefd_server.engine.engine import SEARCH_SECONDS
from beliefd_server.formats.folders import read_networks
from beliefd_server.local.shortcut import Shortcut
from beliefd_server.pipeline import Pipeline
from beliefd_server.registry import Registry, open_store
from beliefd_server.resources.admission import Admission
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.resources.machine import default_budgets

# The search loads its kernel on another thread, and a child forked just then could load none.
os.register_at_fork(
    before=global_compiler_lock.acquire,
    after_in_parent=global_compiler_lock.release,
    after_in_child=global_compiler_lock.release,
)


def local_client(
    *files: str | os.PathLike[str],
    query_memory: int | None = None,
    timeout: float | None = None,
    order_search_seconds: float = SEARCH_SECONDS,
) -> Client:
    """A `Client` with a store in memory, which holds each file's model under the file's stem.

    A folder stands for its model files. Calls have no deadline unless they are given one.
    `query_memory` is 2 GiB unless given, or less in a small container. A thread of low priority
    spends up to `order_search_seconds` on each model in use, to make its queries quicker.
    """
    networks = read_networks(files)
    budgets = default_budgets()
    memory = MemoryBudget(budgets.query if query_memory is None else query_memory)
    registry = Registry(
        open_store(), model_memory=budgets.model, search_seconds=order_search_seconds, budget=memory
    )
    registry.register_all(networks)
    seconds = inf if timeout is None else timeout
    return Client.over(Link([LocalTransport(registry, memory, seconds)], seconds, retries=0))


@lru_cache(maxsize=4)
def load_copy(reference: str, exported: bytes) -> Model[Blocking]:
    """A scorer's model, in a process that it was sent to. Each task brings it anew."""
    client = local_client()
    client.register(reference.partition("@")[0], exported)
    return client.model(reference)


class LocalTransport(NeverSuspends):
    load_elsewhere = staticmethod(load_copy)

    def __init__(self, registry: Registry, memory: MemoryBudget, timeout: float) -> None:
        finalize(self, registry.close)
        self._pipeline = Pipeline(Admission(memory), hides_faults=False)
        self._methods = {method.path: method for method in services.methods(registry)}
        posterior = self._methods[rpc_of(PosteriorRequest).path]
        self.shortcut: Any = Shortcut(registry, self._pipeline, posterior, timeout)

    def __repr__(self) -> str:
        return "this process"

    def __reduce__(self) -> str:
        raise TypeError("a local client cannot leave its process; make one in each")

    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        call = self._pipeline.admit(self._methods[rpc.path])
        return self._pipeline.answer(call, request, timeout)

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        method = self._methods[rpc.path]
        given = iter(requests) if method.client_streaming else next(iter(requests))
        call = self._pipeline.admit(method)
        if not method.server_streaming:
            receive(self._pipeline.answer(call, given, timeout))
            return
        with closing(self._pipeline.stream(call, given, timeout)) as responses:
            for response in responses:
                receive(response)

    async def close(self) -> None:
        """There is no connection to drop. The models stay for as long as a handle does."""
