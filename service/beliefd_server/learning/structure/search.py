"""Score search: the graph with the best BIC or BDeu that tabu moves and restarts can find."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.jit.arrays import Integers
from beliefd_server.learning.counting import Cases
from beliefd_server.learning.knowledge import Edges, Rules
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.learning.structure import climbing
from beliefd_server.learning.structure.graph import Graph
from beliefd_server.resources.job import Cost, Job

_TABU_MOVES = 30
_MOST_ROUNDS = 8
_SHORTEST_ROUND = 40
_PATIENCE = 2
"""Rounds of restarts that find nothing better, after which the search ends."""
_LONGEST_WALK = 4
_KINDS = (0.5, 0.25, 0.25)
"""How often a restart is LOOSE, ORPHANING or ADOPTING."""
_RUNNERS_UP = 4
_FEW_VARIABLES = 15
"""Up to here, restarts stay open to every edge."""
_CACHED_GAINS = 2**21
_CACHED_WORTHS = 2**19


@dataclass(frozen=True)
class Search:
    score: Literal["bic", "bdeu"] = "bic"
    equivalent_sample_size: float = 1.0
    """The weight of BDeu's prior, in rows."""
    restarts: int | None = None
    """By default, as many as keep finding something."""

    def __post_init__(self) -> None:
        if not 1e-6 <= self.equivalent_sample_size <= 1e9:
            raise InvalidQueryError(
                f"equivalent_sample_size must be 1e-6 to 1e9, not {self.equivalent_sample_size}"
            )


def bytes_to_search(variables: int) -> int:
    return 52 * variables**2 + 16 * (_CACHED_GAINS + _CACHED_WORTHS)


def search(
    cases: Cases, rules: Rules, options: Search, seed: int, job: Job, report: Report
) -> Edges:
    size = len(cases.sizes)
    random = np.random.default_rng(seed)
    graph = _empty_graph(rules, options, random)
    trail = climbing.Trail(
        scores=np.zeros(2),
        clock=np.zeros(1, np.int64),
        tabu_until=np.zeros((size, size), np.int64),
        edge_toll=_edge_toll(cases),
        best_edges=graph.edges.copy(),
        best_keys=graph.keys.copy(),
        touched=np.zeros(_LONGEST_WALK * size, np.int64),
    )
    per_round = max(size, _SHORTEST_ROUND)
    total = _MOST_ROUNDS * per_round if options.restarts is None else options.restarts
    done = fruitless = 0
    for restarts in _rounds(size, per_round, total, random):
        before = trail.scores[0]
        with job.lease(Cost(size * per_round * cases.codes.shape[1] / 2, 0)):
            if len(restarts):
                climbing.search(cases, _narrowed(graph), trail, restarts, 0, job.stop)
            climbing.search(cases, graph, trail, restarts[:0], _TABU_MOVES, job.stop)
        done += len(restarts)
        report(Progress("search", done, total, float(trail.scores[0])))
        fruitless = fruitless + 1 if done and trail.scores[0] == before else 0
        if fruitless == _PATIENCE and options.restarts is None:
            break
    return trail.best_edges


def _narrowed(graph: Graph) -> Graph:
    """The same graph with fewer moves, for cheap restarts. The climb after them is open to all."""
    is_small = len(graph.edges) <= _FEW_VARIABLES
    return graph._replace(
        allowed=graph.allowed if is_small else graph.allowed & _likely_edges(graph),
        removes_first=True,
        cached_keys=np.zeros_like(graph.cached_keys),
        cached_gains=np.empty_like(graph.cached_gains),
    )


def _likely_edges(graph: Graph) -> Edges:
    """Those that span two others, or nearly gain."""
    adjacent = graph.edges | graph.edges.T
    near: Edges = np.array([line | adjacent[line].any(axis=0) for line in adjacent])
    runners_up = np.argsort(-graph.gains, axis=1, kind="stable")[:, :_RUNNERS_UP]
    np.put_along_axis(near, runners_up, True, axis=1)
    return near | near.T


def _edge_toll(cases: Cases) -> float:
    """With blanks, two graphs are scored on different rows, and differ by chance on this scale.

    That dwarfs any score's own penalty, and a denser graph has more chances to be lucky.
    """
    if not len(cases.weights):
        blanks = float(cases.codes.size - np.count_nonzero(cases.codes))
    else:
        blanks = sum(float(cases.weights[line == 0].sum()) for line in cases.codes) * cases.unit
    return 1.5 * sqrt(blanks / len(cases.codes))


def _rounds(
    size: int, per_round: int, total: int, random: np.random.Generator
) -> Iterator[Integers]:
    """No restart at first; then rounds that each restart around every variable."""
    yield np.zeros((0, 4), np.int64)
    for done in range(0, total, per_round):
        lines = np.column_stack(
            [
                random.permutation(per_round) % size,
                random.integers(1, _LONGEST_WALK + 1, per_round),
                random.choice(len(_KINDS), per_round, p=_KINDS),
                random.integers(1, 2**31 - 1, per_round),
            ]
        )
        yield lines[: total - done]


def _empty_graph(rules: Rules, options: Search, random: np.random.Generator) -> Graph:
    size = len(rules.allowed)
    codes = random.integers(1, 2**64, (2, size), np.uint64)
    slots = min(_CACHED_GAINS // size, 64 * size)
    worths = min(_CACHED_WORTHS, 128 * size**2)
    return Graph(
        allowed=rules.allowed,
        required=rules.required,
        max_parents=rules.max_parents,
        prior_rows=float(options.equivalent_sample_size if options.score == "bdeu" else 0),
        removes_first=False,
        edges=np.zeros((size, size), bool),
        parents=np.zeros((size, size), np.int64),
        parent_counts=np.zeros(size, np.int64),
        ancestors=np.zeros((size, -(-size // 64)), np.uint64),
        gains=np.zeros((size, size)),
        options=np.zeros((size, size), np.int32),
        option_counts=np.zeros(size, np.int64),
        codes=codes,
        keys=codes[0].copy(),
        cached_keys=np.zeros(slots, np.uint64),
        cached_gains=np.empty((slots, size)),
        worth_keys=np.zeros(worths, np.uint64),
        worths=np.empty(worths),
        scratch=np.zeros((2, size), np.int64),
    )
