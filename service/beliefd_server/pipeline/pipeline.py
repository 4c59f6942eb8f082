"""The steps that a transport takes each call through."""

import logging
import secrets
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing
from functools import partial
from math import inf
from threading import get_ident
from time import monotonic
from typing import Any, NamedTuple

from beliefd import errors
from beliefd_server.pipeline.active import ActiveCall, Metadata, Peer
from beliefd_server.pipeline.observer import Observer
from beliefd_server.pipeline.watchdog import WATCHDOG
from beliefd_server.resources.admission import Admission
from beliefd_server.resources.job import Job
from beliefd_server.rpc import ANYONE, Caller, Method, Role
from beliefd_server.rpc.errors import CancelledError, UnauthenticatedError

# Work that starts just before its deadline is thrown away, and under overload all work would.
_SHARE_FOR_QUEUEING = 1 / 3
# A caller gives up at its deadline, which is a little before the server's copy of it runs out.
_DEADLINE_SLACK_SECONDS = 0.05
_SMALL_ANSWER_BYTES = 2**16  # goes out at once, in HTTP/2's first window

log = logging.getLogger(__name__)


class Deadlines(NamedTuple):
    """In seconds."""

    unary: float = inf
    """For a call that sets none, as is `stream`."""
    stream: float = inf
    stall: float = inf
    """How long a caller may neither send nor read."""


def _unchanged(value: Any) -> Any:
    return value


class Pipeline:
    """A transport calls `admit`, and then exactly one of `answer` and `stream`, on any thread.

    They raise only `beliefd.errors`, unless `hides_faults` is off: a caller in this process may
    see a fault's own exception, while a remote one gets an ID that the log explains.
    """

    def __init__(
        self,
        admission: Admission,
        deadlines: Deadlines | None = None,
        *,
        identify: Callable[[Metadata], Caller | None] | None = None,
        observers: Sequence[Observer] = (),
        hides_faults: bool = True,
    ) -> None:
        self.admission = admission
        self._deadlines = deadlines or Deadlines()
        self._identify = identify
        self._observers = observers
        self._hides_faults = hides_faults

    def admit(self, method: Method, metadata: Metadata = ()) -> ActiveCall:
        """Check the caller's token and the worker's capacity. It never waits."""
        caller = self._identify(metadata) if self._identify else ANYONE
        admission = self.admission
        gate = admission.gates[method.kind]
        try:
            if caller is None:
                raise UnauthenticatedError(
                    "the server needs a valid token: pass token=, set BELIEFD_TOKEN, or send the "
                    "header `Authorization: Bearer TOKEN`"
                )
            if caller.role is not method.role and caller.role is not Role.ADMIN:
                raise errors.AccessDeniedError("this call needs an admin token")
            gate.check()
            if admission.shedder and admission.budget.queued:
                admission.shedder.check_unread(_source(method, caller, metadata), len(gate))
        except errors.BeliefdError as error:
            for observer in self._observers:
                observer.refused(method, caller, error)
            raise
        job = Job(admission.budget, admission.processes)
        call = ActiveCall(method, metadata, caller, job)
        gate.queued.append(call)
        return call

    def answer(
        self,
        call: ActiveCall,
        request: Any,
        timeout: float | None = None,
        peer: Peer | None = None,
        decode: Callable[[Any], Any] = _unchanged,
        encode: Callable[[Any], Any] = _unchanged,
    ) -> Any:
        """The response of a method that gives one.

        `decode` makes `request` a message, or an iterator of them, and `encode` is for the
        response. They run inside the call, so that it is charged with their time and errors.
        """
        try:
            self._start(call, timeout, peer)
            request = decode(request)
            if call.job.memory.queued and not call.method.is_stream:
                self._shed(call, request)
            response = encode(call.method.handler(request, call))
            is_large = isinstance(response, bytes) and len(response) > _SMALL_ANSWER_BYTES
            if is_large and peer is not None:
                call.job.hold_answer(len(response))
        except BaseException as error:
            raise self._fail(call, error)  # noqa: B904
        self._end(call, None, sending_to=peer if is_large else None)
        return response

    def stream(
        self,
        call: ActiveCall,
        request: Any,
        timeout: float | None = None,
        peer: Peer | None = None,
        decode: Callable[[Any], Any] = _unchanged,
        encode: Callable[[Any], Any] = _unchanged,
    ) -> Generator[Any, None, None]:
        """Like `answer`, for a stream of responses. Start it; closing it then cancels the call."""
        try:
            self._start(call, timeout, peer)
            with closing(call.method.handler(decode(request), call)) as responses:
                for response in responses:
                    encoded = encode(response)
                    call.pause()
                    try:
                        yield encoded
                    except GeneratorExit:
                        call.job.cancel()  # first, as closing waits for the call's threads
                        raise
                    finally:
                        call.resume()
                    call.job.check()
        except GeneratorExit:
            self._end(call, _why_gone(call))
            raise
        except BaseException as error:
            raise self._fail(call, error)  # noqa: B904
        self._end(call, None)

    def _start(self, call: ActiveCall, timeout: float | None, peer: Peer | None) -> None:
        gate = self.admission.gates[call.method.kind]
        gate.running.add(call)
        gate.queued.remove(call)
        call.start, call.peer, call.job.thread = monotonic(), peer, get_ident()
        if timeout is None:
            default = self._deadlines.stream if call.method.is_stream else self._deadlines.unary
            deadline = call.arrival + default
        else:
            deadline, call.has_own_deadline = call.start + timeout, True
        if peer is not None or deadline < inf:
            call.job.deadline = deadline
            call.job.start_by = call.arrival + (deadline - call.arrival) * _SHARE_FOR_QUEUEING
            WATCHDOG.add(call, self._deadlines.stall)
        for observer in self._observers:
            observer.started(call)

    def _shed(self, call: ActiveCall, request: Any) -> None:
        if shedder := self.admission.shedder:
            call.job.shape = shape = call.method.shape_of(request)
            source = _source(call.method, call.caller, call.metadata)
            shedder.check_unplanned(source, shape, len(self.admission.gates[call.method.kind]))

    def _fail(self, call: ActiveCall, error: BaseException) -> BaseException:
        """End the call, and give the error for its caller."""
        call.job.cancel()  # for any helper threads that it left running
        told = self._explain(call, error)
        self._end(call, told)
        return told if self._hides_faults or isinstance(error, errors.BeliefdError) else error

    def _explain(self, call: ActiveCall, error: BaseException) -> errors.BeliefdError:
        if isinstance(error, errors.DeadlineExceededError):
            if not call.has_own_deadline and monotonic() > call.job.deadline:
                allowed = call.job.deadline - call.arrival
                return errors.DeadlineExceededError(
                    f"the call set no deadline, and ran past the server's {allowed:g} s"
                )
            if call.peer is not None and not call.peer.is_active():
                return _why_gone(call)
        if isinstance(error, errors.BeliefdError):
            return error
        request_id = secrets.token_hex(8)
        if self._hides_faults:
            fields = {"request_id": request_id, "method": call.method.name, "model": call.model}
            log.error("internal error", exc_info=error, extra=fields)
        return errors.BeliefdError(f"internal error; request ID {request_id}")

    def _end(
        self, call: ActiveCall, error: errors.BeliefdError | None, sending_to: Peer | None = None
    ) -> None:
        """An answer that is yet to be sent stays in the budget, and its caller under watch."""
        self.admission.gates[call.method.kind].running.discard(call)
        for observer in self._observers:
            observer.ended(call, error, monotonic() - call.arrival)
        if sending_to is not None:
            call.pause()
            if sending_to.add_callback(partial(_release, call)):
                return
        _release(call)


def _source(method: Method, caller: Caller, metadata: Metadata) -> Hashable:
    return method.name, caller.name, dict(metadata).get("user-agent")


def _release(call: ActiveCall) -> None:
    WATCHDOG.remove(call)
    if call.job.unsent:
        call.job.hold_answer(0)


def _why_gone(call: ActiveCall) -> errors.BeliefdError:
    if call.has_own_deadline and monotonic() > call.job.deadline - _DEADLINE_SLACK_SECONDS:
        return errors.DeadlineExceededError("the call ran out of time")
    return CancelledError("the call was cancelled")
