"""Records that a worker may trust for a moment without asking the store.

A lease starts before its read is sent, and a write waits one lease's length before it returns.
So by then every lease that could have missed the write is over, in every worker.
That a model was never written is not leased, so the write that creates one need not wait.
"""

import math
from contextlib import suppress
from threading import Lock
from time import monotonic, sleep
from typing import NamedTuple

from beliefd.errors import ModelNotFoundError, UnavailableError
from beliefd_server.registry.cache.locks import KeyedLocks
from beliefd_server.registry.edits import NoSuchModelError
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record, Version
from beliefd_server.registry.references import Reference
from beliefd_server.registry.stores.circuit_breaker import CircuitBreaker
from beliefd_server.registry.stores.store import Store

LEASE_SECONDS = 0.1
WRITE_WAIT_SECONDS = LEASE_SECONDS * 1.02  # no two clocks run at quite the same rate
_MAX_LEASES = 100_000
_MAX_VERSIONS_SEEN = 2_000  # of one model

Found = tuple[Record, Version]


class _Lease(NamedTuple):
    start: float
    history: History
    found: dict[Reference, Found]
    """What references mean under this revision."""
    seen: dict[int, Version]
    """Also under earlier ones, and not deleted since: what there is to go by in an outage."""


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

    def find(self, reference: Reference) -> Found:
        """What a reference means after every write that has returned; in an outage, last meant."""
        lease = self._leases.get(reference.id)
        is_current = lease and monotonic() - lease.start < self._length
        if lease and is_current and (found := lease.found.get(reference)):
            return found
        if lease and not self._breaker.is_up and (found := self._recall(lease, reference)):
            return found
        try:
            return self._look_up(reference)
        except UnavailableError:
            lease = self._leases.get(reference.id)
            if lease and (found := self._recall(lease, reference)):
                return found
            raise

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

    def _look_up(self, reference: Reference) -> Found:
        lease = self._read_after(reference.id, monotonic() - self._length)
        while (found := lease.found.get(reference)) is None:
            record = lease.history.record
            if record.newest is None:
                raise NoSuchModelError
            try:
                with self._breaker.use("read"):
                    version = lease.history.select(reference)
            except ModelNotFoundError:
                # Versions are read later than the record, and may be ahead of its labels.
                lease = self._read_after(reference.id, monotonic())
                if lease.history.record.revision == record.revision:
                    raise
            else:
                self._note(lease, version)
                lease.found[reference] = record, version
        return found

    def _recall(self, lease: _Lease, reference: Reference) -> Found | None:
        """None where memory has no answer, which is no proof that the store has none."""
        record = lease.history.record
        try:
            found = lease.found.get(reference) or (
                record,
                WholeHistory(record, lease.seen.copy().values()).select(reference),
            )
        except ModelNotFoundError:
            return None
        self._observer.stale_answer()
        return found

    def _read_after(self, model_id: str, moment: float) -> _Lease:
        with self._reading[model_id]:
            lease = self._leases.get(model_id)
            if lease and lease.start > moment:
                return lease
            start = monotonic()
            with self._breaker.use("read") as store:
                if lease and store.revision(model_id) == lease.history.record.revision:
                    lease = lease._replace(start=start)
                else:
                    history = self._read(store, model_id)
                    lease = _Lease(start, history, {}, self._still_true(lease, history))
            if newest := lease.history.record.newest:
                self._note(lease, newest)
            self._keep(lease)
            return lease

    def _read(self, store: Store, model_id: str) -> History:
        try:
            return store.read(model_id)
        except UnusableStoreError:
            # This is no outage: the record has changed, so the old one must not stand in for it.
            with self._lock:
                self._leases.pop(model_id, None)
            raise

    def _still_true(self, lease: _Lease | None, history: History) -> dict[int, Version]:
        """The versions seen under an earlier revision that the new one is sure to have."""
        if lease is None:
            return {}
        before, record = lease.history.record, history.record
        former = before.newest
        if not record.may_follow(before) or (
            former and history.version(former.version) not in (None, former)
        ):
            self._observer.store_went_back(record.id)
            return {}
        if record.deleted == before.deleted:
            return lease.seen
        labelled = (lease.seen.get(number) for number in record.labels.values())
        return {version.version: version for version in labelled if version}

    def _note(self, lease: _Lease, version: Version) -> None:
        if lease.seen.get(version.version, version) != version:
            self._observer.store_went_back(lease.history.record.id)
        with self._lock:
            lease.seen.pop(version.version, None)
            lease.seen[version.version] = version
            if len(lease.seen) > _MAX_VERSIONS_SEEN:
                del lease.seen[next(iter(lease.seen))]

    def _keep(self, lease: _Lease) -> None:
        record = lease.history.record
        with self._lock:
            if not record.revision:
                self._leases.pop(record.id, None)
                return
            self._leases[record.id] = lease
            if len(self._leases) > _MAX_LEASES:
                by_age = sorted(self._leases.items(), key=lambda item: item[1].start)
                self._leases = dict(by_age[_MAX_LEASES // 2 :])
