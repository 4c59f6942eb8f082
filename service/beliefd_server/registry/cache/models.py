"""The networks that a worker holds ready, within a budget of memory."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock, Semaphore
from time import monotonic
from typing import NamedTuple

from beliefd_server.engine import Engine
from beliefd_server.network import Network
from beliefd_server.registry.cache.locks import KeyedLocks
from beliefd_server.registry.cache.orders import Orders
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record

DEFAULT_MODEL_MEMORY = 2**30
_LOADS_AT_ONCE = 2  # a model takes several times its size while it loads


class LoadedModel(NamedTuple):
    """One version of a model, ready for queries."""

    id: str
    version: int
    digest: str
    network: Network
    engine: Engine
    record: Record
    """The model's versions and labels, as they stood when this one was chosen."""


@dataclass(slots=True)
class Entry:
    engine: Engine
    last_used: float
    has_best_order: bool = False


class ModelCache:
    """Engines by their network's digest, so an entry is never out of date."""

    def __init__(self, limit: int, orders: Orders, observer: Observer) -> None:
        self._limit = limit
        self._orders = orders
        self._observer = observer
        self._entries: dict[str, Entry] = {}
        self._lock = Lock()
        self._loading = KeyedLocks()
        self._load_slots = Semaphore(_LOADS_AT_ONCE)

    def get(self, digest: str) -> Engine | None:
        """Takes no lock: every query comes through here."""
        if entry := self._entries.get(digest):
            entry.last_used = monotonic()
            return entry.engine
        return None

    def load(self, digest: str, fetch: Callable[[], Network]) -> Engine:
        """Of several callers who want one network, one builds its engine and the rest wait."""
        with self._loading[digest]:
            if engine := self.get(digest):
                return engine
            with self._load_slots:
                engine = Engine(fetch(), orders=self._orders)
            with self._lock:
                self._entries[digest] = Entry(engine, monotonic())
        self._observer.model_loaded()
        self.trim()
        return engine

    def entries(self) -> list[Entry]:
        """Most recently used first."""
        with self._lock:
            return sorted(self._entries.values(), key=lambda entry: -entry.last_used)

    def trim(self) -> None:
        """Evict the least recently used until the rest fit. The last one stays, whatever its size.

        Engines grow as they are used, so each is measured anew.
        """
        with self._lock:
            sizes = {digest: entry.engine.nbytes for digest, entry in self._entries.items()}
            total = sum(sizes.values())
            for digest in sorted(sizes, key=lambda digest: self._entries[digest].last_used)[:-1]:
                if total <= self._limit:
                    break
                del self._entries[digest]
                total -= sizes[digest]
                self._observer.model_evicted()
            self._observer.model_cache_size(len(self._entries), total)
