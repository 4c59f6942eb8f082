"""Whether an effect depends on the direction of an undirected edge.

This is identification in maximally oriented PDAGs: Perković's criterion (2020), and for
conditional effects the algorithm of LaPlante and Perković (2025).
"""

from collections.abc import Set

from beliefd_server.network.causal.graph import CausalGraph, Edge, Question, bayes_ball


def deciding_edge(graph: CausalGraph, question: Question) -> Edge | None:
    """An undirected edge from an action whose direction changes the answer, if there is one."""
    while edges := leading_edges(graph, question):
        simpler = (_without_action(graph, question, action) for action, _ in edges)
        if (found := next(filter(None, simpler), None)) is None:
            return edges[0]
        question = found
    return None


def leading_edges(graph: CausalGraph, question: Question) -> list[Edge]:
    """The undirected edges that start a possibly causal path to a target or a finding."""
    actions, goals = question.actions, question.mentioned
    edges = []
    for action in sorted(actions & graph.undirected.keys()):
        siblings = graph.siblings(action)
        barred = actions | (set(graph.parents[action]) - siblings)
        edges += [
            (action, sibling)
            for sibling in sorted(siblings - barred)
            if _may_lead_to(graph, sibling, goals, barred)
        ]
    return edges


def _may_lead_to(graph: CausalGraph, start: int, goals: Set[int], barred: Set[int]) -> bool:
    """Unshielded paths suffice, and some graph of the class directs each of them forwards."""
    seen: set[Edge] = set()
    pending = [(start, start)]
    while pending:
        before, node = pending.pop()
        if node in goals:
            return True
        shielded = () if before == node else {*graph.parents[before], *graph.children[before]}
        for after in {*graph.children[node], *graph.siblings(node)} - {before}:
            if after not in barred and after not in shielded and (node, after) not in seen:
                seen.add((node, after))
                pending.append((node, after))
    return False


def _without_action(graph: CausalGraph, question: Question, action: int) -> Question | None:
    """An equal question, if in no graph of the class a back door leads to the targets.

    A forced state is then as good as an observed one (rule 2 of the do-calculus), and a
    distribution that does not reach the targets either may be left out. Graphs of one class
    have the same d-separations, so the model's own graph answers for all.
    """
    doors = {action, *graph.parents[action], *graph.siblings(action)}
    # Another randomised variable keeps its parents if the graphs differ on who they are.
    cut = {
        each for each in question.randomised - {action} if graph.siblings(each) <= question.actions
    }
    reach = bayes_ball(graph, question._replace(randomised=cut))
    if not doors.isdisjoint(reach.connected):
        return None
    if action in question.randomised:
        return question._replace(randomised=question.randomised - {action})
    return question._replace(
        forced=question.forced - {action}, observed=question.observed | {action}
    )
