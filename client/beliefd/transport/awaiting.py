"""Calls that asyncio awaits.

They use gRPC's futures, not `grpc.aio`, whose channels serve one event loop and break in a fork.
"""

import asyncio
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic
from typing import Any

import grpc

from beliefd.transport.base import Receiver, Rpc
from beliefd.transport.blocking import BlockingTransport
from beliefd.transport.bundle import FULL, Bundle, Outcome, response_of, seconds_until
from beliefd.transport.connection import GrpcTransport
from beliefd.transport.endpoint import Endpoint

_Loop = asyncio.AbstractEventLoop
_Waiter = asyncio.Future[Outcome]

_FULLEST = 256  # in a burst of thousands, as each message takes a thread at both ends
_SLACK_SECONDS = 0.01  # a deadline this near its bundle's needs no timer of its own


class AsyncioTransport(GrpcTransport):
    """While any call is under way, those made in one turn of the event loop share a message."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._under_way = 0
        self._open: dict[_Loop, Bundle[_Waiter]] = {}

    def run(self, operation: Coroutine[Any, Any, Any]) -> Any:
        return operation

    def blocking(self) -> BlockingTransport:
        twin = BlockingTransport(self._endpoint)
        twin._connection = self._connect()
        return twin

    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        self._under_way += 1
        try:
            if self._under_way > 1 and self._may_bundle(rpc):
                deadline = inf if timeout is None else monotonic() + timeout
                if (outcome := await self._call_bundled(request, deadline)) is not None:
                    return response_of(outcome)
                timeout = seconds_until(deadline)
            return await self._call_alone(rpc, request, timeout)
        finally:
            self._under_way -= 1

    async def _call_bundled(self, request: Any, deadline: float) -> Outcome:
        loop = asyncio.get_running_loop()
        if (bundle := self._open.get(loop)) is None:
            bundle = self._open[loop] = Bundle(self, partial(_deliver, loop))
            loop.call_soon(self._send, loop, bundle)
        index = bundle.add(waiter := loop.create_future(), request, deadline)
        if index + 1 >= max(FULL, min(self._under_way // 2, _FULLEST)):
            self._send(loop, bundle)
        try:
            outcome: Outcome = await waiter
        finally:
            bundle.leave(index)
        return outcome

    def _send(self, loop: _Loop, bundle: Bundle[_Waiter]) -> None:
        if self._open.get(loop) is not bundle:
            return
        del self._open[loop]
        early = max(bundle.deadlines) - _SLACK_SECONDS
        for index, waiter in bundle.waiters.items():
            if (deadline := bundle.deadlines[index]) < early:
                late = [(waiter, bundle.lateness())]
                timer = loop.call_later(deadline - monotonic(), _settle, late)
                waiter.add_done_callback(partial(_stop, timer))
        bundle.send()

    async def _call_alone(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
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
            raise self.diagnose(failure) from None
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


def _deliver(loop: _Loop, outcomes: Iterable[tuple[_Waiter, Outcome]]) -> None:
    with suppress(RuntimeError):  # a cancelled call may outlive its loop
        loop.call_soon_threadsafe(_settle, outcomes)


def _settle(outcomes: Iterable[tuple[_Waiter, Outcome]]) -> None:
    for waiter, outcome in outcomes:
        if not waiter.done():
            waiter.set_result(outcome)


def _stop(timer: asyncio.TimerHandle, _: _Waiter) -> None:
    timer.cancel()
