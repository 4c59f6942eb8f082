"""What results share."""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

from beliefd.text import html
from beliefd.text.formatting import first_few, markup
from beliefd.v1 import reference_pb2

_MAX_DATA_ROWS = 20


class Answer(html.Displayed):
    """An answer from one version of a model."""

    def __init__(self, model: reference_pb2.ModelVersion) -> None:
        self._source = model
        self.model_id = model.id
        self.version = model.version
        self.digest = model.digest
        """Names that version's content, in any store: `client.model(f"{id}@{digest}")`."""

    @property
    def followed_policy(self) -> list[str]:
        """In an influence diagram, the open decisions, which followed the best policy."""
        return list(self._source.followed_policy)

    def _assumptions(self) -> list[str]:
        followed = self.followed_policy
        return [f"with the best policy for {first_few(followed)}"] if followed else []

    def _represent(self, *details: str) -> str:
        details = (*details, *self._assumptions())
        return f"<{type(self).__name__} of {self.model_id}@{self.version}: {'; '.join(details)}>"

    def _caption(self, text: str) -> str:
        text = ", ".join([text, *self._assumptions()])
        return f"<p><small>{markup(f'{self.model_id}@{self.version}: {text}')}</small></p>"


class Tabular(Answer):
    """Define `_columns`, and an answer converts to data frames and shows as a table."""

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._native("to_pandas"))

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self._native("to_polars"))

    def _html(self) -> str:
        columns = self._columns()
        shown = dict(islice(columns.items(), html.MAX_COLUMNS))
        rows = zip(*(column[: _MAX_DATA_ROWS + 1] for column in shown.values()), strict=True)
        length = len(next(iter(columns.values()), ()))
        size = f"{length:,} rows, {len(columns):,} columns"
        return html.table(list(shown), rows, _MAX_DATA_ROWS) + self._caption(size)

    def _native(self, conversion: str) -> dict[str, Any]:
        return {
            name: getattr(column, conversion)() if hasattr(column, conversion) else column
            for name, column in self._columns().items()
        }


class RowsOfVariables(Tabular):
    """Rows that arrive in pieces. Its length counts the rows, and iterating names the variables."""

    def __init__(
        self, model: reference_pb2.ModelVersion, variables: Iterable[Any], asked: list[str]
    ) -> None:
        super().__init__(model)
        self.variables: dict[str, tuple[str, ...]] = {
            each.variable: tuple(each.states) for each in variables
        }
        """The variables answered, each with its states."""
        self._states = list(self.variables.values())
        self._positions = positions(list(self.variables), asked)
        self._rows = 0

    def __len__(self) -> int:
        return self._rows

    def __contains__(self, variable: object) -> bool:
        return variable in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def _position(self, variable: str) -> int:
        if variable not in self._positions:
            raise missing(variable, self.variables)
        return self._positions[variable]


def lines_by_type(states: Iterable[tuple[str, ...]]) -> list[int]:
    """Each variable's position among the discrete ones, or among the continuous ones."""
    discrete, continuous = count(), count()
    return [next(discrete if own else continuous) for own in states]


def side_by_side(*columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Named columns. A name that is taken gains underscores, so that no column is lost."""
    table: dict[str, Any] = {}
    for group in columns:
        for name, column in group:
            while name in table:
                name += "_"
            table[name] = column
    return table


def missing(name: object, held: Iterable[str]) -> KeyError:
    return KeyError(f"{name!r} is not in this answer, which has {first_few(map(repr, held))}")


def positions(answered: list[str], asked: list[str]) -> dict[str, int]:
    """Each variable's position, by its declared name and by the caller's spelling of it."""
    spellings = list(dict.fromkeys(asked))
    aliases = spellings if len(spellings) == len(answered) else []
    return {name: at for group in (aliases, answered) for at, name in enumerate(group)}
