"""Calls that block their thread."""

from collections.abc import Iterable
from typing import Any

import grpc

from beliefd.transport.base import NeverSuspends, Receiver, Rpc
from beliefd.transport.connection import GrpcTransport


class BlockingTransport(GrpcTransport, NeverSuspends):
    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any:
        try:
            response = self._connect().unary(rpc)(request, timeout, self._metadata())
        except grpc.RpcError as failure:
            raise self._diagnose(failure) from None
        self._has_answered = True
        return response

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        with self._responses(rpc, requests, timeout) as responses:
            for response in responses:
                receive(response)
