"""The order of a diagram's decisions, and the other orders that its arcs allow.

Nothing is forgotten, so an order says what each decision knows. Where no directed path orders two
decisions, the orders that differ in that respect must be worth the same, or the diagram has no one
answer. Sets of variables are bit masks here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from operator import and_, or_

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.decisions.diagram import Diagram
from beliefd_server.network.quoting import quote

Informed = Mapping[int, Sequence[int]]
"""For each decision, the variables that are known by then at the latest."""

_MOST_ORDERS = 256
_MOST_PREFIXES = 20_000


class Sequencing:
    def __init__(self, diagram: Diagram, informed: Informed, is_fixed: Sequence[bool]) -> None:
        """`is_fixed` marks the variables whose state is given, decisions already taken included."""
        self._diagram, self._informed, self._is_fixed = diagram, informed, is_fixed
        self._earlier = _earlier_decisions(diagram, informed)
        pending = sorted(diagram.decisions, key=lambda decision: not is_fixed[decision])
        self.order = self._completed([], pending)
        """Those already taken as early as they can be, and otherwise in declared order."""

    def rivals(self) -> Iterator[list[int]]:
        """An order for each other way in which observations can fall between the decisions."""
        order, earlier = self.order, self._earlier
        if all(earlier[order[at]] >> order[at - 1] & 1 for at in range(1, len(order))):
            return
        uncertain = self._uncertain()
        news = {each: _mask(self._informed[each]) & uncertain for each in order}
        for part in self._independent_parts(news, uncertain | _mask(order)):
            for rival in self._orders([each for each in order if part >> each & 1], news)[1:]:
                moved = iter(rival)
                yield [next(moved) if part >> each & 1 else each for each in order]

    def _completed(self, start: Sequence[int], pending: Iterable[int]) -> list[int]:
        order, done, pending = list(start), _mask(start), list(pending)
        while pending:
            following = next(each for each in pending if not self._earlier[each] & ~done)
            pending.remove(following)
            order.append(following)
            done |= 1 << following
        return order

    def _uncertain(self) -> int:
        """The chance variables, apart from those that every decision knows in any order."""
        firsts = (each for each in self.order if not self._earlier[each])
        common = reduce(and_, (_mask(self._informed[each]) for each in firsts))
        free = _mask(at for at, is_fixed in enumerate(self._is_fixed) if not is_fixed)
        return free & ~common & ~_mask(self.order)

    def _independent_parts(self, news: Mapping[int, int], variables: int) -> list[int]:
        """No table, utility or arc joins two parts, so their best utilities add up."""
        diagram = self._diagram
        families = [
            *(_mask([at, *parents]) for at, parents in enumerate(diagram.parents)),
            *(_mask(diagram.network.parents[utility]) for utility in diagram.utilities),
            *(1 << each | news[each] | self._earlier[each] for each in self.order),
        ]
        parts: list[int] = []
        for family in filter(None, (each & variables for each in families)):
            joined = reduce(or_, (part for part in parts if part & family), family)
            parts = [*(part for part in parts if not part & family), joined]
        return parts

    def _orders(self, decisions: list[int], news: Mapping[int, int]) -> list[list[int]]:
        """A depth-first search, in which prefixes are alike if each decision knows the same."""
        orders: dict[frozenset[tuple[int, int]], list[int]] = {}
        visited: set[frozenset[tuple[int, int]]] = set()
        prefixes: list[list[int]] = [[]]
        while prefixes:
            prefix = prefixes.pop()
            if (knowledge := _knowledge(prefix, news)) in visited:
                continue
            visited.add(knowledge)
            done, known = _mask(prefix), reduce(or_, (news[each] for each in prefix), 0)
            pending = [each for each in decisions if not done >> each & 1]
            ready = [each for each in pending if not self._earlier[each] & ~done]
            if not any(news[each] & ~known for each in pending):
                order = self._completed(prefix, pending)
                orders.setdefault(_knowledge(order, news), order)
            elif taken := [each for each in ready if self._is_fixed[each]]:
                prefixes.append([*prefix, taken[0]])
            else:
                prefixes += [[*prefix, each] for each in reversed(ready)]
            if len(orders) > _MOST_ORDERS or len(visited) > _MOST_PREFIXES:
                pairs = pairwise(decisions)
                pair = next(pair for pair in pairs if not self._earlier[pair[1]] >> pair[0] & 1)
                raise unordered(self._diagram, pair, "there are too many orders to compare")
        return list(orders.values())


def unordered(diagram: Diagram, pair: tuple[int, int], finding: str) -> InvalidQueryError:
    first, second = (quote(diagram.name(each)) for each in pair)
    return InvalidQueryError(
        f"the order of the decisions {first} and {second} is not given, and {finding}; "
        "make the earlier one a parent of the later one"
    )


def _earlier_decisions(diagram: Diagram, informed: Informed) -> dict[int, int]:
    """For each decision, those from which a directed path leads to it."""
    network = diagram.network
    arcs = {at: informed.get(at, parents) for at, parents in enumerate(network.parents)}
    is_as_drawn = all(informed[each] == network.parents[each] for each in informed)
    order = network.topological_order if is_as_drawn else TopologicalSorter(arcs).static_order()
    above = [0] * len(arcs)
    for variable in order:
        for parent in arcs[variable]:
            above[variable] |= above[parent] | (parent in informed) << parent
    return {decision: above[decision] for decision in informed}


def _knowledge(order: Sequence[int], news: Mapping[int, int]) -> frozenset[tuple[int, int]]:
    return frozenset(zip(order, accumulate((news[each] for each in order), or_), strict=True))


def _mask(variables: Iterable[int]) -> int:
    return reduce(or_, (1 << variable for variable in variables), 0)
