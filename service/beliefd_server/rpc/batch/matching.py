"""Which column is evidence on which variable."""

from collections.abc import Collection

from beliefd.errors import InvalidQueryError
from beliefd.v1.batch_pb2 import BatchProgress
from beliefd_server.data.columns import READ_AS_NAN, Column
from beliefd_server.network import Network
from beliefd_server.network.names import find_variable
from beliefd_server.network.quoting import listing, quote


class ColumnMatcher:
    """Remembers across a stream's pieces, so that each column is looked up and reported once."""

    def __init__(self, network: Network, excluded: Collection[int]) -> None:
        self._network = network
        self._excluded = excluded
        self._variable_of: dict[str, int | None] = {}
        self._column_of: dict[int, str] = {}
        self._warned: set[int] = set()
        self._unreported = BatchProgress()

    def match(self, columns: list[Column]) -> dict[int, Column]:
        """The columns that are evidence, by their variable."""
        matched = {}
        for column in columns:
            if column.name not in self._variable_of:
                self._variable_of[column.name] = self._admit(column.name)
            if (variable := self._variable_of[column.name]) is not None:
                matched[variable] = column
                if column.has_nan and variable not in self._warned:
                    self._warn_of_nan(variable, column.name)
        return matched

    def report(self, progress: BatchProgress) -> None:
        """Adds the ignored columns and the warnings that are new since the last report."""
        progress.MergeFrom(self._unreported)
        self._unreported.Clear()

    def require_evidence(self, rule: str = "A named target's own column is never evidence") -> None:
        if not self._column_of:
            names = self._variable_of
            found = f"the columns are {listing(names)}" if names else "there are no columns"
            raise InvalidQueryError(
                f"no column can be used as evidence: {found}, and the variables are "
                f"{listing(self._network.index)}. {rule}"
            )

    def _admit(self, name: str) -> int | None:
        try:
            variable = find_variable(self._network, name)
        except InvalidQueryError:
            variable = None
        if variable is None or variable in self._excluded:
            self._unreported.ignored.append(name)
            return None
        if (rival := self._column_of.setdefault(variable, name)) != name:
            raise InvalidQueryError(
                f"the columns {quote(rival)} and {quote(name)} both mean the variable "
                f"{quote(self._network.variables[variable].name)}; drop one of them"
            )
        return variable

    def _warn_of_nan(self, variable: int, name: str) -> None:
        self._warned.add(variable)
        if lost := [
            each for each in self._network.variables[variable].states if each in READ_AS_NAN
        ]:
            self._unreported.warnings.append(
                f"column {quote(name)} has NaN, which counts as not observed, but pandas also "
                f"reads its state {listing(lost)} as NaN; pass the file's path, or read it with "
                'keep_default_na=False, na_values=[""]'
            )
