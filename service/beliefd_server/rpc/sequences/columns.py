"""What each column of a table of steps is: evidence, the key of its sequences, or unused."""

from collections.abc import Collection
from typing import Any

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.clocks import require_order_of_time
from beliefd_server.data.columns import Column
from beliefd_server.data.evidence import binned_variables
from beliefd_server.data.group_watch import GroupWatch
from beliefd_server.data.groups import Groups, group_rows
from beliefd_server.data.matching import ColumnMatcher, Names
from beliefd_server.data.selection import Selection
from beliefd_server.network import Network
from beliefd_server.network.names import match_variable
from beliefd_server.network.quoting import listing, quote
from beliefd_server.rpc.codecs.rows import Block


class StepColumns:
    """Of one table, which may come in pieces."""

    def __init__(
        self,
        network: Network,
        by: str | None,
        ignore: Collection[str] = (),
        forced: Collection[int] = (),
        also_read: Collection[str] = (),
    ) -> None:
        self._network, self._by, self._ignore = network, by, Names(ignore)
        self._matcher, self._watch = ColumnMatcher(network, forced), GroupWatch()
        self._is_reported: dict[str, bool] = {}
        """For each column that is not used."""
        only = None if by is None else [*network.index, by, *also_read]
        selection = Selection(
            only,
            skipped={*ignore} - {by, *also_read},
            are_needed=bool(by or also_read),
            measured={*binned_variables(network)} - {by, *also_read},
            with_clocks=True,
        )
        self.file_options: dict[str, Any] = {"keep_gaps": by is None, "selection": selection}
        """An empty row is a step without evidence, but with `by` it is in no sequence."""

    def divide(self, block: Block, rows_before: int = 0) -> tuple[dict[int, Column], Groups | None]:
        """The evidence by variable. A block without other columns asks for a prediction."""
        names = Names.of(block.columns)
        key = self._find_key(block, names)
        left_out = {names.match(name) for name in self._ignore}
        columns = [column for at, column in enumerate(block.columns) if at not in left_out]
        evidence = self._matcher.match(columns, more=block.more)
        if any(column is not key for column in columns):
            self._matcher.require_evidence("To predict, give steps without columns")
            for name in () if rows_before else self._ignore:
                names.find(name)  # a misspelt one would leave its column in use
        used = {column.name for column in (*evidence.values(), key) if column}
        for name in names:
            if name not in used:
                self._is_reported.setdefault(name, False)
        groups = group_rows(key.coded(), rows_before) if key else None
        strangers = [
            each
            for each in columns
            if each is not key and match_variable(self._network, each.name) is None
        ]
        if not key:
            self._watch.check(strangers)
        if block.rows and not rows_before:
            # To ignore the key of several sequences is to ask for them as one.
            require_order_of_time(strangers, groups, may_restart=bool(self._ignore and not key))
        return evidence, groups

    def take_ignored(self, *, is_last: bool = True) -> list[str]:
        """Those not taken before. Until the last piece, only those that are not being watched."""
        ignored = [
            name
            for name, is_reported in self._is_reported.items()
            if not is_reported and (is_last or not self._is_watched(name))
        ]
        self._is_reported |= dict.fromkeys(ignored, True)
        return ignored

    def _is_watched(self, name: str) -> bool:
        return self._by is None and name not in self._watch.cleared and name not in self._ignore

    def _find_key(self, block: Block, names: Names) -> Column | None:
        if self._by is None:
            return None
        if (at := names.match(self._by)) is not None:
            return block.columns[at]
        if not (block.rows or names):
            return Column(self._by, (), np.empty(0, np.uint8))
        found = f"the columns are {listing(names)}" if names else "there are no columns"
        raise InvalidQueryError(f"by= names {quote(self._by)}, but {found}")
