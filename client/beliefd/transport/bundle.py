"""Concurrent calls that share one message, through InferenceService.Query."""

from collections.abc import Callable
from copy import copy
from math import inf
from secrets import token_hex
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any, Generic, Protocol, TypeVar

import grpc
from google.protobuf.message import Message

from beliefd.encoding.status import from_reason, out_of_time
from beliefd.errors import DeadlineExceededError, OverloadedError, UnavailableError
from beliefd.transport.failures import Cause, NoAnswerError
from beliefd.v1 import graph_pb2, inference_pb2

FIELDS: dict[type, str] = {
    inference_pb2.PosteriorRequest: "posterior",
    inference_pb2.JointRequest: "joint",
    inference_pb2.MpeRequest: "mpe",
    graph_pb2.IndependenceRequest: "independence",
}
"""The requests that can be bundled, each with its field in a query and in an answer."""

FULL = 32  # a burst of more is split, so that the server works while the client still sends
_CANCEL_TIMEOUT = 5.0
_CANCEL_DELAY = 0.01  # callers tend to leave together, and one message then tells of them all

Waiter = TypeVar("Waiter")
Outcome = Message | Exception | None
"""A response; an error; or None, if the caller should make a call of its own after all.

A refusal for overload is None too: the bundle may be its cause, and so it must cost no retry.
"""


class Carrier(Protocol):
    """What a bundle needs of its transport."""

    @property
    def address(self) -> str: ...

    def start_query(self, request: inference_pb2.QueryRequest, timeout: float | None) -> Any: ...

    def diagnose(self, failure: grpc.RpcError) -> Exception: ...

    def note_answer(self) -> None: ...

    def pause_bundling(self) -> None: ...


class Bundle(Generic[Waiter]):
    """Callers are added one at a time. `deliver` tells each its outcome once, on any thread."""

    def __init__(
        self, carrier: Carrier, deliver: Callable[[list[tuple[Waiter, Outcome]]], None]
    ) -> None:
        self.deadlines: list[float] = []
        self.waiters: dict[int, Waiter] = {}
        """Those that have neither had their outcome nor left, by index."""
        self._carrier, self._deliver = carrier, deliver
        self._request = inference_pb2.QueryRequest()
        self._call: Any = None
        self._to_cancel: list[int] = []
        self._cancel_lock = Lock()

    def add(self, waiter: Waiter, request: Any, deadline: float) -> int:
        query = self._request.queries.add()
        getattr(query, FIELDS[request.__class__]).CopyFrom(request)
        query.timeout_seconds = seconds_until(deadline) or 0
        index = len(self.deadlines)
        self.deadlines.append(deadline)
        self.waiters[index] = waiter
        return index

    def send(self) -> None:
        """It never waits. Where only one caller came, that one calls alone."""
        if len(self.waiters) < 2:
            self._tell_the_rest(None)
            return
        self._request.key = token_hex(8)
        try:
            timeout = seconds_until(max(self.deadlines))
            self._call = self._carrier.start_query(self._request, timeout)
            Thread(target=self._read, name="beliefd-bundle", daemon=True).start()
        except (grpc.RpcError, ValueError, RuntimeError):  # a closed channel, or no more threads
            self._tell_the_rest(None)

    def leave(self, index: int) -> None:
        """Stop the server's work for a caller that no longer waits, and for no other."""
        if self.waiters.pop(index, None) is None:
            return
        if self._call is None:
            self._request.cancel.append(index)
        elif not self.waiters:
            self._call.cancel()
        elif monotonic() < self.deadlines[index]:
            with self._cancel_lock:
                self._to_cancel.append(index)
                if len(self._to_cancel) == 1:
                    Thread(target=self._cancel, name="beliefd-cancel", daemon=True).start()

    def lateness(self) -> NoAnswerError:
        return NoAnswerError(Cause.LATE, out_of_time(self._carrier.address))

    def _read(self) -> None:
        error = None
        try:
            for response in self._call:
                self._carrier.note_answer()
                pairs = ((self.waiters.pop(each.index, None), each) for each in response.answers)
                self._deliver([(waiter, _outcome(each)) for waiter, each in pairs if waiter])
        except grpc.RpcError as failure:
            error = self._judge(failure) if self.waiters else None
        finally:
            self._tell_the_rest(error)

    def _judge(self, failure: grpc.RpcError) -> Exception | None:
        """The error that a call of its own would have met too, if that is sure."""
        error = self._carrier.diagnose(failure)
        if isinstance(error, UnavailableError):
            return error
        if isinstance(error, OverloadedError | DeadlineExceededError):  # of the message as a whole
            return None
        if not isinstance(error, NoAnswerError):  # such as a server or proxy that has no Query
            self._carrier.pause_bundling()
            return None
        if error.cause in (Cause.DIED, Cause.SILENT):  # if one query did it, the rest must get by
            self._carrier.pause_bundling()
        return error

    def _tell_the_rest(self, error: Exception | None) -> None:
        rest = (self.waiters.pop(index, None) for index in list(self.waiters))
        if outcomes := [(waiter, _own_copy(error)) for waiter in rest if waiter]:
            self._deliver(outcomes)

    def _cancel(self) -> None:
        sleep(_CANCEL_DELAY)
        with self._cancel_lock:
            indices, self._to_cancel = self._to_cancel, []
        if not self.waiters:
            return  # the whole call has ended
        request = inference_pb2.QueryRequest(key=self._request.key, cancel=indices)
        try:
            list(self._carrier.start_query(request, _CANCEL_TIMEOUT))
        except (grpc.RpcError, ValueError):
            return  # the query still ends with its bundle


def seconds_until(deadline: float) -> float | None:
    """Never zero, which would mean that there is no deadline."""
    return max(deadline - monotonic(), 1e-9) if deadline < inf else None


def response_of(outcome: Message | Exception) -> Message:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _outcome(answer: inference_pb2.BundledAnswer) -> Outcome:
    if (field := answer.WhichOneof("response")) == "error":
        error = from_reason(answer.error.reason, answer.error.message, answer.error.findings)
        return None if isinstance(error, OverloadedError) else error
    return getattr(answer, field) if field else None


def _own_copy(error: Exception | None) -> Outcome:
    """An exception holds the traceback of whoever raised it last."""
    if isinstance(error, NoAnswerError):
        return NoAnswerError(error.cause, copy(error.error))
    return copy(error)
