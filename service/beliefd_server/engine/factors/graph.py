"""A network as kernels see it: numbered variables, each with one table, in flat arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Floats, Integers


class FactorGraph(NamedTuple):
    """The structure alone. Each `*_start` array ends with the total."""

    cardinality: Integers
    state_start: Integers
    """Where a variable's entries begin in an array that has one entry for every state."""
    family_start: Integers
    families: Integers
    """For each variable in turn, its parents and then itself: the axes of its table."""
    table_start: Integers
    """Where a variable's table begins in the array of all tables."""
    cut: NDArray[np.bool_]
    """Whether an intervention has set the variable, so that its table no longer applies."""


def factor_graph(cardinality: Sequence[int], parents: Sequence[Sequence[int]]) -> FactorGraph:
    lengths = np.array(cardinality, np.int64)
    family_start = _starts(np.fromiter(map(len, parents), np.int64, len(parents)) + 1)
    all_parents = np.fromiter(chain.from_iterable(parents), np.int64)
    variables = np.arange(len(parents))
    families = np.insert(all_parents, family_start[1:] - variables - 1, variables)
    return FactorGraph(
        cardinality=lengths,
        state_start=_starts(lengths),
        family_start=family_start,
        families=families,
        table_start=_starts(np.multiply.reduceat(lengths[families], family_start[:-1])),
        cut=np.zeros(len(parents), np.bool_),
    )


def family_of(graph: FactorGraph, variable: int) -> list[int]:
    start, end = graph.family_start[variable : variable + 2]
    family: list[int] = graph.families[start:end].tolist()
    return family


def table_of(graph: FactorGraph, variable: int, flat: Floats) -> Floats:
    """One variable's part of an array that is laid out like the tables."""
    return flat[graph.table_start[variable] : graph.table_start[variable + 1]]


def split_tables(graph: FactorGraph, flat: Floats) -> list[Floats]:
    """Every variable's part, each in its table's shape."""
    shapes = np.split(graph.cardinality[graph.families], graph.family_start[1:-1])
    parts = np.split(flat, graph.table_start[1:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _starts(sizes: Integers) -> Integers:
    return np.append(0, np.cumsum(sizes))
