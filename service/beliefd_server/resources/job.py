"""What one call may spend: memory from a shared budget, and time until it is cancelled."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from threading import TIMEOUT_MAX, Timer, get_ident
from time import monotonic
from typing import TYPE_CHECKING

import numpy as np

from beliefd.errors import DeadlineExceededError, QueryTooLargeError
from beliefd_server.resources.arenas import Arena
from beliefd_server.resources.budget import DEFAULT_QUERY_MEMORY, MemoryBudget
from beliefd_server.resources.claims import Claim, Queue

if TYPE_CHECKING:
    from beliefd_server.resources.isolation import Processes

__all__ = ["DEFAULT_QUERY_MEMORY", "Cost", "Job", "MemoryBudget", "format_bytes", "format_seconds"]


@dataclass(frozen=True)
class Cost:
    """What a computation will take, known before it runs."""

    operations: float
    """Multiplications; a core does about one each nanosecond."""
    bytes: float
    """Working memory."""
    largest_table: float = 0.0
    """Entries in the largest intermediate table."""


class Job:
    """One call's allowance. Every computation that may be long or large runs inside `lease`."""

    def __init__(
        self, memory: MemoryBudget | None = None, processes: "Processes | None" = None
    ) -> None:
        self.memory = memory or MemoryBudget()
        self.processes = processes
        """Where its files are read and written. Without them, that is in this process."""
        self.stop = np.zeros(1, np.int32)
        """Non-zero once cancelled. Kernels poll it with `is_stopped`."""
        self._is_cancelled = False
        self.thread = get_ident()
        self.admitted = False
        """Whether it has had a lease."""
        self.waited = 0.0
        """Seconds spent waiting for leases."""
        self.deadline = inf
        """When, on the monotonic clock, it will be cancelled."""
        self.start_by = inf
        """When it stops being worth waiting for a first lease."""
        self.shape: Hashable = None
        """Equal for jobs that are likely to cost about the same."""
        self.unsent = 0
        """The bytes that `hold_answer` counts."""

    def cancel(self) -> None:
        self._is_cancelled = True
        self.stop[0] = 1

    @contextmanager
    def hurried(self, seconds: float) -> Iterator[None]:
        """Inside, work that is predicted to take longer than this is refused."""
        deadline = self.deadline
        self.deadline = min(deadline, monotonic() + seconds)
        try:
            yield
        finally:
            self.deadline = deadline

    @contextmanager
    def stopping_early(self, seconds: float) -> Iterator[None]:
        """Stop the work inside so long before the deadline. The job itself goes on afterwards."""
        if (delay := self.deadline - seconds - monotonic()) > TIMEOUT_MAX:
            yield
            return
        timer = Timer(delay, self.stop.fill, [1])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.stop[0] = 0
            if self._is_cancelled:
                self.cancel()

    def check(self) -> None:
        if self.stop[0]:
            raise DeadlineExceededError("the call was cancelled or ran out of time")

    def room(self) -> int:
        """The most bytes that a lease from this thread can have."""
        return self.memory.limit - self.memory.held_around(self)

    def fits(self, cost: Cost) -> bool:
        return cost.bytes <= self.room()

    def idle_cores(self) -> int:
        """How many cores no lease is using or waiting for. Ask from inside a lease."""
        return self.memory.idle_cores

    @contextmanager
    def lease(self, cost: Cost) -> Iterator[Arena]:
        """An arena of at least `cost.bytes`, with arbitrary contents, once there is room for it.

        Leases may nest, and several threads may lease for one job. Leaving raises if the job was
        cancelled meanwhile.
        """
        needed = cost.bytes + self.memory.held_around(self)
        if not needed <= self.memory.limit:
            raise QueryTooLargeError(
                f"the exact answer needs about {format_bytes(needed)} of memory and "
                f"{cost.operations:.1e} operations, and the limit is "
                f"{format_bytes(self.memory.limit)}; ask for fewer targets, observe more "
                "variables, or raise the server's --query-memory; a posterior can also be "
                'estimated, with method="sampling"'
            )
        self.check()
        size = min(int(cost.bytes) + 8, self.memory.limit) // 8 * 8
        claim = Claim(self, size, is_lease=True)
        try:
            yield self.memory.lease(claim, cost.operations)
        finally:
            self.memory.release(claim)
        self.check()

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        """Count `size` bytes that the job keeps for itself, such as uploaded data, as leased.

        It takes no core and never waits. Leases may come and go inside it, from any thread.
        """
        needed = size + self.memory.held_around(self)
        if needed > self.memory.limit:
            raise QueryTooLargeError(
                f"the call's data needs about {format_bytes(needed)} of memory, and the limit is "
                f"{format_bytes(self.memory.limit)}; send less, or raise the server's "
                "--query-memory"
            )
        claim = Claim(self, int(size))
        self.memory.hold(claim)
        try:
            yield
        finally:
            self.memory.release(claim)

    def hold_answer(self, size: int) -> None:
        """Count `size` bytes, in place of any before, until the answer has been sent.

        The pipeline does it for every encoded answer. Call it before building a very large one.
        """
        if size != self.unsent:
            self.memory.count_unsent(self.unsent, size)
            self.unsent = size

    @contextmanager
    def turn(self, queue: Queue) -> Iterator[Claim]:
        """A slot in one of the budget's queues, for which it waits until it is cancelled."""
        claim = Claim(self, 0, queue)
        try:
            self.memory.acquire(claim)
            self.check()
            yield claim
        finally:
            self.memory.release(claim)


def format_bytes(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.3g} PiB"


def format_seconds(seconds: float) -> str:
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{max(seconds, 0):.3g} seconds"
