"""Calls that block their thread."""

from collections.abc import Iterable
from math import inf
from time import monotonic
from typing import Any

import grpc

from beliefd.transport.base import NeverSuspends, Receiver, Rpc
from beliefd.transport.bundle import response_of, seconds_until
from beliefd.transport.connection import Connection, GrpcTransport


class BlockingTransport(GrpcTransport, NeverSuspends):
    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        connection = self._connect()
        if not self._may_bundle(rpc):
            return self._call_alone(connection, rpc, request, timeout)
        deadline = inf if timeout is None else monotonic() + timeout
        if (outcome := connection.convoy.call(self, request, deadline)) is not None:
            return response_of(outcome)
        connection.convoy.departed(ticket := object())
        try:
            return self._call_alone(connection, rpc, request, seconds_until(deadline))
        finally:
            connection.convoy.answered(ticket)

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        with self._responses(rpc, requests, timeout) as responses:
            for response in responses:
                receive(response)

    def _call_alone(
        self, connection: Connection, rpc: Rpc, request: Any, timeout: float | None
    ) -> Any:
        try:
            response = connection.unary(rpc)(request, timeout, self._metadata())
        except grpc.RpcError as failure:
            raise self.diagnose(failure) from None
        self._has_answered = True
        return response
