"""Background maintenance: trimming the model cache, and searching for better orders."""

import os
import sys
from contextlib import suppress
from threading import Event, Thread, current_thread, get_native_id

from beliefd.errors import UnavailableError
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.jit.kernel_cache import is_cached
from beliefd_server.registry.cache.models import Entry, ModelCache
from beliefd_server.registry.cache.orders import Orders
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker
from beliefd_server.resources.job import Job

ROUND_SECONDS = 0.5
_CLAIM_SLACK_SECONDS = 30.0
_COMPILER_PATIENCE_SECONDS = 60
_LOWEST_PRIORITY = 19


class Upkeep:
    """Workers take turns at a graph, by a claim in the store.

    The first searches and publishes. Those after it find the search done, and adopt its order.
    If the first dies, its claim expires and the next one searches.
    """

    def __init__(
        self,
        models: ModelCache,
        orders: Orders,
        breaker: CircuitBreaker,
        observer: Observer,
        seconds: float,
    ) -> None:
        self._models = models
        self._orders = orders
        self._breaker = breaker
        self._observer = observer
        self._seconds = seconds
        self._job = Job()
        self._stopped = Event()
        self._threads = [Thread(target=self._keep_trimming, name="cache-trim", daemon=True)]
        if seconds > 0:
            self._threads += [Thread(target=self._keep_improving, name="orders", daemon=True)]
        for thread in self._threads:
            thread.start()

    def cancel(self) -> None:
        self._stopped.set()
        self._models.news.set()
        self._job.cancel()

    def stop(self) -> None:
        self.cancel()
        # The garbage collector may close a local client on any thread, these too.
        for thread in set(self._threads) - {current_thread()}:
            thread.join(timeout=1.0)

    def _keep_trimming(self) -> None:
        while not self._stopped.wait(ROUND_SECONDS):
            self._models.trim()

    def _keep_improving(self) -> None:
        # On a first start another process compiles the search. Doing so here would hold the GIL.
        for _ in range(_COMPILER_PATIENCE_SECONDS):
            if is_cached(refine_order) or self._stopped.wait(1.0):
                break
        while not self._stopped.is_set():
            self._models.news.wait(ROUND_SECONDS)
            self._models.news.clear()
            with suppress(UnavailableError):
                while self._breaker.is_up and not self._stopped.is_set() and self._improve_one():
                    pass

    def _improve_one(self) -> bool:
        """Take a turn at the most recently used model that needs one. False if there is none."""
        for entry in self._models.unimproved():
            task = entry.engine.network.structure_digest
            with self._breaker.use("orders") as store:
                if not store.claim(task, self._seconds + _CLAIM_SLACK_SECONDS):
                    continue
            self._orders.forget()
            # A thread of its own, since a priority once lowered cannot be raised again.
            search = Thread(target=self._search, args=(entry,), name="order-search", daemon=True)
            search.start()
            search.join()
            entry.has_best_order, entry.measured = True, 0.0  # its plan may be of another size
            with self._breaker.use("orders") as store:
                store.release(task)
            return True
        return False

    def _search(self, entry: Entry) -> None:
        try:
            _yield_to_queries()
            entry.engine.improve_order(self._seconds, job=self._job)
        except Exception as error:  # the quick order still serves
            if not self._stopped.is_set():
                self._observer.order_search_failed(error)


def _yield_to_queries() -> None:
    # Only on Linux does a thread have a priority of its own.
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), _LOWEST_PRIORITY)
