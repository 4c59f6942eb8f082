"""Admission control: the one owner of a worker's limits.

A call passes a gate on arrival, before it is read. From then on, whatever it must wait for (a core,
memory, a turn at a file) it waits for in the budget's queue.
"""

from collections import deque
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Literal, Protocol

from beliefd.errors import OverloadedError
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.resources.shedding import Shedder

if TYPE_CHECKING:
    from beliefd_server.resources.isolation import Processes

CallKind = Literal["query", "bundle", "stream", "write", "upload"]

MAX_QUEUED = 1_024
MAX_QUEUE_SECONDS = 0.1

_THREADS_FOR_CHEAP_QUERIES = 16
_BUNDLES, _QUEUED_BUNDLES = 128, 256
_WRITES = 32
_STUCK_SECONDS = 60.0


class _Arrived(Protocol):
    arrival: float


class Gate:
    """The calls of one kind (a bulkhead), so that no kind can starve another.

    It takes no lock: each change is atomic, and a call too many does no harm.
    """

    def __init__(self, limit: float, max_queued: int = 0) -> None:
        self.limit = limit
        """How many may run at once."""
        self.queued: deque[_Arrived] = deque()
        """Those that have no thread yet, oldest first."""
        self.running: set[_Arrived] = set()
        self._max_queued = max_queued

    def __len__(self) -> int:
        return len(self.running) + len(self.queued)

    def check(self) -> None:
        """Refuse a new call, unless it can run, or the queue is short and moving."""
        excess = len(self.running) + len(self.queued) - self.limit
        if excess >= 0 and (excess >= self._max_queued or self.longest_wait() > MAX_QUEUE_SECONDS):
            raise OverloadedError(
                "the server is serving as many calls as it can; try again shortly"
            )

    def longest_wait(self) -> float:
        try:
            return monotonic() - self.queued[0].arrival
        except IndexError:
            return 0.0


class Admission:
    """Without `max_streams`, the callers bring their own threads, and the gates let all through."""

    def __init__(
        self,
        budget: MemoryBudget,
        max_streams: int | None = None,
        processes: "Processes | None" = None,
    ) -> None:
        self.budget = budget
        self.processes = processes
        self.shedder = Shedder(budget) if max_streams else None
        queries = budget.capacity + _THREADS_FOR_CHEAP_QUERIES
        # A stream may keep its thread for an hour, so there is no point in queueing behind one.
        self.gates: dict[CallKind, Gate] = {
            "query": Gate(queries if max_streams else inf, MAX_QUEUED),
            "bundle": Gate(_BUNDLES if max_streams else inf, _QUEUED_BUNDLES),
            "stream": Gate(max_streams or inf),
            "write": Gate(_WRITES if max_streams else inf),
            "upload": Gate(max_streams or inf),
        }

    @property
    def running(self) -> int:
        return sum(len(gate.running) for gate in self.gates.values())

    @property
    def queued(self) -> int:
        """Calls that wait for a thread, or in the budget's queue."""
        return sum(len(gate.queued) for gate in self.gates.values()) + self.budget.queued

    @property
    def is_stuck(self) -> bool:
        """Whether every thread for queries is held by something that will not end."""
        return self.gates["query"].longest_wait() > _STUCK_SECONDS
