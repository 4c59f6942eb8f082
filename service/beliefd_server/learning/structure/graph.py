"""A graph under search, which knows what adding or removing each edge would gain."""

from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.jit.arrays import Integers
from beliefd_server.jit.compiler import inlined, routine
from beliefd_server.learning.amounts import Columns
from beliefd_server.learning.counting import MAX_CELLS, Cases, count_against, set_context
from beliefd_server.learning.statistics.regression import dependence, gains_of_amounts
from beliefd_server.learning.statistics.scores import Shape, bayes_factor, information

TOLERANCE = 1e-6
"""Scores this close are equal: reversing an edge often changes nothing but the rounding."""


class Graph(NamedTuple):
    """Square arrays have axes (child, parent)."""

    allowed: NDArray[np.bool_]
    required: NDArray[np.bool_]
    max_parents: int
    prior_rows: float
    """BDeu's equivalent sample size; 0 scores by BIC."""
    removes_first: bool
    """Whether a family that would gain by losing a parent is offered no new one until then."""
    edges: NDArray[np.bool_]
    parents: Integers
    """(variables, most parents): the first `parent_counts` of each line, ascending."""
    parent_counts: Integers
    ancestors: NDArray[np.uint64]
    """(variables, words): a bitset for each."""
    gains: NDArray[np.float64]
    """The change in score from toggling an edge; -inf where the rules forbid it."""
    options: NDArray[np.int32]
    """For each child, the first `option_counts`: the parents it could lose, or gain by."""
    option_counts: Integers
    codes: NDArray[np.uint64]
    """(2, variables): a random number for each as a child and as a parent."""
    keys: NDArray[np.uint64]
    """The exclusive-or of each family's codes, under which its line of `gains` is cached."""
    cached_keys: NDArray[np.uint64]
    cached_gains: NDArray[np.float64]
    worth_keys: NDArray[np.uint64]
    worths: NDArray[np.float64]
    """A cache of single gains. An edge is worth the same either way, given the same others."""
    scratch: Integers
    """(2, variables)"""


@routine
def toggle(graph: Graph, child: int, parent: int) -> None:
    """Adds or removes an edge. Gains and ancestors are stale until they are refreshed."""
    graph.edges[child, parent] = not graph.edges[child, parent]
    graph.keys[child] ^= graph.codes[1, parent]
    count = 0
    for other in range(len(graph.edges)):
        if graph.edges[child, other]:
            graph.parents[child, count] = other
            count += 1
    graph.parent_counts[child] = count


@routine
def refresh_gains(cases: Cases, graph: Graph, child: int) -> None:
    slot = graph.keys[child] % np.uint64(len(graph.cached_keys))
    gains = graph.cached_gains[slot]
    if graph.cached_keys[slot] != graph.keys[child]:
        _score_family(cases, graph, child, gains)
        graph.cached_keys[slot] = graph.keys[child]
    count = 0
    for other in range(len(gains)):
        graph.gains[child, other] = gains[other]
        if gains[other] > (-np.inf if graph.edges[child, other] else TOLERANCE):
            graph.options[child, count] = other
            count += 1
    graph.option_counts[child] = count


@routine
def refresh_ancestors(graph: Graph) -> None:
    """A depth-first walk towards the roots, which finishes each variable after its parents."""
    path, parents_done = graph.scratch[0], graph.scratch[1]
    for variable in range(len(graph.edges)):
        parents_done[variable] = 0
        for word in range(graph.ancestors.shape[1]):
            graph.ancestors[variable, word] = 0
    for start in range(len(graph.edges)):
        path[0], depth = start, 0
        while depth >= 0:
            child = path[depth]
            if parents_done[child] == graph.parent_counts[child]:
                depth -= 1
                continue
            parent = graph.parents[child, parents_done[child]]
            if parents_done[parent] < graph.parent_counts[parent]:
                depth += 1
                path[depth] = parent
                continue
            for word in range(graph.ancestors.shape[1]):
                graph.ancestors[child, word] |= graph.ancestors[parent, word]
            graph.ancestors[child, parent >> 6] |= np.uint64(1) << np.uint64(parent & 63)
            parents_done[child] += 1


@inlined
def is_ancestor(graph: Graph, ancestor: int, of: int) -> bool:
    return bool(graph.ancestors[of, ancestor >> 6] >> np.uint64(ancestor & 63) & np.uint64(1))


@inlined
def has_detour(graph: Graph, child: int, parent: int) -> bool:
    """Whether a longer path runs beside an edge, so that reversing it would close a cycle."""
    for position in range(graph.parent_counts[child]):
        if is_ancestor(graph, parent, graph.parents[child, position]):
            return True
    return False


@inlined
def _score_family(cases: Cases, graph: Graph, child: int, gains: NDArray[np.float64]) -> None:
    for other in range(len(gains)):
        gains[other] = -np.inf
    if cases.amounts.line_of[child]:
        _score_regression(cases, graph, child, gains)
        return
    has_idle_parent = False
    for parent in graph.parents[child, : graph.parent_counts[child]]:
        if not graph.required[child, parent]:
            context = graph.scratch[0, : _set_family(cases, graph, child, parent)]
            key = graph.keys[child] ^ graph.codes[1, parent]
            gains[parent] = -_cached_worth(cases, graph, context, parent, key)
            has_idle_parent |= gains[parent] > TOLERANCE
    if not (has_idle_parent and graph.removes_first):
        _score_additions(cases, graph, child, np.int64(0), len(gains), gains)


@inlined
def score_addition(cases: Cases, graph: Graph, child: int, parent: int) -> None:
    """Fills in one gain that `removes_first` may have left out."""
    if not cases.amounts.line_of[child]:
        _score_additions(cases, graph, child, parent, parent + 1, graph.gains[child])


@routine
def _score_additions(
    cases: Cases, graph: Graph, child: int, start: Any, stop: int, gains: NDArray[np.float64]
) -> None:
    if graph.parent_counts[child] < graph.max_parents:
        context = graph.scratch[0, : _set_family(cases, graph, child, child)]
        for other in range(start, stop):
            is_open = graph.allowed[child, other] and not graph.edges[child, other]
            if is_open and _may_pay(cases, graph, child, other):
                gains[other] = _cached_worth(cases, graph, context, other, graph.keys[child])


@inlined
def _may_pay(cases: Cases, graph: Graph, child: int, parent: int) -> bool:
    """Whether the most that one can tell about the other would cover BIC's penalty."""
    size, other = cases.sizes[child], cases.sizes[parent]
    parameters = cases.context[0] // size * (size - 1) * (other - 1)
    most = cases.total * log(min(size, other))
    return graph.prior_rows > 0 or log(cases.total) / 2 * parameters <= most


@inlined
def _cached_worth(
    cases: Cases, graph: Graph, context: Integers, parent: int, family_key: np.uint64
) -> float:
    key = family_key ^ graph.codes[0, parent]
    slot = key % np.uint64(len(graph.worths))
    if graph.worth_keys[slot] != key:
        graph.worth_keys[slot], graph.worths[slot] = key, _worth(cases, graph, context, parent)
    return float(graph.worths[slot])


@routine
def _score_regression(cases: Cases, graph: Graph, child: int, gains: NDArray[np.float64]) -> None:
    """By BIC. The continuous columns without blanks are all tried at once."""
    amounts, columns = cases.amounts, Columns(cases.codes, cases.sizes, cases.is_complete)
    family, penalty = graph.scratch[0], log(cases.total) / 2
    cells = gains_of_amounts(amounts, columns, family[: _set_family(cases, graph, child, child)])
    has_room = graph.parent_counts[child] < graph.max_parents
    for other in range(len(gains)):
        is_parent, line = graph.edges[child, other], amounts.line_of[other]
        if graph.required[child, other] or not (
            is_parent or (has_room and graph.allowed[child, other])
        ):
            continue
        if cells and line and cases.is_complete[other] and not is_parent:
            gain, rows, parameters = amounts.gains[line], amounts.gains[0], cells
        else:
            count = _set_family(cases, graph, child, other)
            family[count - 1], family[count] = other, child
            gain, rows, parameters, _, _ = dependence(amounts, columns, family[: count + 1])
        worth = (gain - penalty * parameters) * cases.total / max(rows, 1)
        gains[other] = -worth if is_parent else worth


@routine
def _set_family(cases: Cases, graph: Graph, child: int, left_out: int) -> int:
    """Sets the context to the other parents and then the child; returns how many they are."""
    context, count = graph.scratch[0], 0
    for parent in graph.parents[child, : graph.parent_counts[child]]:
        if parent != left_out:
            context[count] = parent
            count += 1
    context[count] = child
    set_context(cases, context[: count + 1])
    return count + 1


@routine
def _worth(cases: Cases, graph: Graph, context: Integers, parent: int) -> float:
    """What one more parent adds to the score of the context's last variable.

    With blanks, the scores with and without it are taken over the same rows, those that show the
    whole family. The difference is scaled up to all rows, to compare with other families'.
    """
    cells, size = cases.context[0], cases.sizes[context[-1]]
    if cells * cases.sizes[parent] > MAX_CELLS:
        return -np.inf
    count_against(cases, context, parent)
    shape = Shape(cases.sizes[parent], cells // size, size)
    all_rows = cases.total
    if graph.prior_rows:
        gain, rows = bayes_factor(cases, shape, graph.prior_rows)
    else:
        gain, rows = information(cases, shape)
        gain -= log(all_rows) / 2 * (shape.first - 1) * shape.strata * (shape.second - 1)
    return float(gain * all_rows / max(rows, 1))
