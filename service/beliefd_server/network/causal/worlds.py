"""Which variables a counterfactual needs in each world, and whether a learned graph allows it."""

from collections.abc import Set
from typing import NamedTuple

from beliefd_server.network.causal.confounding import Hedge, districts
from beliefd_server.network.causal.directions import leading_edges
from beliefd_server.network.causal.graph import CausalGraph, Edge, Question, closure


class Worlds(NamedTuple):
    changed: set[int]
    """The targets' ancestors that may differ in the imagined world, the actions among them."""
    informed: set[int]
    """The findings' ancestors: those about which what happened tells something."""
    factual: set[int]
    """All that the actual world must hold: those, and what the two worlds share."""


def split_worlds(graph: CausalGraph, question: Question, in_vain: Set[int]) -> Worlds:
    """`in_vain` are further actions, which set a variable to the state that it was seen in."""
    needed = closure(question.targets, graph.parents, question.actions | in_vain)
    changed = (closure(question.actions, graph.children, in_vain) - in_vain) & needed
    findings = question.observed | question.weighted
    factual = closure(findings | (needed - changed), graph.parents)
    return Worlds(changed, closure(findings, graph.parents), factual)


def undirected_obstacle(graph: CausalGraph, question: Question, worlds: Worlds) -> Edge | None:
    """An edge that decides what the actions change, or which mechanisms the findings tell of."""
    if edges := leading_edges(graph, question):
        return edges[0]
    coupled = sorted((worlds.changed & worlds.informed) - question.actions)
    return next(
        ((node, min(graph.siblings(node))) for node in coupled if graph.siblings(node)), None
    )


def hidden_obstacle(graph: CausalGraph, question: Question, worlds: Worlds) -> Hedge | None:
    """A hidden variable whose district speaks of a changed variable in both worlds.

    Any other district is in effect in one world, where the data shows its joint distribution.
    """
    actions = question.actions & worlds.changed
    if hidden := sorted(actions & graph.hidden):
        return Hedge(hidden[0], hidden[0])
    factual, imagined = closure(worlds.factual | actions, graph.parents), worlds.changed - actions
    for district in districts(graph, factual | imagined):
        actual, supposed = (
            {member for node in district & world for member in (node, *graph.parents[node])}
            for world in (factual, imagined)
        )
        if both := actual & supposed & worlds.changed:
            return Hedge(min(both), min(district & graph.hidden))
    return None
