"""How metrics, logs and traces hear of calls."""

from beliefd.errors import BeliefdError
from beliefd_server.pipeline.active import ActiveCall
from beliefd_server.rpc import Caller, Method


class Observer:
    """Ignores everything; a subclass overrides what it wants to hear of."""

    def refused(self, method: Method, caller: Caller | None, error: BeliefdError) -> None:
        """A call was turned away unread. `caller` is None if it had no valid token."""

    def started(self, call: ActiveCall) -> None:
        """On the thread that runs the call."""

    def ended(self, call: ActiveCall, error: BeliefdError | None, seconds: float) -> None:
        """On the same thread. `error` is what the caller gets, and `seconds` count from arrival."""

    def close(self) -> None:
        """The last call has ended."""
