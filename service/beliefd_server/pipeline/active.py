"""A call from its admission to its end."""

from collections.abc import Callable, Iterable
from math import inf
from time import monotonic
from typing import Protocol

from google.protobuf.message import Message

from beliefd_server.resources.job import Job
from beliefd_server.rpc import Call, Caller, Method
from beliefd_server.rpc.traffic import UNCOUNTED

Metadata = Iterable[tuple[str, str | bytes]]
"""A call's headers, with their names in lower case."""

# Once its deadline has passed, a call that waits for its caller is not waited for much longer.
_LATE_STALL_SECONDS = 1.0


class Peer(Protocol):
    """The transport's end of a call. gRPC's `ServicerContext` is one."""

    def is_active(self) -> bool:
        """Whether the caller is still there."""

    def cancel(self) -> object:
        """Break the call off, and wake a thread that waits for the caller."""

    def add_callback(self, callback: Callable[[], None]) -> bool:
        """Have it called once all is sent or the caller has gone. False if that is so already."""

    def peer(self) -> str:
        """The caller's address."""


class ActiveCall(Call):
    """All times are on the monotonic clock."""

    __slots__ = (
        "arrival",
        "has_own_deadline",
        "idle",
        "idle_since",
        "metadata",
        "method",
        "peer",
        "start",
    )

    def __init__(self, method: Method, metadata: Metadata, caller: Caller, job: Job) -> None:
        self.job = job
        self.caller = caller
        self.model = ""
        self.appendix = None
        self.traffic = UNCOUNTED
        self.method = method
        self.metadata = metadata
        self.peer: Peer | None = None
        self.arrival = self.start = monotonic()
        self.has_own_deadline = False
        self.idle = 0.0
        """Seconds spent waiting for the caller to send or to read."""
        self.idle_since = inf

    @property
    def queued(self) -> float:
        """Seconds spent waiting for a thread or for the budget."""
        return self.start - self.arrival + self.job.waited

    def serialise(self, response: Message) -> bytes:
        """The response and its appendix. A transport that uses this starts `appendix` empty."""
        if not self.appendix:
            return response.SerializeToString()
        pieces, self.appendix = self.appendix, []
        # gRPC keeps the GIL while it copies an answer. Taking turns here keeps those copies apart.
        with self.job.turn(self.job.memory.large_answers):
            return b"".join([response.SerializeToString(), *pieces])

    def pause(self) -> None:
        """A transport calls this before it waits for the caller, and `resume` after."""
        self.idle_since = monotonic()

    def resume(self) -> None:
        self.idle += max(0.0, monotonic() - self.idle_since)
        self.idle_since = inf

    def watch(self, now: float, stall_timeout: float) -> None:
        """Stop the work if the caller has gone, has stalled or is out of time."""
        is_late = now > self.job.deadline
        if self.peer is not None:
            # A thread that waits for the caller sees no flag; only ending the call frees it.
            if now - self.idle_since > (_LATE_STALL_SECONDS if is_late else stall_timeout):
                self.peer.cancel()
            if not self.peer.is_active():
                self.job.cancel()
        if is_late:
            self.job.cancel()
