"""Finding a column by its name, and which column stands for which variable."""

from collections.abc import Collection, Iterable, Sequence

from beliefd.errors import InvalidQueryError
from beliefd_server.data.blanks import refuse_lost_states, texts_that_pandas_loses
from beliefd_server.data.columns import Column
from beliefd_server.network import Network
from beliefd_server.network.names import match_name, match_variable, suggest
from beliefd_server.network.quoting import listing, quote


class Names(tuple[str, ...]):
    def __init__(self, _names: Iterable[str]) -> None:
        self._index = {name: position for position, name in enumerate(self)}

    @staticmethod
    def of(columns: Iterable[Column]) -> "Names":
        return Names([column.name for column in columns])

    def match(self, name: str) -> int | None:
        return match_name(self._index, name)

    def find(self, name: str) -> int:
        if (position := self.match(name)) is None:
            raise InvalidQueryError(
                f"no column {quote(name)} is in use; {suggest(name, self, 'the columns')}"
            )
        return position

    def spelling(self, name: str) -> str:
        return self[self.find(name)]


class ColumnMatcher:
    """Remembers across a stream's pieces, so that each column is looked up once."""

    def __init__(self, network: Network, excluded: Collection[int] = ()) -> None:
        self._network, self._excluded = network, excluded
        self._variable_of: dict[str, int | None] = {}
        self._column_of: dict[int, str] = {}
        self._kept_texts: set[str] = set()
        self.ignored: list[str] = []
        """The columns so far that stand for no variable, or for an excluded one."""

    def match(self, columns: Sequence[Column]) -> dict[int, Column]:
        """The columns that are evidence, by their variable."""
        matched = {}
        for column in columns:
            if column.name not in self._variable_of:
                self._variable_of[column.name] = self._admit(column.name)
            if (variable := self._variable_of[column.name]) is not None:
                matched[variable] = column
        self._kept_texts |= texts_that_pandas_loses(matched.values())
        for variable, column in matched.items():
            refuse_lost_states(column, self._network.variables[variable].states, self._kept_texts)
        return matched

    def require_evidence(self, advice: str) -> None:
        if not self._column_of:
            names = self._variable_of
            found = f"the columns are {listing(names)}" if names else "there are no columns"
            raise InvalidQueryError(
                f"no column can be used as evidence: {found}, and the variables are "
                f"{listing(self._network.index)}. {advice}"
            )

    def _admit(self, name: str) -> int | None:
        variable = match_variable(self._network, name)
        if variable is None or variable in self._excluded:
            self.ignored.append(name)
            return None
        if (rival := self._column_of.setdefault(variable, name)) != name:
            raise InvalidQueryError(
                f"the columns {quote(rival)} and {quote(name)} both mean the variable "
                f"{quote(self._network.variables[variable].name)}; leave one of them out"
            )
        return variable
