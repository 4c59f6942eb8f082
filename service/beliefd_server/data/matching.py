"""Finding a column by its name, and which column stands for which variable."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.data.blanks import refuse_lost_states, texts_that_pandas_loses
from beliefd_server.data.columns import Column
from beliefd_server.network import Network
from beliefd_server.network.names import match_name, match_variable, suggest
from beliefd_server.network.quoting import listing, quote

_NAMES_COMPARED, _RIVALS = 2_000, 50
_SHORTEST_MISSPELT = 5
_ROWS_PER_HEADING = 50
_BETWEEN_WORDS = re.compile(r"(?<=[^\W_])[-_. ]+(?=[^\W_])(?!(?<=\d.)\d)")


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
        self._with_nan: dict[int, str] = {}
        self.ignored: list[str] = []
        """The columns so far that stand for no variable, or for an excluded one."""

    def match(self, columns: Sequence[Column], *, more: bool = False) -> dict[int, Column]:
        """The columns that are evidence, by their variable. `more` rows may clear a doubt."""
        matched, known = {}, len(self.ignored)
        for column in columns:
            if column.name not in self._variable_of:
                self._variable_of[column.name] = self._admit(column.name)
            if (variable := self._variable_of[column.name]) is not None:
                matched[variable] = column
        if matched and len(self.ignored) > known:
            self._refuse_misspelt(self.ignored[known:][:_NAMES_COMPARED])
        self._kept_texts |= texts_that_pandas_loses(matched.values())
        self._with_nan |= {at: column.name for at, column in matched.items() if column.has_nan}
        for variable, name in () if more or self._kept_texts else self._with_nan.items():
            refuse_lost_states(name, self._network.variables[variable].states)
        return matched

    def require_evidence(self, advice: str) -> None:
        if not self._column_of:
            names = self._variable_of
            found = f"the columns are {listing(names)}" if names else "there are no columns"
            raise InvalidQueryError(
                f"no column can be used as evidence: {found}, and the variables are "
                f"{listing(self._network.index)}. {advice}"
            )

    def _refuse_misspelt(self, unused: Sequence[str]) -> None:
        """A slip in a heading must not quietly take a finding out of every row."""
        lacking = defaultdict(list)
        for name, index in islice(self._network.index.items(), _NAMES_COMPARED):
            if index not in self._column_of and index not in self._excluded:
                lacking[name[:1].casefold()].append(name)
        for column in unused:
            letters = _letters(column)
            for name in lacking[letters[:1]][:_RIVALS]:
                if (
                    _is_slip(letters, _letters(name))
                    and match_variable(self._network, column) is None
                ):
                    raise InvalidQueryError(
                        f"the column {quote(column)} is no variable, but {quote(name)} has no "
                        "column; correct the heading, or if they differ, rename or drop the column"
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


def refuse_headings_among_rows(columns: Sequence[Column]) -> None:
    """Files that were joined keep their headers, and each would be learned as a state."""
    named = [each for each in columns if not each.declared and each.name in each.values]
    if not named or 2 * len(named) < len(columns):
        return
    shows_name = np.array([each.codes == each.values.index(each.name) + 1 for each in named])
    is_heading = 2 * shows_name.sum(axis=0) >= len(columns)
    # A state may well be its variable's name, but then it is common, or comes in other rows too.
    is_rare = _ROWS_PER_HEADING * is_heading.sum() < len(is_heading)
    if is_heading.any() and is_rare and not shows_name[:, ~is_heading].any():
        raise InvalidQueryError(
            f"{named[0].locate(is_heading)} repeats the header; delete such rows, or if "
            f"{quote(named[0].name)} is a state, declare the column in states= (--states)"
        )


def _letters(name: str) -> str:
    """R and Spark put their own marks between words: capital.gain, capital_gain."""
    return _BETWEEN_WORDS.sub("", name.strip()).casefold()


def _is_slip(one: str, other: str) -> bool:
    """Whether they are equal but for a letter left out within a word, or two swapped."""
    short, long = sorted((one, other), key=len)
    if short == long or len(long) < _SHORTEST_MISSPELT or len(long) > len(short) + 1:
        return short == long
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    pair = long[at : at + 2]
    fixes = (pair[1:], pair[::-1]) if len(pair) == 2 and pair.isalpha() else ()
    return any(short[at:] == fix + long[at + 2 :] for fix in fixes)
