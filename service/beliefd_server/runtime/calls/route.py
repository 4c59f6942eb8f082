"""One RPC as gRPC runs it: decoding, the servicer's method, its errors, metrics and log."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from time import monotonic
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError, Message

from beliefd import errors
from beliefd_server.resources.job import Job, MemoryBudget
from beliefd_server.rpc import Call, Method, Role
from beliefd_server.rpc.errors import Status, to_status
from beliefd_server.runtime.calls.active import ActiveCall, ActiveCalls
from beliefd_server.runtime.calls.pools import CallPool
from beliefd_server.runtime.calls.shedding import Shedder
from beliefd_server.runtime.telemetry import metrics

# A caller gives up at its deadline, which is a little before the server's copy of it runs out.
_DEADLINE_SLACK_SECONDS = 0.05

log = logging.getLogger(__name__)


class Route:
    """Every method is mounted as taking a stream of bytes, which is the same on the wire.

    That way the call is watched while its request is still on its way, and it is always counted.
    """

    def __init__(
        self,
        method: Method,
        pool: CallPool,
        active_calls: ActiveCalls,
        budget: MemoryBudget,
        deadline: float,
    ) -> None:
        self.method = method
        self.pool = pool
        self._active_calls = active_calls
        self._budget = budget
        self._deadline = deadline
        self._shedder = Shedder(method.handler, budget)
        self._handle: Callable[[Any, Call], Any] = (
            method.handler if method.client_streaming else self._shedder.answer
        )
        self._open: deque[None] = deque()
        """An item for each call let in and not yet ended: a count that needs no lock."""
        # Writes are few, and an operator wants to know who made them.
        self._log_level = logging.INFO if method.role is Role.ADMIN else logging.DEBUG
        self.handler: grpc.RpcMethodHandler[bytes, bytes] = (
            grpc.stream_stream_rpc_method_handler(pool.bind(self._stream))
            if method.server_streaming
            else grpc.stream_unary_rpc_method_handler(pool.bind(self._answer))
        )

    def admit(self) -> bool:
        """Whether a new call may go to `handler`, which it then must."""
        if not self.pool.has_room() or self._shedder.refuses_unread(len(self._open)):
            return False
        self._open.append(None)
        return True

    def _answer(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        active = self._begin(context)
        try:
            response = self._handle(self._request(requests, active), active.call)
            encoded: bytes = response.SerializeToString()
        except BaseException as error:
            self._fail(active, error)
        self._end(active, "OK")
        return encoded

    def _stream(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        active = self._begin(context)
        try:
            request = self._request(requests, active)
            with closing(self.method.handler(request, active.call)) as responses:
                try:
                    for response in responses:
                        encoded = response.SerializeToString()
                        active.pause()
                        yield encoded
                        active.resume()
                        active.call.job.check()
                except GeneratorExit:  # gRPC drops the generator when the caller has gone
                    active.resume()
                    active.call.job.cancel()
                    self._end(active, _why_gone(context).name)
                    return
        except BaseException as error:
            self._fail(active, error)
        self._end(active, "OK")

    def _request(
        self, requests: Iterator[bytes], active: ActiveCall
    ) -> Message | Iterator[Message]:
        if self.method.client_streaming:
            return self._requests(requests, active)
        if (request := self._receive(requests, active)) is None:
            raise errors.InvalidQueryError(f"{self.method.name} needs a request message")
        return request

    def _requests(self, requests: Iterator[bytes], active: ActiveCall) -> Iterator[Message]:
        while (request := self._receive(requests, active)) is not None:
            yield request
            active.call.job.check()
        # gRPC may report a broken stream as ended, just before it hears of the cancellation.
        # One more read lets that news in, or half an upload would pass for the whole.
        self._receive(requests, active)
        if not active.context.is_active():
            raise grpc.RpcError

    def _receive(self, requests: Iterator[bytes], active: ActiveCall) -> Message | None:
        active.pause()
        try:
            encoded = next(requests, None)
        finally:
            active.resume()
        try:
            return None if encoded is None else self.method.request_type.FromString(encoded)
        except DecodeError:
            name = self.method.request_type.DESCRIPTOR.full_name
            raise errors.InvalidQueryError(f"the request is not a valid {name}") from None

    def _begin(self, context: grpc.ServicerContext) -> ActiveCall:
        call = Call(Job(self._budget))
        active = ActiveCall(call, context, self.pool.current.arrival, self._deadline)
        self._active_calls.add(active)
        return active

    def _fail(self, active: ActiveCall, error: BaseException) -> NoReturn:
        active.call.job.cancel()  # for any helper threads that it left running
        status = self._status(active, error)
        self._end(active, status.code.name)
        abort(active.context, status)

    def _status(self, active: ActiveCall, error: BaseException) -> Status:
        is_stopped = isinstance(error, grpc.RpcError | errors.DeadlineExceededError)
        if is_stopped and active.is_late:
            advice = f"the call set no deadline, and ran past the server's {active.deadline:g} s"
            return to_status(errors.DeadlineExceededError(advice))
        if is_stopped and not active.context.is_active():
            return Status(_why_gone(active.context), "", ())
        if isinstance(error, errors.OverloadedError):
            metrics.REFUSALS.labels("overloaded").inc()
        elif isinstance(error, errors.QueryTooLargeError):
            metrics.REFUSALS.labels("too_large").inc()
        if isinstance(error, errors.BeliefdError):
            return to_status(error)
        request_id = secrets.token_hex(8)
        fields = {"request_id": request_id, "method": self.method.name, "model": active.call.model}
        log.error("internal error", exc_info=error, extra=fields)
        return to_status(errors.BeliefdError(f"internal error; request ID {request_id}"))

    def _end(self, active: ActiveCall, code: str) -> None:
        try:
            self._active_calls.remove(active)
        except KeyError:  # the servicer's generator failed while it was being closed
            return
        self._open.pop()
        call = active.call
        seconds = monotonic() - active.arrival
        queued = active.start - active.arrival + call.job.waited
        computed = max(0.0, seconds - queued - active.idle)
        metrics.count_call(self.method.name, call.model, code, seconds, queued, computed)
        if log.isEnabledFor(self._log_level):
            fields = {"method": self.method.name, "model": call.model, "code": code}
            details = {"seconds": round(seconds, 6), "peer": active.context.peer()}
            log.log(self._log_level, "call", extra=fields | details)


def abort(context: grpc.ServicerContext, status: Status) -> NoReturn:
    context.abort_with_status(status)  # type: ignore[arg-type]


def _why_gone(context: grpc.ServicerContext) -> grpc.StatusCode:
    is_out_of_time = context.time_remaining() < _DEADLINE_SLACK_SECONDS
    return grpc.StatusCode.DEADLINE_EXCEEDED if is_out_of_time else grpc.StatusCode.CANCELLED
