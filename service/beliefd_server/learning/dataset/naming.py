"""Finding a column or a variable by name, before there is a network to ask."""

from collections.abc import Iterable

from beliefd.errors import InvalidQueryError
from beliefd_server.data.columns import Column
from beliefd_server.network.names import match_name, suggest
from beliefd_server.network.quoting import quote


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
