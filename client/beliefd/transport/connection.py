"""A gRPC channel, and what the blocking and the asyncio transport both do with it."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import Any

import grpc

from beliefd.transport.base import Metadata, Rpc, rpc_of
from beliefd.transport.bundle import FIELDS
from beliefd.transport.convoy import Convoy
from beliefd.transport.endpoint import Endpoint
from beliefd.transport.failures import NoAnswerError, diagnose
from beliefd.transport.tracing import is_tracing, with_trace_context
from beliefd.v1.inference_pb2 import QueryRequest

_HEALTH_CHECK = "/grpc.health.v1.Health/Check"
_PROBE_TIMEOUT = 5.0
_SECONDS_BETWEEN_PROBES = 0.25
_SECONDS_UNBUNDLED = 30.0
_NO_SIGN_OF_LIFE = (
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.UNAVAILABLE,
)


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self.channel = channel = endpoint.open()
        self.for_streams = streams = (
            endpoint.open(patient=True) if endpoint.may_be_tunnel else channel
        )
        self.process = os.getpid()
        self.unary = cache(lambda rpc: _bind(channel.unary_unary, rpc))
        self.streaming = cache(lambda rpc: _bind(streams.stream_stream, rpc))
        self.query = _bind(channel.unary_stream, rpc_of(QueryRequest))
        self.convoy = Convoy()
        self._probe: Any = None
        self._next_probe = 0.0

    def probe(self) -> bool:
        """Whether the last health check was answered. Starts another in the background if not."""
        if (probe := self._probe) is not None:
            if not probe.done():
                return False
            self._probe = None
            if probe.code() not in _NO_SIGN_OF_LIFE:
                return True
        if (now := monotonic()) >= self._next_probe:
            self._next_probe = now + _SECONDS_BETWEEN_PROBES
            check: Any = self.channel.unary_unary(_HEALTH_CHECK)
            self._probe = check.future(b"", _PROBE_TIMEOUT)
        return False


class GrpcTransport:
    """Connects on first use, and again after a fork, a pickling or a close."""

    shortcut: Any = None

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._connection: Connection | None = None
        self._has_answered = False
        self._unbundled_until = 0.0

    def __reduce__(self) -> tuple[type, tuple[Endpoint]]:
        return type(self), (self._endpoint,)

    def __repr__(self) -> str:
        return repr(self._endpoint.address)

    @property
    def address(self) -> str:
        return self._endpoint.address

    def start_query(self, request: QueryRequest, timeout: float | None) -> Any:
        return self._connect().query(request, timeout, self._endpoint.metadata)

    def pause_bundling(self) -> None:
        self._unbundled_until = monotonic() + _SECONDS_UNBUNDLED

    def note_answer(self) -> None:
        self._has_answered = True

    def diagnose(self, failure: grpc.RpcError) -> Exception:
        error = diagnose(failure, self.address, self._has_answered)
        self._has_answered |= not isinstance(error, NoAnswerError)
        return error

    def is_back(self) -> bool:
        return self._connect().probe()

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and connection.process == os.getpid():
            for channel in {connection.channel, connection.for_streams}:
                channel.close()

    def _connect(self) -> Connection:
        connection = self._connection
        if connection is None or connection.process != os.getpid():
            connection = self._connection = Connection(self._endpoint)
        return connection

    def _metadata(self) -> Metadata:
        metadata = self._endpoint.metadata
        return with_trace_context(metadata) if is_tracing() else metadata

    def _may_bundle(self, rpc: Rpc) -> bool:
        """A traced call needs headers of its own."""
        is_paused = monotonic() < self._unbundled_until
        return rpc.request_type in FIELDS and not is_paused and not is_tracing()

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

        call = self._connect().streaming(rpc)(send(), timeout, self._metadata())
        started.set_result(call)
        try:
            yield call
        except grpc.RpcError as failure:
            raise send_errors[0] if send_errors else self.diagnose(failure) from None
        finally:
            call.cancel()
        self._has_answered = True


def _bind(kind: Any, rpc: Rpc) -> Any:
    return kind(
        rpc.path,
        request_serializer=rpc.request_type.SerializeToString,
        response_deserializer=rpc.response_type.FromString,
        _registered_method=True,
    )
