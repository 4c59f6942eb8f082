"""When the calls of several threads share a message: group commit, as a database's log does it.

A call leaves at once unless two messages have only just left. Then it opens a bundle, which later
calls join, and which leaves as soon as one of those is answered or has proved slow.
"""

from collections.abc import Iterable
from itertools import islice
from math import inf
from threading import Lock
from time import monotonic
from typing import Any

from beliefd.transport.bundle import FULL, Bundle, Carrier, Outcome

_AT_ONCE = 2
_SLOW_SECONDS = 0.003


class _Waiter:
    __slots__ = ("outcome", "told")

    def __init__(self) -> None:
        self.outcome: Outcome = None
        self.told = Lock()
        self.told.acquire()


class Convoy:
    def __init__(self) -> None:
        self._lock = Lock()
        self._departures: dict[object, float] = {}
        """When each message that has had no answer left, oldest first."""
        self._open: Bundle[_Waiter] | None = None
        self._go: Any = None
        """A lock that the open bundle's first caller waits for."""

    def departed(self, message: object) -> None:
        with self._lock:
            self._departures[message] = monotonic()

    def answered(self, message: object) -> None:
        with self._lock:
            if self._departures.pop(message, None) and self._open and not self._delay():
                self._let_go()

    def call(self, carrier: Carrier, request: Any, deadline: float) -> Outcome:
        """None if the caller should go alone."""
        if len(self._departures) < _AT_ONCE and self._open is None:
            return None
        waiter, go, delay = _Waiter(), None, 0.0
        with self._lock:
            if (bundle := self._open) is None:
                if not (delay := self._delay()):
                    return None
                bundle = self._open = self._new_bundle(carrier)
                go = self._go = Lock()
                go.acquire()
            index = bundle.add(waiter, request, deadline)
            if index + 1 == FULL:
                self._let_go()
        try:
            if go:
                self._lead(bundle, go, delay)
            seconds = max(deadline - monotonic(), 0) if deadline < inf else -1
            return waiter.outcome if waiter.told.acquire(timeout=seconds) else bundle.lateness()
        finally:
            with self._lock:
                bundle.leave(index)
                if not bundle.waiters:
                    self._departures.pop(bundle, None)

    def _new_bundle(self, carrier: Carrier) -> Bundle[_Waiter]:
        def deliver(outcomes: Iterable[tuple[_Waiter, Outcome]]) -> None:
            self.answered(bundle)
            for waiter, outcome in outcomes:
                waiter.outcome = outcome
                waiter.told.release()

        bundle = Bundle(carrier, deliver)
        return bundle

    def _lead(self, bundle: Bundle[_Waiter], go: Any, delay: float) -> None:
        try:
            go.acquire(timeout=delay)
        finally:  # the others depend on it, even if this thread is interrupted
            with self._lock:
                if self._open is bundle:
                    self._let_go()
            bundle.send()

    def _let_go(self) -> None:
        if self._open is not None:
            self._departures[self._open] = monotonic()
            self._open = None
            self._go.release()

    def _delay(self) -> float:
        """Seconds until fewer than `_AT_ONCE` messages have only just left."""
        earlier = islice(reversed(self._departures.values()), _AT_ONCE - 1, None)
        return max(0.0, next(earlier, -inf) + _SLOW_SECONDS - monotonic())
