"""The cache of elimination orders: this worker's memory, then the store. It never raises."""

from contextlib import suppress
from hashlib import blake2b
from threading import Lock

from cachetools import LRUCache

from beliefd.errors import UnavailableError
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker

ORDER_SECONDS = 30 * 24 * 3_600
_MEMORY_BYTES = 16 * 2**20
_ENTRY_OVERHEAD_BYTES = 300
_CHECKSUM_BYTES = 16
_HIGHEST_COST = 1e300  # not every store can compare with infinity


class Orders:
    def __init__(self, breaker: CircuitBreaker, observer: Observer) -> None:
        self._breaker = breaker
        self._observer = observer
        self._memory: LRUCache[str, bytes] = LRUCache(_MEMORY_BYTES, getsizeof=_footprint)
        self._lock = Lock()

    def load(self, key: str) -> bytes | None:
        with self._lock:
            order = self._memory.get(key)
        if order is not None:
            self._observer.order_lookup("memory")
            return order
        order = self._load_stored(key)
        self._observer.order_lookup("miss" if order is None else "store")
        if order is not None:
            self._remember(key, order)
        return order

    def save(self, key: str, order: bytes, cost: float) -> None:
        self._remember(key, order)
        entry = _checksum(key, order) + order
        with suppress(UnavailableError), self._breaker.use("orders") as store:
            store.save_order(key, entry, min(cost, _HIGHEST_COST), ORDER_SECONDS)

    def forget(self) -> None:
        """Empty the memory tier, so that the next look-ups see what other workers have found."""
        with self._lock:
            self._memory.clear()

    def _load_stored(self, key: str) -> bytes | None:
        with suppress(UnavailableError), self._breaker.use("orders") as store:
            if (entry := store.load_order(key)) is None:
                return None
            checksum, order = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
            if checksum == _checksum(key, order):
                return order
            self._observer.store_error("orders", "a cached order is damaged, and is dropped")
            store.drop_order(key)  # or its cost would keep sound orders out
        return None

    def _remember(self, key: str, order: bytes) -> None:
        if _footprint(order) <= _MEMORY_BYTES:
            with self._lock:
                self._memory[key] = order


def _checksum(key: str, order: bytes) -> bytes:
    return blake2b(key.encode() + order, digest_size=_CHECKSUM_BYTES).digest()


def _footprint(order: bytes) -> int:
    return len(order) + _ENTRY_OVERHEAD_BYTES
