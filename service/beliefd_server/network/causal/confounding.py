"""Whether an effect depends on the tables of hidden variables.

This is the ID algorithm (Tian and Pearl; Shpitser and Pearl), on the districts whose tables are
requisite, which extends it to conditional effects as IDC does. A district is a set of nodes that
hidden common causes join. Here it includes those causes.
"""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from beliefd_server.network.causal.graph import CausalGraph, Question, bayes_ball


class Hedge(NamedTuple):
    """An action, and the hidden variable that confounds its effect. They may be the same."""

    action: int
    hidden: int


def find_hedge(graph: CausalGraph, question: Question) -> Hedge | None:
    graph, question = _with_proxies(graph, question)
    requisite, actions = bayes_ball(graph, question).requisite, question.actions
    for action in sorted(actions & graph.hidden):
        if not requisite.isdisjoint(graph.children[action]):
            return Hedge(action, action)
    everything = set(range(len(graph.parents)))
    for district in districts(graph, requisite):
        if hedge := _identify(graph, district, everything, actions):
            return hedge
    return None


def districts(graph: CausalGraph, nodes: Set[int]) -> Iterator[set[int]]:
    """Those that have a hidden member. Any other node's table is what the data shows."""
    seen: set[int] = set()
    for start in sorted(nodes & graph.hidden):
        if start not in seen:
            seen |= (district := _district(graph, [start], nodes))
            yield district


def _identify(
    graph: CausalGraph, wanted: set[int], known: set[int], actions: Set[int]
) -> Hedge | None:
    """Tian's Identify: from the joint of `known`, drop non-ancestors and split, in turn."""
    known = _ancestors(graph, wanted, known)
    while (smaller := _ancestors(graph, wanted, _district(graph, wanted, known))) != known:
        known = smaller
    if known == wanted:
        return None
    action = min(known & actions or known - wanted)
    return Hedge(action, min(graph.hidden & set(graph.parents[action]) or graph.hidden & known))


def _district(graph: CausalGraph, starts: Iterable[int], among: Set[int]) -> set[int]:
    found, pending = set(starts), list(starts)
    while pending:
        node = pending.pop()
        joined = {parent for parent in graph.parents[node] if parent in graph.hidden}
        if node in graph.hidden:
            joined.update(graph.children[node])
        pending += (new := (joined & among) - found)
        found |= new
    return found


def _ancestors(graph: CausalGraph, starts: Set[int], among: Set[int]) -> set[int]:
    found, pending = set(starts), list(starts)
    while pending:
        pending += (new := (set(graph.parents[pending.pop()]) & among) - found)
        found |= new
    return found


def _with_proxies(graph: CausalGraph, question: Question) -> tuple[CausalGraph, Question]:
    """A hidden variable that the question names is replaced there by a visible child.

    It can then be asked about, as in any query, but a finding on it closes no back door.
    """
    named = sorted((question.mentioned - question.actions) & graph.hidden)
    if not named:
        return graph, question
    proxies = {node: len(graph.parents) + at for at, node in enumerate(named)}
    extended = CausalGraph([*graph.parents, *([node] for node in named)], graph.hidden, {})
    targets, weighted = (
        {proxies.get(node, node) for node in nodes}
        for nodes in (question.targets, question.weighted)
    )
    return extended, question._replace(targets=targets, weighted=weighted)
