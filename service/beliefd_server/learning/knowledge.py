"""What the user knows of the graph beforehand, checked for contradictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.data.matching import Names
from beliefd_server.learning.dataset.dataset import Dataset
from beliefd_server.network.quoting import listing, quote

Edge = tuple[str, str]
"""(parent, child)"""

Edges = NDArray[np.bool_]
"""A graph as a square array with axes (child, parent)."""


@dataclass(frozen=True)
class Knowledge:
    required: Sequence[Edge] = ()
    forbidden: Sequence[Edge] = ()
    """Each forbids one direction only."""
    tiers: Sequence[Sequence[str]] = ()
    """No edge runs from a later tier to an earlier one. A variable in no tier is free."""
    max_parents: int | None = None


@dataclass(frozen=True, eq=False)
class Rules:
    """Knowledge by the variables' positions."""

    allowed: Edges
    required: Edges
    max_parents: int


def rules_from(knowledge: Knowledge, names: Names) -> Rules:
    required = _matrix(knowledge.required, names)
    forbidden = _matrix(knowledge.forbidden, names)
    backwards = _against_tiers(knowledge.tiers, names)
    refuse_cycles([np.flatnonzero(line).tolist() for line in required], names, "required edges")
    for excluded, reason in (forbidden, "also forbidden"), (backwards, "against the tiers"):
        for child, parent in np.argwhere(required & excluded):
            raise InvalidQueryError(
                f"the required edge {quote(names[parent])} -> {quote(names[child])} is {reason}"
            )
    cap = len(names) if knowledge.max_parents is None else knowledge.max_parents
    for child in np.flatnonzero(required.sum(axis=1) > cap):
        parents = [names[parent] for parent in np.flatnonzero(required[child])]
        raise InvalidQueryError(
            f"max_parents is {cap}, but {quote(names[child])} is required to have "
            f"{len(parents)}: {listing(parents)}"
        )
    return Rules(~(forbidden | backwards | np.eye(len(names), dtype=bool)), required, cap)


def for_types(rules: Rules, dataset: Dataset) -> Rules:
    """The rules, with no edge from a continuous variable to a discrete one."""
    refuse_discrete_children(np.argwhere(rules.required.T).tolist(), dataset)
    is_discrete = np.array([bool(domain.states) for domain in dataset.domains])
    return replace(rules, allowed=rules.allowed & (is_discrete | ~is_discrete[:, None]))


def refuse_discrete_children(edges: Iterable[Sequence[int]], dataset: Dataset) -> None:
    for parent, child in ([dataset.domains[end] for end in edge] for edge in edges):
        if child.states and not parent.states:
            raise InvalidQueryError(
                f"the discrete {quote(child.name)} cannot depend on the continuous "
                f"{quote(parent.name)}; turn the edge around, or cut the parent into bins"
            )


def refuse_cycles(parents: Sequence[Iterable[int]], names: Names, what: str) -> None:
    try:
        TopologicalSorter(dict(enumerate(parents))).prepare()
    except CycleError as error:
        cycle = " -> ".join(quote(names[variable]) for variable in error.args[1][:20])
        raise InvalidQueryError(f"the {what} form a cycle: {cycle}") from None


def _matrix(edges: Iterable[Edge], names: Names) -> Edges:
    matrix = np.zeros((len(names), len(names)), bool)
    for parent, child in edges:
        matrix[names.find(child), names.find(parent)] = True
    return matrix


def _against_tiers(tiers: Sequence[Sequence[str]], names: Names) -> Edges:
    tier_of = np.full(len(names), np.nan)
    for number, tier in enumerate(tiers):
        for variable in {names.find(name) for name in tier}:
            if not np.isnan(tier_of[variable]):
                raise InvalidQueryError(f"{quote(names[variable])} is in more than one tier")
            tier_of[variable] = number
    return tier_of[:, None] < tier_of[None, :]
