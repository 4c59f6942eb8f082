"""Matching what a caller wrote to the names that a model declares."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from numbers import Real
from typing import TypeVar
from weakref import WeakKeyDictionary

from beliefd.errors import InvalidQueryError
from beliefd.text.spelling import loosely
from beliefd_server.network.blanks import Blanks
from beliefd_server.network.network import Network
from beliefd_server.network.quoting import CHARACTERS_SHOWN, listing, quote
from beliefd_server.network.types import wrong_type
from beliefd_server.network.variable import Variable

_NAMES_COMPARED = 5_000

Key = TypeVar("Key")


class _Spellings:
    """The positions of some names, by each way of writing them."""

    def __init__(self, names: Collection[str]) -> None:
        self.exact = _unambiguous(names)
        self.loose = _unambiguous(map(loosely, names))
        self.numbers = _unambiguous(map(_as_number, names))


_SPELLINGS: WeakKeyDictionary[Network | Variable, _Spellings] = WeakKeyDictionary()
_BLANKS: WeakKeyDictionary[Variable, Blanks] = WeakKeyDictionary()


def match_name(index: Mapping[str, int], name: str) -> int | None:
    """The position of this name, or of the only one that differs in case or outer spaces alone."""
    position = index.get(name)
    if position is None:
        return _unambiguous(map(loosely, index)).get(loosely(str(name)))
    return position


def match_variable(network: Network, name: str) -> int | None:
    if (index := network.index.get(name)) is not None:
        return index
    return _spellings(network, network.index).loose.get(loosely(str(name)))


def find_variable(network: Network, name: str) -> int:
    if (index := match_variable(network, name)) is not None:
        return index
    raise InvalidQueryError(
        f"unknown variable {quote(name)}; {suggest(str(name), network.index, 'the variables')}"
    )


def means_blank(variable: Variable, value: object) -> bool:
    """As in the data that it was learned from. Empty text does so only in a table."""
    if (blanks := _BLANKS.get(variable)) is None:
        blanks = _BLANKS[variable] = Blanks(variable.provenance.blanks, variable.states)
    return value in blanks and value != ""


def find_state(variable: Variable, value: object) -> int:
    """As `match_state`, but raises where that finds none, and for a value that means a blank."""
    if variable.provenance.blanks and means_blank(variable, value):
        raise InvalidQueryError(
            f"{quote(value)} means that {quote(variable.name)} is not observed; name a state here"
        )
    if (state := match_state(variable, value)) is not None:
        return state
    if variable.edges and (number := _as_number(str(value))) is not None:
        raise InvalidQueryError(
            f"{number:g} is outside every interval of {quote(variable.name)}, "
            f"which run from {min(variable.edges):g} to {max(variable.edges):g}"
        )
    raise InvalidQueryError(
        f"{quote(variable.name)} has no state {quote(str(value))}; "
        + suggest(str(value), variable.states, "its states")
    )


def match_state(variable: Variable, value: object) -> int | None:
    """The position of the state that a value names or, if a number, whose interval holds it.

    Text is first a name, then a measurement. A number is first a measurement, then a name.
    """
    if not variable.states:
        raise wrong_type(variable.name, variable.distribution.type)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if variable.edges and is_number:
        return _find_interval(variable.edges, float(value))  # type: ignore[arg-type]
    name = str(value)
    spellings = _spellings(variable, variable.states)
    if (state := spellings.exact.get(name)) is not None:
        return state
    if (state := spellings.loose.get(loosely(name))) is not None:
        return state
    number = _as_number(name)
    if variable.edges and number is not None:
        return _find_interval(variable.edges, number)
    # pandas saves a column of whole numbers as 1.0 once it has a blank. 01 stays a name.
    if number is not None and (is_number or "." in name):
        state = spellings.numbers.get(number)
    if state is None and variable.levels and number in variable.levels:
        state = variable.levels.index(number)
    return state


def suggest(wanted: str, names: Collection[str], plural: str) -> str:
    """The valid names, led by the nearest where there are too many to read at a glance."""
    valid = f"{plural} are {listing(names)}"
    if len(names) <= 5:
        return valid
    near = get_close_matches(wanted[:CHARACTERS_SHOWN], list(islice(names, _NAMES_COMPARED)))
    return f"did you mean {' or '.join(map(quote, near))}? ({valid})" if near else valid


def _spellings(owner: Network | Variable, names: Collection[str]) -> _Spellings:
    if (spellings := _SPELLINGS.get(owner)) is None:
        spellings = _SPELLINGS[owner] = _Spellings(names)
    return spellings


def _unambiguous(keys: Iterable[Key]) -> dict[Key, int | None]:
    """The position of each key, or None for one that occurs twice."""
    positions: dict[Key, int | None] = {}
    for position, key in enumerate(keys):
        positions[key] = None if key in positions else position
    return positions


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _find_interval(edges: tuple[float, ...], number: float) -> int | None:
    """An interval holds its lower bound, and the highest its upper one too. A point wins."""
    descending = edges[0] > edges[-1]
    ascending = edges[::-1] if descending else edges
    if not ascending[0] <= number <= ascending[-1]:
        return None
    last = len(edges) - 2
    first, end = bisect_left(ascending, number), bisect_right(ascending, number)
    position = first if end - first > 1 else min(end - 1, last)
    return last - position if descending else position
