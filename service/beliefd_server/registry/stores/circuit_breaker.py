"""A circuit breaker: once the store fails, calls fail fast while one thread probes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from beliefd.errors import BeliefdError, UnavailableError
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.observer import Observer, Operation
from beliefd_server.registry.stores.store import Store, UnreachableError

# Well within a lease: the first write after an outage must find every worker back.
_PROBE_SECONDS = 0.03


class CircuitBreaker:
    def __init__(self, store: Store, observer: Observer) -> None:
        self.is_up = True
        self._store = store
        self._observer = observer
        self._failure = ""
        self._lock = Lock()
        self._closed = Event()

    def check(self, operation: Operation) -> None:
        """Fail at once if the store is known to be unreachable."""
        if not self.is_up:
            self._observer.store_error(operation, self._failure)
            raise UnavailableError(self._failure)

    @contextmanager
    def use(self, operation: Operation) -> Iterator[Store]:
        """The store. Whatever is wrong with it comes out as `UnavailableError`."""
        self.check(operation)
        try:
            yield self._store
        except (UnavailableError, UnusableStoreError) as error:
            self._observer.store_error(operation, str(error))
            if isinstance(error, UnreachableError):
                self._go_down(str(error))
            raise UnavailableError(str(error)) from None

    def close(self) -> None:
        self._closed.set()
        self._store.close()

    def _go_down(self, failure: str) -> None:
        with self._lock:
            self._failure = failure
            if self.is_up:
                self.is_up = False
                self._observer.store_reachable(False)
                Thread(target=self._probe, name="store-probe", daemon=True).start()

    def _probe(self) -> None:
        while not self._closed.is_set():
            try:
                self._store.ping()
            except BeliefdError:
                self._closed.wait(_PROBE_SECONDS)
            else:
                with self._lock:
                    self.is_up = True
                    self._observer.store_reachable(True)
                return
