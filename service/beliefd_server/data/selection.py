"""Which of a file's columns are worth reading."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from beliefd_server.data.cells import loosely
from beliefd_server.data.headings import Heading


class Selection(NamedTuple):
    """Names match loosely here, so it may take a few more than the matcher will."""

    only: Collection[str] | None = None
    """None takes all."""
    skipped: Collection[str] = ()
    """Exactly as the file spells them."""
    all_beside: Collection[str] = ()
    """With a column of such a name, `only` does not hold."""
    are_needed: bool = True
    """Whether every selected column is put to use, even if it is no variable of a model."""
    measured: Collection[str] | None = ()
    """Columns to keep as raw numbers where they hold many. None: any such column."""
    with_clocks: bool = False
    """Whether to take the first rows of the columns that tell each row's time too."""

    def are_measured(self, names: Sequence[str]) -> list[bool]:
        """These match exactly. Any other spelling is read like other columns, only more slowly."""
        measured = set(names if self.measured is None else self.measured)
        return [name in measured for name in names]

    def positions(self, names: Sequence[str]) -> list[int]:
        skipped = set(self.skipped)
        loose = {at: loosely(name) for at, name in enumerate(names) if name not in skipped}
        if self.only is None or not set(self.all_beside).isdisjoint(loose.values()):
            return list(loose)
        only, clocks = set(map(loosely, self.only)), self.clocks(names)
        return [at for at, name in loose.items() if name in only or at in clocks]

    def clocks(self, names: Sequence[str]) -> set[int]:
        """The positions of the columns that are taken for no other reason."""
        if self.only is None or not self.with_clocks:
            return set()
        only = set(map(loosely, self.only))
        return {
            at
            for at, name in enumerate(names)
            if Heading(name).may_hold_times and loosely(name) not in only
        }


EVERY_COLUMN = Selection(are_needed=False)
