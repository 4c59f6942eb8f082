"""The networks that a worker holds ready, within a budget of memory."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Lock
from time import monotonic
from typing import NamedTuple

from beliefd_server.engine import Engine, engine_of
from beliefd_server.network import Network
from beliefd_server.registry.cache.locks import KeyedLocks
from beliefd_server.registry.cache.orders import Orders
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record
from beliefd_server.resources.job import Job, MemoryBudget

DEFAULT_MODEL_MEMORY = 2**30
_SETTLING_SECONDS = 60.0  # how long after its last use an engine is still measured each round


class LoadedModel(NamedTuple):
    """One version of a model, ready for queries."""

    id: str
    version: int
    digest: str
    network: Network
    engine: Engine
    record: Record
    """The model's labels, as they stood when this one was chosen."""
    followed_policy: tuple[str, ...] = ()
    """Where `network` was made from a diagram, the decisions that follow the best policy in it."""
    is_derived: bool = False
    """Whether `network` was made from a diagram."""


@dataclass(slots=True)
class Entry:
    engine: Engine
    last_used: float
    size: int = 0
    measured: float = 0.0
    """When `size` was taken. An engine grows as it is used."""
    has_best_order: bool = False


class ModelCache:
    """Engines by their network's digest, so an entry is never out of date."""

    def __init__(
        self, limit: int, orders: Orders, observer: Observer, budget: MemoryBudget
    ) -> None:
        self._limit = limit
        self._orders = orders
        self._observer = observer
        self._entries: dict[str, Entry] = {}
        self._size = 0
        self._lock = Lock()
        self._loading = KeyedLocks()
        self._budget = budget
        self.news = Event()
        """Set when a model is loaded."""

    @property
    def room(self) -> int:
        return max(0, self._limit - self._size)

    def get(self, digest: str) -> Engine | None:
        """Takes no lock: every query comes through here."""
        if entry := self._entries.get(digest):
            entry.last_used = monotonic()
            return entry.engine
        return None

    def load(self, digest: str, fetch: Callable[[], Network], *, evict: bool = True) -> Engine:
        """Of several callers who want one network, one builds its engine and the rest wait.

        Without `evict`, the engine is kept only if there is room for it.
        """
        with self._loading[digest]:
            if engine := self.get(digest):
                return engine
            with Job(self._budget).turn(self._budget.model_loads):
                engine = engine_of(fetch(), orders=self._orders)
            with self._lock:
                if not evict and self._size + engine.nbytes > self._limit:
                    return engine
                entry = self._entries[digest] = Entry(engine, monotonic())
                self._measure(entry)
                self._observer.model_loaded()
                self._evict()
        self.news.set()
        return engine

    def unimproved(self) -> list[Entry]:
        """Those that await a search for a better order, most recently used first."""
        with self._lock:
            waiting = [entry for entry in self._entries.values() if not entry.has_best_order]
        return sorted(waiting, key=lambda entry: -entry.last_used)

    def trim(self) -> None:
        """Measure anew the engines that may have grown, and evict until the rest fit."""
        with self._lock:
            for entry in self._entries.values():
                if entry.measured < entry.last_used + _SETTLING_SECONDS:
                    self._measure(entry)
            self._evict()

    def _measure(self, entry: Entry) -> None:
        size = entry.engine.nbytes
        self._size += size - entry.size
        entry.size, entry.measured = size, monotonic()

    def _evict(self) -> None:
        """The least recently used go first. The last one stays, whatever its size."""
        if self._size > self._limit:
            for digest in sorted(self._entries, key=lambda key: self._entries[key].last_used)[:-1]:
                self._size -= self._entries.pop(digest).size
                self._observer.model_evicted()
                if self._size <= self._limit:
                    break
        self._observer.model_cache_size(len(self._entries), self._size)
