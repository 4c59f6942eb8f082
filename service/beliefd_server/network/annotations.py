"""What an author wrote about a variable, apart from its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite

from beliefd_server import limits
from beliefd_server.network.quoting import quote
from beliefd_server.network.validation import VariableError, check_distinct

FAULT, OBSERVATION, AUXILIARY = ROLES = ("fault", "observation", "auxiliary")


@dataclass(frozen=True)
class Annotations:
    title: str = ""
    """A name for people to read."""
    comment: str = ""
    position: tuple[float, float] | None = None
    """Its centre in the author's picture: x to the right, y downwards."""
    role: str = ""
    """Its part in a diagnosis: one of `ROLES`."""
    faults: tuple[str, ...] = ()
    """The states of a fault in which something is wrong."""
    cost: float | None = None
    """Of observing it."""

    def __bool__(self) -> bool:
        return self is not NO_ANNOTATIONS and self != NO_ANNOTATIONS

    def outline(self) -> dict[str, object]:
        """Its part of the digest: what is set, with one form for each number."""
        parts = {
            "title": self.title,
            "comment": self.comment,
            "position": self.position and [(each + 0.0).hex() for each in self.position],
            "role": self.role,
            "faults": self.faults,
            "cost": self.cost is not None and (self.cost + 0.0).hex(),
        }
        return {name: part for name, part in parts.items() if part}

    def check(self, name: str, states: Sequence[str]) -> None:
        for part, text in (("title", self.title), ("comment", self.comment)):
            if len(text) > limits.MAX_COMMENT_LENGTH:
                raise VariableError(
                    name, f"its {part} is longer than {limits.MAX_COMMENT_LENGTH:,} characters"
                )
        if self.position and not all(map(isfinite, self.position)):
            raise VariableError(name, "its position must be two finite numbers")
        if self.role and self.role not in ROLES:
            raise VariableError(
                name, f"its role is {quote(self.role)}, and must be one of {', '.join(ROLES)}"
            )
        if self.faults and self.role != FAULT:
            raise VariableError(name, f"it has fault states, so its role must be {FAULT}")
        check_distinct(name, self.faults, "fault state")
        if unknown := set(self.faults).difference(states):
            raise VariableError(name, f"the fault {quote(min(unknown))} is not one of its states")
        if self.cost is not None and not 0 <= self.cost < inf:
            raise VariableError(name, f"its cost is {self.cost:g}, and must be zero or more")


NO_ANNOTATIONS = Annotations()
