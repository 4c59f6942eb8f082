"""The gRPC transport: bytes in, through the pipeline, and bytes or a status out."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError, Message

from beliefd.errors import BeliefdError, InvalidQueryError
from beliefd_server.pipeline import ActiveCall, Pipeline
from beliefd_server.resources.admission import CallKind
from beliefd_server.rpc import Method
from beliefd_server.rpc.errors import CancelledError, Status, to_status
from beliefd_server.runtime.calls.pools import CallPool, InlinePool

# gRPC reports a missing deadline as one that is centuries away.
_NO_DEADLINE_SECONDS = 1e9


class GrpcHandler(grpc.GenericRpcHandler):
    """Every method is mounted as taking a stream of bytes, which is the same on the wire.

    That way the call is watched while its request is still on its way, and it is always counted.
    """

    def __init__(
        self, methods: Iterable[Method], pipeline: Pipeline, pools: Mapping[CallKind, CallPool]
    ) -> None:
        self._methods = {method.path: method for method in methods}
        self._pipeline = pipeline
        self._refusals: dict[str, Any] = {}
        self._pools = pools

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        """Runs on gRPC's one thread, before the request is read."""
        if (method := self._methods.get(handler_call_details.method)) is None:
            return None
        try:
            call = self._pipeline.admit(method, handler_call_details.invocation_metadata)
        except BeliefdError as error:
            # Under overload most calls end here, so each of the few refusals is built once.
            if (message := str(error)) not in self._refusals:
                self._refusals[message] = _refusal(to_status(error))
            return self._refusals[message]
        call.appendix = []
        pool = self._pools[method.kind]
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(pool.bind(self._stream, call))
        return grpc.stream_unary_rpc_method_handler(pool.bind(self._answer, call))

    def _answer(
        self, call: ActiveCall, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Any:
        decode, encode = partial(_decode, call), call.serialise
        try:
            return self._pipeline.answer(call, requests, _timeout(context), context, decode, encode)
        except BeliefdError as error:
            _abort(context, to_status(error))

    def _stream(
        self, call: ActiveCall, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        """gRPC drops the generator, and so closes it, when the caller has gone."""
        try:
            yield from self._pipeline.stream(
                call, requests, _timeout(context), context, partial(_decode, call), call.serialise
            )
        except BeliefdError as error:
            _abort(context, to_status(error))


def _refusal(status: Status) -> Any:
    refuse = InlinePool().bind(lambda _requests, context: _abort(context, status))
    return grpc.stream_unary_rpc_method_handler(refuse)


def _abort(context: grpc.ServicerContext, status: Status) -> NoReturn:
    context.abort_with_status(status)  # type: ignore[arg-type]


def _timeout(context: grpc.ServicerContext) -> float | None:
    remaining = context.time_remaining()
    return remaining if remaining < _NO_DEADLINE_SECONDS else None


def _decode(call: ActiveCall, requests: Iterator[bytes]) -> Message | Iterator[Message]:
    if call.method.client_streaming:
        return _decode_all(call, requests)
    if (request := _receive(call, requests)) is None:
        raise InvalidQueryError(f"{call.method.name} needs a request message")
    return request


def _decode_all(call: ActiveCall, requests: Iterator[bytes]) -> Iterator[Message]:
    while (request := _receive(call, requests)) is not None:
        yield request
        call.job.check()
    # gRPC may report a broken stream as ended, just before it hears of the cancellation.
    # One more read lets that news in, or half an upload would pass for the whole.
    _receive(call, requests)
    if call.peer and not call.peer.is_active():
        raise CancelledError


def _receive(call: ActiveCall, requests: Iterator[bytes]) -> Message | None:
    call.pause()
    try:
        encoded = next(requests, None)
    except grpc.RpcError:
        raise CancelledError from None
    finally:
        call.resume()
    try:
        return None if encoded is None else call.method.request_type.FromString(encoded)
    except DecodeError:
        name = call.method.request_type.DESCRIPTOR.full_name
        raise InvalidQueryError(f"the request is not a valid {name}") from None
