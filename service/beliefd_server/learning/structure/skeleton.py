"""The first half of PC-stable: removing each edge whose ends some set of neighbours separates."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, combinations, count, islice
from math import comb

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Integers
from beliefd_server.learning.knowledge import Edges, Rules
from beliefd_server.learning.progress import Progress, Report

Pair = tuple[int, int]
"""Two variables, the lower first."""
Given = tuple[int, ...]
Neighbours = Mapping[int, list[int]]

Test = Callable[[Integers], NDArray[np.float64]]
"""The p-value for each line (*given, y, x); NaN where the data is too thin to say."""

MAX_TESTS_PER_LEVEL = 2_000_000
"""Beyond sets of two, unless the caller names a size: their number grows exponentially."""
_PAIRS_PER_BATCH = 2_000
_FIRST_SETS, _MOST_SETS = 8, 128


@dataclass(frozen=True, eq=False)
class Skeleton:
    adjacent: Edges
    """Symmetric."""
    separators: dict[Pair, Given]
    """For the pairs that a test separated, but not for those that needed no set: see `given`."""
    is_marginal: Edges
    """The pairs that are independent given nothing."""
    largest_given: int
    is_exhaustive: bool
    """False where larger sets were left untried because there were too many."""

    def given(self, x: int, y: int) -> Given | None:
        """What separates the two, if a test found anything."""
        return () if self.is_marginal[x, y] else self.separators.get((min(x, y), max(x, y)))


def find_skeleton(
    test: Test,
    rules: Rules,
    alpha: float,
    max_given: int | None,
    report: Report,
    is_mixed: bool = False,
) -> Skeleton:
    """Each level takes its neighbours from the level before, so no removal affects another.

    In mixed data a discrete neighbour on no path may still be what makes a relation linear.
    """
    is_marginal = _marginally_independent(test, len(rules.allowed), alpha)
    is_kept = rules.required | rules.required.T
    adjacent = is_kept | ((rules.allowed | rules.allowed.T) & ~is_marginal)
    separators: dict[Pair, Given] = {}
    for size in count(1):
        around = _neighbours_on_paths(adjacent, is_mixed)
        pairs = [pair for pair in sorted(around) if not is_kept[pair]]
        tests = sum(comb(len(around[pair][end]) - 1, size) for pair in pairs for end in pair)
        is_too_many = max_given is None and size > 2 and tests > MAX_TESTS_PER_LEVEL
        if not tests or is_too_many or (max_given is not None and size > max_given):
            break
        for start in range(0, len(pairs), _PAIRS_PER_BATCH):
            report(Progress(f"tests given {size}", start, len(pairs)))
            batch = pairs[start : start + _PAIRS_PER_BATCH]
            candidates = {pair: subsets(around[pair], pair, size) for pair in batch}
            for (x, y), given in separate(test, candidates, alpha).items():
                separators[x, y] = given
                adjacent[x, y] = adjacent[y, x] = False
    return Skeleton(adjacent, separators, is_marginal & ~adjacent, size - 1, not is_too_many)


def subsets(neighbours: Neighbours, pair: Pair, size: int) -> Iterator[Given]:
    """The sets of one end's other neighbours, each once."""
    fewer, more = sorted(
        ([other for other in neighbours[end] if other not in pair] for end in pair), key=len
    )
    yield from combinations(fewer, size)
    tried = set(fewer)
    yield from (given for given in combinations(more, size) if not tried.issuperset(given))


def separate(
    test: Test, candidates: dict[Pair, Iterator[Given]], alpha: float
) -> dict[Pair, Given]:
    """Tries a few sets for every pair at once, then more for the pairs that remain.

    Of the sets that separate a pair in the same round, the most convincing is kept.
    """
    found = {}
    sets_per_turn = _FIRST_SETS
    while batch := {
        pair: sets
        for pair, rest in candidates.items()
        if (sets := list(islice(rest, sets_per_turn)))
    }:
        lengths = [len(sets) for sets in batch.values()]
        givens = list(chain.from_iterable(batch.values()))
        pairs = np.repeat(np.array(list(batch), np.int64), lengths, axis=0)
        p_values = np.nan_to_num(test(np.hstack([np.array(givens, np.int64), pairs])))
        starts = np.cumsum(lengths) - lengths
        is_separated = np.maximum.reduceat(p_values, starts) > alpha
        for (pair, sets), start, separated in zip(batch.items(), starts, is_separated, strict=True):
            if separated:
                found[pair] = sets[p_values[start : start + len(sets)].argmax()]
        candidates = {pair: candidates[pair] for pair in batch if pair not in found}
        sets_per_turn = min(4 * sets_per_turn, _MOST_SETS)
    return found


def _neighbours_on_paths(adjacent: Edges, takes_all: bool) -> dict[Pair, Neighbours]:
    """For each edge, the graph within its biconnected component, unless it `takes_all`.

    Only a variable on some other path between two can be needed to separate them. That spares a
    hub the many sets of its leaves.
    """
    around: dict[Pair, Neighbours] = {}
    graph = nx.from_edgelist((x, y) for x, y in np.argwhere(np.triu(adjacent)).tolist())
    for component in [graph.edges] if takes_all else nx.biconnected_component_edges(graph):
        neighbours = defaultdict(list)
        for x, y in sorted((min(edge), max(edge)) for edge in component):
            neighbours[x].append(y)
            neighbours[y].append(x)
            around[x, y] = neighbours
    return around


def _marginally_independent(test: Test, size: int, alpha: float) -> Edges:
    independent = np.zeros((size, size), bool)
    pairs = np.column_stack(np.triu_indices(size, 1))
    for start in range(0, len(pairs), _PAIRS_PER_BATCH * _MOST_SETS):
        batch = pairs[start : start + _PAIRS_PER_BATCH * _MOST_SETS]
        independent[tuple(batch.T)] = test(batch) > alpha
    return independent | independent.T
