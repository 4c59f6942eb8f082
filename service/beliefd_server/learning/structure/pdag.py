"""Partially directed acyclic graphs: Meek's orientation rules, and Dor and Tarsi's extension."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from beliefd_server.learning.knowledge import Edges, Rules

Collider = tuple[int, int, int]
"""(x, middle, y), for x -> middle <- y with no edge between x and y."""


class Pdag:
    """Never has a directed cycle, nor a direction that the rules forbid.

    Tests on finite data can contradict each other. Then whichever direction came first stands.
    """

    def __init__(self, adjacent: Edges, rules: Rules) -> None:
        """Directs the edges that the rules leave no choice about."""
        self.parents: list[set[int]] = [set() for _ in adjacent]
        self.children: list[set[int]] = [set() for _ in adjacent]
        self.undirected = [set(np.flatnonzero(line).tolist()) for line in adjacent]
        self.dropped: list[tuple[int, int]] = []
        """The edges that had to go, as the rules left them no direction."""
        one_way = adjacent & rules.allowed & ~rules.allowed.T
        for edges in rules.required, one_way & ~rules.required:
            for child, parent in np.argwhere(edges).tolist():
                if not self._direct(parent, child):
                    self.drop(parent, child)

    def are_adjacent(self, x: int, y: int) -> bool:
        return y in self.undirected[x] or y in self.parents[x] or y in self.children[x]

    def undirected_edges(self) -> list[tuple[int, int]]:
        return [(x, y) for x, others in enumerate(self.undirected) for y in sorted(others) if x < y]

    def drop(self, x: int, y: int) -> None:
        for links in self.undirected, self.parents, self.children:
            links[x].discard(y)
            links[y].discard(x)
        self.dropped.append((x, y))

    def orient(self, colliders: Iterable[Collider]) -> None:
        """Directs the colliders, then whatever follows from them by Meek's rules."""
        for x, middle, y in colliders:
            if self._can_direct(x, middle) and self._can_direct(y, middle):
                self._direct(x, middle)
                self._direct(y, middle)
        has_changed = True
        while has_changed:
            has_changed = False
            for x, y in self.undirected_edges():
                for parent, child in (x, y), (y, x):
                    if child in self.undirected[parent] and self._is_compelled(parent, child):
                        has_changed |= self._direct(parent, child)

    def extension(self) -> list[list[int]]:
        """Each variable's parents in an acyclic graph, with no new collider where that can be.

        As Dor and Tarsi do, it peels off a variable that can come last, and repeats.
        """
        left = set(range(len(self.parents)))
        parents: list[list[int]] = [[] for _ in left]
        while left:
            sinks = [at for at in sorted(left, reverse=True) if left.isdisjoint(self.children[at])]
            last = next((at for at in sinks if self._adds_no_collider(at, left)), None)
            if last is None:
                last = min(sinks, key=lambda at: len(self.undirected[at] & left))
            left.remove(last)
            parents[last] = sorted(self.parents[last] | (self.undirected[last] & left))
        return parents

    def _adds_no_collider(self, variable: int, left: set[int]) -> bool:
        incoming = self.undirected[variable] & left
        others = incoming | self.parents[variable]
        return all(self.are_adjacent(x, y) for x in incoming for y in others if x != y)

    def _is_compelled(self, x: int, y: int) -> bool:
        """Whether y -> x would make a new collider or a cycle, now or whatever follows."""
        beside = self.undirected[x] - {y}
        return (
            any(not self.are_adjacent(parent, y) for parent in self.parents[x])
            or not self.children[x].isdisjoint(self.parents[y])
            or any(not self.are_adjacent(*two) for two in combinations(beside & self.parents[y], 2))
            or any(
                self.are_adjacent(x, via)
                for start in beside
                if not self.are_adjacent(start, y)
                for via in self.children[start] & self.parents[y]
            )
        )

    def _can_direct(self, parent: int, child: int) -> bool:
        if child not in self.undirected[parent]:
            return child in self.children[parent]
        return parent not in self._descendants(child)

    def _direct(self, parent: int, child: int) -> bool:
        if not self._can_direct(parent, child):
            return False
        self.undirected[parent].discard(child)
        self.undirected[child].discard(parent)
        self.children[parent].add(child)
        self.parents[child].add(parent)
        return True

    def _descendants(self, variable: int) -> Iterator[int]:
        seen, pending = {variable}, [variable]
        while pending:
            new = self.children[pending.pop()] - seen
            yield from new
            seen |= new
            pending.extend(new)


def cpdag_of(edges: Edges, rules: Rules) -> Pdag:
    """The CPDAG: the directions shared by all Markov-equivalent graphs that the rules allow."""
    adjacent = edges | edges.T
    pdag = Pdag(adjacent, rules)
    pdag.orient(
        (x, middle, y)
        for middle, line in enumerate(edges)
        for x, y in combinations(np.flatnonzero(line).tolist(), 2)
        if not adjacent[x, y]
    )
    return pdag
