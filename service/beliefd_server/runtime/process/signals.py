"""The signals that ask a process to stop."""

import signal
from collections.abc import Callable

_POLL_SECONDS = 0.05


class StopRequest:
    """A starting process has no calls to finish, so until `defer` a signal ends it at once."""

    def __init__(self, *signals: signal.Signals) -> None:
        self._is_deferred = False
        self._is_made = False
        for each in signals:
            signal.signal(each, self._receive)

    def defer(self) -> None:
        self._is_deferred = True

    def wait(self, tend: Callable[[float], None]) -> None:
        while not self._is_made:
            tend(_POLL_SECONDS)

    def _receive(self, number: int, _frame: object) -> None:
        # SIGTERM may come twice, from a service manager and from the supervisor. Ctrl-C means it.
        is_insisted_on = self._is_made and number == signal.SIGINT
        self._is_made = True
        if is_insisted_on or not self._is_deferred:
            raise SystemExit(0)
