"""What a model remembers of how it was learned."""

from collections.abc import Sequence
from typing import NamedTuple

from beliefd.encoding.flags import packed_size
from beliefd_server.network.quoting import quote
from beliefd_server.network.validation import VariableError, check_distinct


class Provenance(NamedTuple):
    """One variable's share. A variable that was not learned has `NOT_LEARNED`."""

    blanks: tuple[str, ...] = ()
    """The values that meant a blank in its column, and so mean one in evidence."""
    undirected: tuple[str, ...] = ()
    """The parents whose edge the data could not direct: any of them may be a child instead."""
    hidden: bool = False
    """Whether no row showed it, so that other tables would fit the data equally well."""
    unseen: bytes = b""
    """Packed flags, with the discrete parents as axes: the combinations that no row showed."""
    unseen_transition: bytes = b""
    """The same for its transition, whose axes start with the parents in the step before."""
    rewired: bool = False
    """Whether it was given other parents while the data left its effects open.

    The graph then no longer shows that they are.
    """

    def check(
        self,
        name: str,
        states: Sequence[str],
        parents: Sequence[str],
        sizes: Sequence[int],
        transition_sizes: Sequence[int] | None,
    ) -> None:
        """The sizes are those of the flags' axes."""
        for unseen, shape in (self.unseen, sizes), (self.unseen_transition, transition_sizes):
            if unseen and (shape is None or len(unseen) != packed_size(shape)):
                raise VariableError(
                    name, "`unseen` needs a bit for each combination of its parents; or delete it"
                )
        check_distinct(name, self.blanks, "blank value")
        check_distinct(name, self.undirected, "undirected edge")
        for blank in self.blanks:
            if blank in states:
                raise VariableError(name, f"{quote(blank)} is both a state and a blank value")
        for parent in self.undirected:
            if parent not in parents:
                raise VariableError(name, f"{quote(parent)} is undirected, but is not a parent")

    def outline(self) -> dict[str, object]:
        """What it adds to the variable's canonical form."""
        parts = {
            "blanks": sorted(self.blanks),
            "undirected": sorted(self.undirected),
            "hidden": self.hidden,
            "rewired": self.rewired,
            "unseen": self.unseen.hex(),
            "unseen_transition": self.unseen_transition.hex(),
        }
        return {key: part for key, part in parts.items() if part}


NOT_LEARNED = Provenance()
