"""The memory and the cores that all running queries share, and the queue for them."""

import os
import time
from bisect import bisect
from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import Event, Lock, get_ident
from typing import Protocol

from beliefd.errors import OverloadedError
from beliefd_server.resources.arenas import Arena, Spares, new_arena

DEFAULT_QUERY_MEMORY = 2 * 2**30
MAX_WAIT_SECONDS = 2.0

# Work is sorted by its operations into classes of about 5 ms, 100 ms, 2 s and more. Each has its
# own slots and queue, so that a query waits for a core only behind others of its own size.
_CLASS_BOUNDS = (5e6, 1e8, 2e9)
_QUEUE_LENGTHS = (32, 16, 16, 8)

_POLL_SECONDS = 0.05
_BUSY = "the server is at capacity ({}); try again shortly"


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class JobState(Protocol):
    """What the budget knows of a job."""

    thread: int
    admitted: bool
    waited: float
    start_by: float
    shape: Hashable

    def check(self) -> None: ...


@dataclass(slots=True, eq=False)
class Claim:
    """One lease, from asking for it to giving it back."""

    job: JobState
    size: int
    """Bytes asked for; once granted, the bytes charged."""
    operations: float
    is_hold: bool = False
    """Whether it stands for memory that the job keeps elsewhere, and has no arena."""
    thread: int = field(default_factory=get_ident)
    size_class: int | None = None
    """None for a hold, and for a lease inside another, which runs on that one's slot."""
    arena: Arena | None = None
    wakeup: Event | None = None


class MemoryBudget:
    """Keeps all arenas, leased and spare, within `limit` bytes.

    A job that cannot start within `patience` seconds, or finds its queue full, is refused. One
    that has started waits as long as it must, since refusing it would waste what it has done.
    """

    def __init__(
        self,
        limit: int = DEFAULT_QUERY_MEMORY,
        *,
        slots: int | None = None,
        patience: float = MAX_WAIT_SECONDS,
    ) -> None:
        self.limit = limit
        self.leased = 0
        self.cores = usable_cores()
        # One more than the cores: handing a slot over takes the GIL, and a core would idle.
        self.slots = slots or self.cores + 1
        self._patience = patience
        self._running = [0] * len(_QUEUE_LENGTHS)
        self._held: list[Claim] = []
        self._waiting: list[Claim] = []
        self._spares = Spares()
        self._lock = Lock()

    @property
    def spare(self) -> int:
        return self._spares.nbytes

    @property
    def queued(self) -> int:
        return len(self._waiting)

    @property
    def idle_cores(self) -> int:
        return max(0, self.cores - sum(self._running) - len(self._waiting))

    @property
    def capacity(self) -> int:
        """How many new jobs can be running or waiting at once."""
        return self.slots * len(_QUEUE_LENGTHS) + sum(_QUEUE_LENGTHS)

    def count_waiting(self, shape: Hashable) -> int:
        return sum(claim.job.shape == shape for claim in self._waiting.copy())

    def held_around(self, job: JobState) -> int:
        """The bytes that will not come free while this thread works for the job."""
        thread = get_ident()
        with self._lock:
            return sum(
                held.size
                for held in self._held
                if (held.job is job if held.is_hold else held.thread == thread)
            )

    def hold(self, claim: Claim) -> None:
        with self._lock:
            if not self._grant(claim):
                raise OverloadedError(_BUSY.format("other calls are using its memory"))

    def acquire(self, claim: Claim) -> Arena:
        """Wait until the claim is granted. Call `release` afterwards, even if this raises."""
        with self._lock:
            if not any(_encloses(held, claim) and not held.is_hold for held in self._held):
                claim.size_class = bisect(_CLASS_BOUNDS, claim.operations)
            ahead = [other for other in self._waiting if _share_a_queue(other, claim)]
            if ahead or not self._grant(claim):
                self._enqueue(claim, ahead)
        if claim.wakeup:
            self._wait(claim, claim.wakeup)
        if claim.arena is None:
            claim.arena = new_arena(claim.size)
        return claim.arena

    def release(self, claim: Claim) -> None:
        with self._lock:
            if claim in self._held:
                self._held.remove(claim)
                self.leased -= claim.size
                if claim.size_class is not None:
                    self._running[claim.size_class] -= 1
                if claim.arena is not None:
                    self._spares.keep(claim.arena)
                    claim.arena = None
            elif claim in self._waiting:
                self._waiting.remove(claim)
            if self._waiting:
                self._call_next()

    def _grant(self, claim: Claim) -> bool:
        free = self.limit - self.leased
        if claim.size > free:
            return False
        if claim.size_class is not None:
            if self._running[claim.size_class] >= self.slots:
                return False
            self._running[claim.size_class] += 1
        # A larger arena is charged in full, so a small query may not take a huge one.
        waste = min(3 * claim.size + 2**20, self.limit // 16)
        if not claim.is_hold:
            claim.arena = self._spares.take(claim.size, claim.size + waste)
        if claim.arena is None:
            self._spares.shrink_to(free - claim.size)
        else:
            claim.size = claim.arena.nbytes
        self.leased += claim.size
        self._held.append(claim)
        claim.job.admitted = True
        return True

    def _enqueue(self, claim: Claim, ahead: list[Claim]) -> None:
        if claim.size_class is not None and not claim.job.admitted:
            newcomers = sum(not other.job.admitted for other in ahead)
            if newcomers >= _QUEUE_LENGTHS[claim.size_class]:
                raise OverloadedError(_BUSY.format("its queue for queries of this size is full"))
        claim.wakeup = Event()
        self._waiting.append(claim)

    def _call_next(self) -> None:
        """Grant what can be granted, in order of arrival within each class."""
        blocked = set()
        for claim in self._waiting.copy():
            if claim.size_class in blocked:
                continue
            if self._grant(claim):
                self._waiting.remove(claim)
                assert claim.wakeup
                claim.wakeup.set()
            elif claim.size_class is not None:
                blocked.add(claim.size_class)

    def _wait(self, claim: Claim, wakeup: Event) -> None:
        start = waiting_since = time.monotonic()
        try:
            while not wakeup.wait(_POLL_SECONDS):
                claim.job.check()
                now = time.monotonic()
                with self._lock:
                    if wakeup.is_set() or (claim.job.admitted and not self._is_deadlocked()):
                        waiting_since = now
                    elif now - waiting_since > self._patience or _is_too_late(claim.job, now):
                        self._waiting.remove(claim)
                        raise OverloadedError(_BUSY.format("no memory or core came free in time"))
        finally:
            claim.job.waited += time.monotonic() - start

    def _is_deadlocked(self) -> bool:
        """Whether all that is held is waiting for a lease inside it."""
        return all(any(_encloses(held, waiter) for waiter in self._waiting) for held in self._held)


def _encloses(held: Claim, claim: Claim) -> bool:
    """Whether `held` may last until `claim` is over: a job's own thread waits for its helpers."""
    return held.thread == claim.thread or (
        held.job is claim.job and (held.is_hold or held.thread == claim.job.thread)
    )


def _is_too_late(job: JobState, now: float) -> bool:
    return not job.admitted and now > job.start_by


def _share_a_queue(one: Claim, other: Claim) -> bool:
    return one.size_class is not None and one.size_class == other.size_class
