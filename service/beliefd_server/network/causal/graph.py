"""A network's causal graph, with what its data left open, and the questions put to it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from beliefd_server.network.network import Network

SLICES = 4
"""Of a dynamic network. More would find a few more effects identified, and never fewer."""

Edge = tuple[int, int]
Links = Sequence[Sequence[int]]
"""For each node, some of its neighbours."""


class Question(NamedTuple):
    """P(targets | observed, likelihoods on `weighted`) under an intervention, by node."""

    targets: Set[int]
    observed: Set[int] = frozenset()
    weighted: Set[int] = frozenset()
    forced: Set[int] = frozenset()
    """`do` gives each one state."""
    randomised: Set[int] = frozenset()
    """`do` gives each a distribution."""

    @property
    def actions(self) -> Set[int]:
        return self.forced | self.randomised

    @property
    def mentioned(self) -> Set[int]:
        return self.targets | self.observed | self.weighted


class Gap(NamedTuple):
    """A table with a combination of parents that no row showed."""

    variable: int
    in_transition: bool = False

    def serves_step_0_alone(self, network: Network) -> bool:
        """A variable's own table does, beside a transition."""
        return bool(network.variables[self.variable].transition) and not self.in_transition


@dataclass(frozen=True, eq=False)
class CausalGraph:
    """One graph of the equivalence class, and the edges that others in it may reverse."""

    parents: Links
    hidden: Set[int]
    undirected: Mapping[int, Set[int]]
    """For each node that has undirected edges, their other ends."""
    gaps: Set[Gap] = frozenset()
    rewired: Set[int] = frozenset()

    @cached_property
    def children(self) -> Links:
        children: list[list[int]] = [[] for _ in self.parents]
        for child, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(child)
        return children

    def siblings(self, node: int) -> Set[int]:
        return self.undirected.get(node, frozenset())


def causal_graph(network: Network) -> CausalGraph:
    """Node `n` stands for variable `n % len(network.variables)`.

    A dynamic network is unrolled into a ring of slices, each standing for every fourth step.
    That only adds paths, so what is identified in the ring is identified at any length.
    """
    count, slices = len(network.variables), SLICES if network.is_dynamic else 1
    parents: list[list[int]] = []
    hidden: set[int] = set()
    undirected: dict[int, set[int]] = {}
    for start in range(0, slices * count, count):
        before = (start - count) % (slices * count)
        for index, variable in enumerate(network.variables):
            node, previous = start + index, variable.transition and variable.transition.previous
            parents.append([start + parent for parent in network.parents[index]])
            parents[node] += [before + network.index[name] for name in previous or ()]
            if variable.provenance.hidden:
                hidden.add(node)
            for name in variable.provenance.undirected:
                other = start + network.index[name]
                undirected.setdefault(node, set()).add(other)
                undirected.setdefault(other, set()).add(node)
    gaps = {
        Gap(at, in_transition)
        for at, provenance in enumerate(each.provenance for each in network.variables)
        for in_transition in (False, True)
        if (provenance.unseen_transition if in_transition else provenance.unseen)
    }
    nodes = range(len(parents))
    rewired = {node for node in nodes if network.variables[node % count].provenance.rewired}
    return CausalGraph(parents, hidden, undirected, gaps, rewired)


def closure(starts: Iterable[int], links: Links, ends: Set[int] = frozenset()) -> set[int]:
    """The starts, and all that links lead to from them. No path goes on from one of `ends`."""
    found = set(starts)
    pending = list(found - ends)
    while pending:
        for node in links[pending.pop()]:
            if node not in found:
                found.add(node)
                if node not in ends:
                    pending.append(node)
    return found


class Reach(NamedTuple):
    connected: set[int]
    """The unobserved nodes that are d-connected to the targets."""
    requisite: set[int]
    """The nodes whose tables the answer depends on."""


def bayes_ball(graph: CausalGraph, question: Question) -> Reach:
    """Shachter's Bayes-ball, in the graph without the edges into the actions."""
    known, actions = question.observed | question.forced, question.actions
    upwards: set[int] = set()
    downwards: set[int] = set()
    pending = [(target, False) for target in question.targets]
    while pending:
        node, from_parent = pending.pop()
        if node not in known and node not in downwards:
            downwards.add(node)
            pending += [(child, True) for child in graph.children[node] if child not in actions]
        bounces = node in known or node in question.weighted
        goes_up = bounces if from_parent else node not in known
        if goes_up and node not in upwards and node not in actions:
            upwards.add(node)
            pending += [(parent, False) for parent in graph.parents[node]]
    return Reach(downwards, upwards)
