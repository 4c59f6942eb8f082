"""What the registry asks of a store."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Protocol

from beliefd.errors import UnavailableError
from beliefd_server.registry.edits import Change, Edit
from beliefd_server.registry.history import History

# No single value is so large that writing it holds up the reads of other workers.
CHUNK_BYTES = 2**20

Contents = Iterable[tuple[str, bytes]]
"""Encoded networks, each after its digest."""


class Durability(Enum):
    """On whose word a shared store is taken to keep what it acknowledges."""

    CHECKED = auto()
    ASSUMED = auto()
    """The operator vouches for its disks. That it evicts no models is still checked."""
    WAIVED = auto()


class UnreachableError(UnavailableError):
    """The store does not answer. One that answers with a refusal raises `UnavailableError`."""


class Store(Protocol):
    """Records and networks, which are never lost, beside orders and claims, which expire."""

    name: str
    """Where it is, for messages. Never holds a password."""
    is_shared: bool
    """Whether other processes can write to it."""

    def ping(self) -> None: ...

    def close(self) -> None: ...

    def read(self, model_id: str) -> History:
        """The model's history; an empty one if it was never written."""

    def revision(self, model_id: str) -> str:
        """`read(model_id).record.revision`, without reading the record."""

    def ids(
        self, after: str, limit: int, *, prefix: str = "", with_deleted: bool = False
    ) -> list[str]:
        """The next IDs, up to the last that starts with `prefix`, in code point order."""

    def content(self, model_id: str, digest: str) -> bytes | None: ...

    def update(self, model_id: str, edit: Edit, contents: Contents = ()) -> Change:
        """Atomically edit the history, add `contents` and drop those that no version has.

        Returns once all that is on disk, and in any replicas. `edit` may be called more than once.
        """

    def load_order(self, key: str) -> bytes | None: ...

    def save_order(self, key: str, order: bytes, cost: float, seconds: float) -> None:
        """Keep an order for so long, unless a cheaper one is there."""

    def drop_order(self, key: str) -> None: ...

    def claim(self, task: str, seconds: float) -> bool:
        """Reserve a task for so long. False if it is reserved already."""

    def release(self, task: str) -> None: ...


def end_of(prefix: str) -> str:
    """Text that follows every ID with this prefix: its last character is not printable."""
    return prefix + "\U0010ffff"


def chunks(content: bytes) -> Iterator[memoryview]:
    view = memoryview(content)
    return (view[start : start + CHUNK_BYTES] for start in range(0, len(view), CHUNK_BYTES))
