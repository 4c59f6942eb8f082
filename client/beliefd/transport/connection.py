"""A gRPC channel, and what the blocking and the asyncio transport both do with it."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any

import grpc

from beliefd.encoding.status import from_failure
from beliefd.transport.base import Rpc
from beliefd.transport.endpoint import Endpoint


class Connection:
    def __init__(self, channel: grpc.Channel) -> None:
        self.channel = channel
        self.process = os.getpid()
        self.unary = cache(lambda rpc: _bind(channel.unary_unary, rpc))
        self.streaming = cache(lambda rpc: _bind(channel.stream_stream, rpc))


class GrpcTransport:
    """Connects on first use, and again after a fork, a pickling or a close."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._connection: Connection | None = None

    def __reduce__(self) -> tuple[type, tuple[Endpoint]]:
        return type(self), (self._endpoint,)

    def __repr__(self) -> str:
        return repr(self._endpoint.address)

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and connection.process == os.getpid():
            connection.channel.close()

    def _connect(self) -> Connection:
        connection = self._connection
        if connection is None or connection.process != os.getpid():
            connection = self._connection = Connection(self._endpoint.open())
        return connection

    @contextmanager
    def _responses(
        self, rpc: Rpc, requests: Iterable[Any], timeout: float | None
    ) -> Iterator[Iterator[Any]]:
        """A stream's responses, which block. Leaving early cancels the call."""
        started: Future[Any] = Future()
        send_errors: list[Exception] = []

        def send() -> Iterator[Any]:
            """Runs on a thread of gRPC's, which would log an exception and lose it."""
            try:
                yield from requests
            except Exception as error:
                send_errors.append(error)
                started.result().cancel()

        call = self._connect().streaming(rpc)(send(), timeout, self._endpoint.metadata)
        started.set_result(call)
        try:
            yield call
        except grpc.RpcError as failure:
            raise (
                send_errors[0] if send_errors else from_failure(failure, self._endpoint.address)
            ) from None
        finally:
            call.cancel()


def _bind(kind: Any, rpc: Rpc) -> Any:
    return kind(
        rpc.path,
        request_serializer=rpc.request_type.SerializeToString,
        response_deserializer=rpc.response_type.FromString,
        _registered_method=True,
    )
