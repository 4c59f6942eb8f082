"""What jobs ask of the budget, and the queues that they wait in."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from threading import Event, get_ident
from typing import Protocol

from beliefd_server.resources.arenas import Arena


class JobState(Protocol):
    """What the budget knows of a job."""

    thread: int
    admitted: bool
    waited: float
    start_by: float
    shape: Hashable

    def check(self) -> None: ...


@dataclass(slots=True, eq=False)
class Queue:
    """Work of one kind or size, which waits for a slot only behind its like."""

    slots: int
    length: int | None = None
    """How many new jobs may wait in it. None is any number."""
    running: int = 0


@dataclass(slots=True, eq=False)
class Claim:
    """A lease, a hold or a turn, from asking for it to giving it back."""

    job: JobState
    size: int
    """Bytes asked for; once granted, the bytes charged."""
    queue: Queue | None = None
    """None for a hold, and for a lease inside another, which runs on that one's slot."""
    is_lease: bool = False
    """Only a lease has an arena. A hold stands for memory that the job keeps elsewhere."""
    thread: int = field(default_factory=get_ident)
    arena: Arena | None = None
    wakeup: Event | None = None

    def encloses(self, other: "Claim") -> bool:
        """Whether it may last until `other` is over: a job's own thread waits for its helpers."""
        return self.thread == other.thread or (
            self.job is other.job and (not self.is_lease or self.thread == other.job.thread)
        )
