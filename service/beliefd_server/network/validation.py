"""What a network must satisfy apart from its numbers: names, arcs, shapes and limits."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import isfinite, prod

from beliefd.errors import InvalidModelError
from beliefd_server import limits
from beliefd_server.network.quoting import quote

_MAX_AXES = 64  # numpy's own limit
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class VariableError(Exception):
    """What is wrong with one variable. Whoever catches it knows where the variable came from."""

    def __init__(
        self, name: str, problem: str, row: int | None = None, *, in_transition: bool = False
    ) -> None:
        super().__init__(f"variable {quote(name)}: {problem}")
        self.name = name
        self.row = row
        """The row of the variable's table, where the problem is in one."""
        self.in_transition = in_transition


def check_variable_count(count: int) -> None:
    if count == 0:
        raise InvalidModelError("the network has no variables")
    if count > limits.MAX_VARIABLES:
        raise InvalidModelError(
            f"the network has {count:,} variables; the limit is {limits.MAX_VARIABLES:,}"
        )


def check_entry_count(entries: int) -> None:
    if entries > limits.MAX_TABLE_ENTRIES:
        raise InvalidModelError(
            f"the tables need more than {limits.MAX_TABLE_ENTRIES:,} entries, which is the limit"
        )


def check_state_count(name: str, count: int) -> None:
    if count == 0:
        raise VariableError(name, "it has no states")
    if count > limits.MAX_STATES:
        raise VariableError(name, f"it has {count:,} states; the limit is {limits.MAX_STATES:,}")


def check_table_size(name: str, shape: Sequence[int]) -> None:
    """Refuse a table of this shape if it is past the limits, before it is allocated."""
    if len(shape) > _MAX_AXES:
        raise VariableError(
            name, f"its table has {len(shape) - 1:,} parents; the limit is {_MAX_AXES - 1}"
        )
    if (entries := prod(shape)) > limits.MAX_TABLE_ENTRIES:
        raise VariableError(
            name, f"its table needs {entries:,} entries; the limit is {limits.MAX_TABLE_ENTRIES:,}"
        )


def check_names(name: str, states: Sequence[str], has_states: bool = True) -> None:
    if has_states:
        check_state_count(name, len(states))
    elif states:
        raise VariableError(name, "its value is a number, so it cannot have states")
    for text in (name, *states):
        if not text:
            raise VariableError(name, "its name, or the name of a state, is empty")
        if len(text) > limits.MAX_NAME_LENGTH:
            raise VariableError(
                name, f"the name {quote(text)} is longer than {limits.MAX_NAME_LENGTH:,} characters"
            )
        if not text.isascii() and _SURROGATE.search(text):
            raise VariableError(
                name, f"the name {quote(text)} is not UTF-8; save the file as UTF-8"
            )
    check_distinct(name, states, "state")


def check_distinct(name: str, names: Sequence[str], kind: str) -> None:
    if len(set(names)) < len(names):
        [(repeated, _)] = Counter(names).most_common(1)
        raise VariableError(name, f"the {kind} {quote(repeated)} is listed twice")


def parent_sizes(
    name: str,
    parents: Sequence[str],
    states: Mapping[str, Sequence[str]],
    is_continuous: bool = False,
) -> tuple[int, ...]:
    """How many states each parent has. `states` holds those of every declared variable.

    Only a continuous variable may have a parent without any.
    """
    try:
        sizes = tuple(map(len, map(states.__getitem__, parents)))
    except KeyError as error:
        raise VariableError(name, f"its parent {quote(error.args[0])} is not declared") from None
    if not is_continuous and 0 in sizes:
        raise VariableError(
            name,
            f"its parent {quote(parents[sizes.index(0)])} has no states: nothing can depend on a "
            "utility, and only a continuous variable on a continuous one, unless that is cut "
            "into bins",
        )
    return sizes


def refuse_transition(name: str) -> VariableError:
    return VariableError(
        name,
        "it has no states, so it cannot have a transition; cut it into bins, "
        "or make it a reading of a discrete variable that has one",
    )


def check_shape(name: str, part: str, found: tuple[int, ...], needed: tuple[int, ...]) -> None:
    if found != needed:
        raise VariableError(name, f"its {part} has the shape {found}, and needs {needed}")


def check_levels(name: str, levels: Sequence[float], width: int) -> None:
    if not (len(levels) == len(set(levels)) == width and all(map(isfinite, levels))):
        raise VariableError(name, "it needs a distinct level for each state, and then no edges")


def check_edges(name: str, edges: Sequence[float], width: int) -> None:
    if not width:
        raise VariableError(name, "it has no states, so it cannot have edges")
    if len(edges) != width + 1:
        raise VariableError(name, f"{width} intervals need {width + 1} edges, not {len(edges)}")
    steps = list(pairwise(edges))
    if not (all(a <= b for a, b in steps) or all(a >= b for a, b in steps)):
        raise VariableError(name, "the edges of its intervals must all rise or all fall")
