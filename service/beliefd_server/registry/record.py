"""The part of a model's history that every query needs. Its size does not grow with versions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

LINEAGE_LENGTH = 32
_LINEAGE_DIGITS = 8


class Version(NamedTuple):
    version: int
    digest: str
    timestamp: float
    """Seconds from the Unix epoch to its registration."""

    @property
    def created(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp, UTC)


class Receipt(NamedTuple):
    """What a write answered, kept so that a retry gets the same answer and changes nothing."""

    outcome: int
    timestamp: float


@dataclass(frozen=True)
class Record:
    """A model's labels and newest version. It outlives them, so that no number is given twice."""

    id: str
    newest: Version | None = None
    """None if the model has no versions."""
    count: int = 0
    """Of its versions."""
    labels: Mapping[str, int] = field(default_factory=dict)
    last_number: int = 0
    """The highest number ever given."""
    writes: int = 0
    """How often it was written. Format 1 kept no count."""
    revision: str = ""
    """Random, and new after every write. Empty for a model that was never written."""
    origin: str = ""
    """The first revision. Records that share it share their history."""
    lineage: tuple[str, ...] = ()
    """How the latest earlier revisions start, newest first."""

    @property
    def deleted(self) -> int:
        """How many of its versions were."""
        return self.last_number - self.count

    def labels_of(self, number: int) -> list[str]:
        return sorted(label for label, target in self.labels.items() if target == number)

    def may_follow(self, earlier: "Record") -> bool:
        """Whether writes can have led here from another revision. If not, the store lost some."""
        is_out_of_sight = self.writes - earlier.writes > len(self.lineage) or not earlier.writes
        return (
            self.origin == earlier.origin
            and self.last_number >= earlier.last_number
            and (is_out_of_sight or earlier.revision[:_LINEAGE_DIGITS] in self.lineage)
        )

    def revised(self) -> "Record":
        """As the next write stores it."""
        revision = uuid4().hex
        return replace(
            self,
            writes=self.writes + 1,
            revision=revision,
            origin=self.origin or revision,
            lineage=(self.revision[:_LINEAGE_DIGITS], *self.lineage)[:LINEAGE_LENGTH],
        )
