"""Calls that asyncio awaits.

They use gRPC's futures, not `grpc.aio`, whose channels serve one event loop and break in a fork.
"""

import asyncio
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc

from beliefd.transport.base import Receiver, Rpc
from beliefd.transport.blocking import BlockingTransport
from beliefd.transport.connection import GrpcTransport


class AsyncioTransport(GrpcTransport):
    def run(self, operation: Coroutine[Any, Any, Any]) -> Any:
        return operation

    def blocking(self) -> BlockingTransport:
        twin = BlockingTransport(self._endpoint)
        twin._connection = self._connect()
        return twin

    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # a cancelled call may outlive its loop
                loop.call_soon_threadsafe(ended.set)

        call = self._connect().unary(rpc).future(request, timeout, self._metadata())
        call.add_done_callback(wake)
        try:
            await ended.wait()
            response = call.result()
        except grpc.RpcError as failure:
            raise self._diagnose(failure) from None
        finally:
            call.cancel()
        self._has_answered = True
        return response

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        """A thread of its own does the waiting: a long stream would starve the loop's pool."""
        off_loop = asyncio.get_running_loop().run_in_executor
        with ThreadPoolExecutor(1) as reader, self._responses(rpc, requests, timeout) as responses:
            while (response := await off_loop(reader, next, responses, None)) is not None:
                receive(response)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
