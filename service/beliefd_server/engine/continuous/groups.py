"""Splitting a query's continuous variables into groups, each with as small a scope as can be."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from math import log10, prod
from typing import NamedTuple

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server import limits
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import Task
from beliefd_server.jit.arrays import Integers
from beliefd_server.network.quoting import listing, quote

FEW_UNKNOWNS = 128
"""Up to here, unconnected variables are quicker to condition together than apart."""

_Scope = frozenset[int]


class TooManyComponentsError(QueryTooLargeError):
    components: float
    scope: list[int]


class Group(NamedTuple):
    task: Task
    scope: tuple[int, ...]
    components: int
    counted: list[int]
    """The variables whose readings' density this group gives. Each is in one group."""
    asked: list[int]
    """The targets that this group answers. Each is in one group."""


class _Part(NamedTuple):
    """Readings, and the blank ancestors that make them depend on each other."""

    members: list[int]
    scope: _Scope


def find_groups(
    model: Regressions, known: Set[int], read: Set[int], targets: Collection[int]
) -> list[Group]:
    """`known` variables, of either type, have a value in every row, if only by `do`.

    `read` ones are continuous and have a reading in some row. Each target comes with its variance.
    """
    parts = [
        _Part(members, _scope(model, members[-1], known, members))
        for members in _connected(model, _with_ancestors(model, read, known), known)
    ]
    part_of = {member: part for part in parts for member in part.members}
    scopes = {member: part.scope for member, part in part_of.items()}
    barren = _with_ancestors(model, set(targets) - known - scopes.keys(), known | scopes.keys())
    for variable in sorted(barren, key=model.rank.__getitem__):
        above = [scopes[parent] for parent in model.parents[variable] if parent not in known]
        scopes[variable] = _scope(model, variable, known, [variable], above)

    own: dict[_Scope, set[int]] = defaultdict(set)
    for part in parts:
        own[part.scope].update(part.members)
    for target in targets:
        if target in scopes:
            own[scopes[target]].add(target)
    groups, wanted = [], set(targets)
    for scope, seeds in own.items():
        members = _with_ancestors(model, seeds, known)
        for first in {part_of[member].members[0] for member in members & part_of.keys()}:
            members.update(part_of[first].members)
        for bundle in _bundles(model, members, known):
            mine = [member for member in bundle if member in seeds]
            counted, asked = read & set(mine), [each for each in mine if each in wanted]
            groups.append(make_group(model, bundle, known, sorted(scope), counted, asked))
    return groups


def make_group(
    model: Regressions,
    members: list[int],
    known: Set[int],
    scope: Sequence[int],
    counted: Set[int],
    asked: list[int],
) -> Group:
    lengths, targets = [model.lengths[variable] for variable in scope], _indices(asked)
    task = Task(
        members=_indices(members),
        is_counted=np.array([member in counted for member in members], np.bool_),
        scope=_indices(scope),
        lengths=_indices(lengths),
        targets=targets,
        pairs=targets.repeat(2).reshape(-1, 2),
        unknowns=len(members) - len(known & set(members)),
    )
    return Group(task, tuple(scope), prod(lengths), sorted(counted), asked)


def _with_ancestors(model: Regressions, variables: Iterable[int], known: Set[int]) -> set[int]:
    found = set(variables)
    pending = list(found)
    while pending:
        for parent in model.parents[pending.pop()]:
            if parent not in found and parent not in known:
                found.add(parent)
                pending.append(parent)
    return found


def _connected(model: Regressions, variables: Set[int], known: Set[int]) -> list[list[int]]:
    """A known variable parts its children from the rest. Each list has parents first."""
    leader = {variable: variable for variable in variables}

    def find(variable: int) -> int:
        while leader[variable] != variable:
            leader[variable] = leader[leader[variable]]
            variable = leader[variable]
        return variable

    for variable in variables:
        for parent in model.parents[variable]:
            if parent not in known:
                leader[find(parent)] = find(variable)
    members = defaultdict(list)
    for variable in sorted(variables, key=model.rank.__getitem__):
        members[find(variable)].append(variable)
    return list(members.values())


def _bundles(model: Regressions, members: Set[int], known: Set[int]) -> Iterator[list[int]]:
    bundle: list[int] = []
    unknowns = 0
    for connected in _connected(model, members, known):
        added = sum(member not in known for member in connected)
        if bundle and unknowns + added > FEW_UNKNOWNS:
            yield bundle
            bundle, unknowns = [], 0
        bundle += connected
        unknowns += added
    yield bundle


def _scope(
    model: Regressions,
    named: int,
    known: Set[int],
    members: Iterable[int],
    others: Iterable[_Scope] = (),
) -> _Scope:
    scope = frozenset(
        switch for member in members for switch in model.switches[member] if switch not in known
    ).union(*others)
    if prod(model.lengths[variable] for variable in scope) > limits.MAX_COMPONENTS:
        variables = model.network.variables
        digits = sum(log10(model.lengths[variable]) for variable in scope)
        error = TooManyComponentsError(
            f"{quote(variables[named].name)} is a mixture of about 10^{digits:.1f} normals here, "
            f"and the limit is {limits.MAX_COMPONENTS:,}; observe some of "
            f"{listing([variables[variable].name for variable in sorted(scope)])}"
        )
        error.components, error.scope = 10 ** min(digits, 300), sorted(scope)
        raise error
    return scope


def _indices(variables: Sequence[int]) -> Integers:
    return np.array(variables, np.int64)
