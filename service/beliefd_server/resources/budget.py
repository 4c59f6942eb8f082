"""The memory and the cores that all running calls share, and the queues for them."""

import time
from bisect import bisect
from collections.abc import Hashable
from threading import Event, Lock, get_ident

from beliefd.errors import OverloadedError
from beliefd_server.resources.arenas import Arena, Spares, new_arena
from beliefd_server.resources.claims import Claim, JobState, Queue
from beliefd_server.resources.machine import Budgets, usable_cores

DEFAULT_QUERY_MEMORY = Budgets().query
MAX_WAIT_SECONDS = 2.0

# Work is sorted by its operations into classes of about 5 ms, 100 ms, 2 s and more. Each has its
# own slots and queue, so that a query waits for a core only behind others of its own size.
_CLASS_BOUNDS = (5e6, 1e8, 2e9)
_QUEUE_LENGTHS = (32, 16, 16, 8)
_SHARE_FOR_ONE_SHAPE = 3 / 4  # the rest is for those that are being planned

_SMALL_FILES = 3
_LARGE_FILES = 1
_MODEL_LOADS = 2  # a model takes several times its size while it loads

# What files and unsent answers must leave free, so that small queries go on.
_RESERVED_SHARE = 1 / 8

_POLL_SECONDS = 0.05
_BUSY = "the server is at capacity ({}); try again shortly"


class MemoryBudget:
    """Keeps all arenas, leased and spare, within `limit` bytes.

    A job that cannot start within `patience` seconds, or finds its queue full, is refused. One
    that has started waits as long as it must, since refusing it would waste what it has done.
    """

    def __init__(
        self,
        limit: int = DEFAULT_QUERY_MEMORY,
        *,
        cores: int | None = None,
        slots: int | None = None,
        patience: float = MAX_WAIT_SECONDS,
    ) -> None:
        self.limit = limit
        self.leased = 0
        self.reserve = int(limit * _RESERVED_SHARE)
        self.unsent = 0
        """Bytes of answers on their way to their callers. They are not part of `leased`."""
        self.cores = cores or usable_cores()
        # One more than the cores: handing a slot over takes the GIL, and a core would idle.
        self.slots = slots or self.cores + 1
        self.small_files = Queue(_SMALL_FILES)
        self.large_files = Queue(_LARGE_FILES)
        self.large_answers = Queue(1)
        self.model_loads = Queue(_MODEL_LOADS)
        self._compute = [Queue(self.slots, length) for length in _QUEUE_LENGTHS]
        self._patience = patience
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
        queues = (*self._compute, self.small_files, self.large_files)
        return max(0, self.cores - sum(queue.running for queue in queues) - len(self._waiting))

    @property
    def capacity(self) -> int:
        """How many new jobs can be running or waiting at once."""
        return self.slots * len(_QUEUE_LENGTHS) + sum(_QUEUE_LENGTHS)

    def crowding(self, shape: Hashable) -> float:
        """How many jobs of this shape are waiting, where 1 is as many as should."""
        queues = [claim.queue for claim in self._waiting.copy() if claim.job.shape == shape]
        length = queues[0] and queues[0].length if queues else None
        return len(queues) / (length * _SHARE_FOR_ONE_SHAPE) if length else 0.0

    def held_around(self, job: JobState) -> int:
        """The bytes that will not come free while this thread works for the job."""
        thread = get_ident()
        with self._lock:
            return sum(
                held.size
                for held in self._held
                if (held.thread == thread if held.is_lease else held.job is job)
            )

    def hold(self, claim: Claim) -> None:
        with self._lock:
            if not self._grant(claim):
                raise OverloadedError(_BUSY.format("other calls are using its memory"))

    def grow(self, claim: Claim, size: int) -> None:
        """Raise what a granted hold or turn is charged."""
        with self._lock:
            if (more := size - claim.size) > (free := self._free() - self.reserve):
                raise OverloadedError(_BUSY.format("other calls are using its memory"))
            self._spares.shrink_to(free - more + self.reserve)
            self.leased += more
            claim.size = size

    def count_unsent(self, before: int, now: int) -> None:
        """Change the size of one answer. Its memory is spent by then, so it may overdraw."""
        with self._lock:
            if not before and self.unsent > self.limit - self.reserve:
                raise OverloadedError(_BUSY.format("other callers have yet to read their answers"))
            self.unsent += now - before
            self._spares.shrink_to(max(0, self.limit - self.leased - self.unsent))
            self._call_next()

    def lease(self, claim: Claim, operations: float) -> Arena:
        """Like `acquire`, for an arena and a core."""
        claim.queue = self._compute[bisect(_CLASS_BOUNDS, operations)]
        self.acquire(claim)
        if claim.arena is None:
            claim.arena = new_arena(claim.size)
        return claim.arena

    def acquire(self, claim: Claim) -> None:
        """Wait until the claim is granted. Call `release` afterwards, even if this raises."""
        with self._lock:
            if claim.is_lease and any(
                each.is_lease and each.encloses(claim) for each in self._held
            ):
                claim.queue = None
            ahead = [each for each in self._waiting if each.queue and each.queue is claim.queue]
            if ahead or not self._grant(claim):
                self._enqueue(claim, ahead)
        if claim.wakeup:
            self._wait(claim, claim.wakeup)

    def release(self, claim: Claim) -> None:
        with self._lock:
            if claim in self._held:
                self._held.remove(claim)
                self.leased -= claim.size
                if claim.queue:
                    claim.queue.running -= 1
                if claim.arena is not None:
                    self._spares.keep(claim.arena)
                    claim.arena = None
            elif claim in self._waiting:
                self._waiting.remove(claim)
            if self._waiting:
                self._call_next()

    def _free(self) -> int:
        return self.limit - self.leased - min(self.unsent, self.limit - self.reserve)

    def _grant(self, claim: Claim) -> bool:
        free = max(0, self._free())
        if claim.size > free:
            return False
        if claim.queue:
            if claim.queue.running >= claim.queue.slots:
                return False
            claim.queue.running += 1
        # A larger arena is charged in full, so a small query may not take a huge one.
        waste = min(3 * claim.size + 2**20, self.limit // 16)
        if claim.is_lease:
            claim.arena = self._spares.take(claim.size, claim.size + waste)
        if claim.arena is None:
            self._spares.shrink_to(free - claim.size)
        else:
            claim.size = claim.arena.nbytes
        self.leased += claim.size
        self._held.append(claim)
        claim.job.admitted |= claim.size > 0
        return True

    def _enqueue(self, claim: Claim, ahead: list[Claim]) -> None:
        if claim.queue and claim.queue.length and not claim.job.admitted:
            newcomers = sum(not other.job.admitted for other in ahead)
            if newcomers >= claim.queue.length:
                raise OverloadedError(_BUSY.format("its queue for queries of this size is full"))
        claim.wakeup = Event()
        self._waiting.append(claim)

    def _call_next(self) -> None:
        """Grant what can be granted, in order of arrival within each queue."""
        blocked = set()
        for claim in self._waiting.copy():
            if claim.queue in blocked:
                continue
            if self._grant(claim):
                self._waiting.remove(claim)
                assert claim.wakeup
                claim.wakeup.set()
            elif claim.queue:
                blocked.add(claim.queue)

    def _wait(self, claim: Claim, wakeup: Event) -> None:
        start = waiting_since = time.monotonic()
        try:
            while not wakeup.wait(_POLL_SECONDS):
                claim.job.check()
                if not claim.is_lease:
                    continue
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
        return all(any(held.encloses(waiter) for waiter in self._waiting) for held in self._held)


def _is_too_late(job: JobState, now: float) -> bool:
    return not job.admitted and now > job.start_by
