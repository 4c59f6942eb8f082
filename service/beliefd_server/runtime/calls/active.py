"""The running calls, and the watchdog that cancels those which nobody is waiting for."""

import math
from time import monotonic

import grpc

from beliefd_server.rpc import Call

WATCH_SECONDS = 0.02

# gRPC reports a missing deadline as one that is centuries away.
_NO_DEADLINE_SECONDS = 1e9
# Work that starts just before its deadline is thrown away, and under overload all work would.
_SHARE_FOR_QUEUEING = 1 / 3


class ActiveCall:
    """A call, from getting its thread to its end."""

    __slots__ = ("arrival", "call", "context", "deadline", "idle", "idle_since", "is_late", "start")

    def __init__(
        self, call: Call, context: grpc.ServicerContext, arrival: float, deadline: float
    ) -> None:
        self.call = call
        self.context = context
        self.arrival = arrival
        self.deadline = deadline
        """The seconds that it gets if its caller set no deadline."""
        self.is_late = False
        """Whether it ran past those seconds."""
        self.start = monotonic()
        self.idle = 0.0
        """Seconds spent waiting for the caller to send or to read."""
        self.idle_since = math.inf

    def pause(self) -> None:
        self.idle_since = monotonic()

    def resume(self) -> None:
        self.idle += max(0.0, monotonic() - self.idle_since)
        self.idle_since = math.inf


class ActiveCalls(set[ActiveCall]):
    """Polled, because a callback or a timer for each call would slow the quick ones."""

    def __init__(self, stall_timeout: float) -> None:
        super().__init__()
        self._stall_timeout = stall_timeout

    def watch(self) -> None:
        """Cancel the job of each call that was cancelled, is out of time, or has stalled."""
        now = monotonic()
        for active in tuple(self):
            context = active.context
            age, remaining = now - active.arrival, context.time_remaining()
            has_deadline = remaining < _NO_DEADLINE_SECONDS
            allowed = age + remaining if has_deadline else active.deadline
            active.is_late = not has_deadline and age > allowed
            active.call.job.start_by = active.arrival + allowed * _SHARE_FOR_QUEUEING
            # A thread that waits for the caller sees no flag; only ending the call frees it.
            patience = 1.0 if active.is_late else self._stall_timeout
            if now - active.idle_since > patience:
                context.cancel()
            if active.is_late or not context.is_active():
                active.call.job.cancel()
