"""Records that a worker may trust for a moment without asking the store.

A lease starts before its read is sent, and a write waits one lease's length before it returns.
So by then every lease that could have missed the write is over, in every worker.
That a model is absent is never leased, so the write that creates one need not wait.
"""

import math
from contextlib import suppress
from threading import Lock
from time import monotonic, sleep
from typing import NamedTuple

from beliefd.errors import UnavailableError
from beliefd_server.registry.cache.locks import KeyedLocks
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker
from beliefd_server.registry.stores.store import Store

LEASE_SECONDS = 0.1
WRITE_WAIT_SECONDS = LEASE_SECONDS * 1.02  # no two clocks run at quite the same rate
_MAX_LEASES = 100_000


class _Lease(NamedTuple):
    start: float
    record: Record


class Leases:
    def __init__(self, breaker: CircuitBreaker, observer: Observer, *, is_shared: bool) -> None:
        self._breaker = breaker
        self._observer = observer
        # With no other writer, a record holds until this process changes it.
        self._length = LEASE_SECONDS if is_shared else math.inf
        self._wait = WRITE_WAIT_SECONDS if is_shared else 0.0
        self._leases: dict[str, _Lease] = {}
        self._lock = Lock()
        self._reading = KeyedLocks()

    def current(self, model_id: str) -> Record:
        """The record, with every write that has returned; in an outage, the last seen."""
        lease = self._leases.get(model_id)
        if lease and monotonic() - lease.start < self._length:
            return lease.record
        if lease is None or self._breaker.is_up:
            try:
                return self.confirmed(model_id)
            except UnavailableError:
                if (lease := self._leases.get(model_id)) is None:
                    raise
        self._observer.stale_answer()
        return lease.record

    def confirmed(self, model_id: str) -> Record:
        """Like `current`, but in an outage it raises."""
        return self._read_after(model_id, monotonic() - self._length)

    def wait_out(self, *model_ids: str) -> None:
        """Return once every worker sees the writes just made to these models."""
        written = monotonic()
        for model_id in model_ids:
            self.renew(model_id)
        sleep(max(0.0, written + self._wait - monotonic()))

    def renew(self, model_id: str) -> None:
        """Learn of a write just made, so that an outage does not find this worker behind."""
        with suppress(UnavailableError):
            self._read_after(model_id, monotonic())

    def _read_after(self, model_id: str, moment: float) -> Record:
        with self._reading[model_id]:
            lease = self._leases.get(model_id)
            if lease and lease.start > moment:
                return lease.record
            start = monotonic()
            with self._breaker.use("read") as store:
                unchanged = lease and store.revision(model_id) == lease.record.revision
                record = lease.record if lease and unchanged else self._read(store, model_id)
            self._keep(_Lease(start, record))
            return record

    def _read(self, store: Store, model_id: str) -> Record:
        try:
            return store.read(model_id)
        except UnusableStoreError:
            # This is no outage: the record has changed, so the old one must not stand in for it.
            self._keep(_Lease(monotonic(), Record(model_id)))
            raise

    def _keep(self, lease: _Lease) -> None:
        with self._lock:
            if not lease.record.versions:
                self._leases.pop(lease.record.id, None)
                return
            self._leases[lease.record.id] = lease
            if len(self._leases) > _MAX_LEASES:
                by_age = sorted(self._leases.values(), key=lambda lease: lease.start)
                self._leases = {kept.record.id: kept for kept in by_age[_MAX_LEASES // 2 :]}
