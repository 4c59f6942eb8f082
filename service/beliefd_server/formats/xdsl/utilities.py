"""GeNIe's weighted sums of utilities (`mau` nodes), as a weight for each plain utility."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from beliefd_server.formats.common.draft import fault, numbers_of
from beliefd_server.formats.common.xml_tree import Element
from beliefd_server.network.quoting import quote


class _Sum(NamedTuple):
    terms: list[str]
    weights: list[float]


def utility_weights(nodes: Mapping[str, Element]) -> dict[str, float]:
    """The diagram is worth the total of the nodes that no sum uses. `nodes` are all, by name."""
    sums = {name: _read_sum(name, node, nodes) for name, node in nodes.items() if node.tag == "mau"}
    used = {term for each in sums.values() for term in each.terms}
    weights = {name: float(name not in used) for name in nodes}
    try:
        order = list(TopologicalSorter({name: sums[name].terms for name in sums}).static_order())
    except CycleError as error:
        name = error.args[1][0]
        raise fault(nodes[name].line, name, "it is a sum that includes itself") from None
    for name in reversed(order):
        for term, weight in zip(*sums.get(name, _Sum([], [])), strict=True):
            weights[term] += weights[name] * weight
    return weights


def _read_sum(name: str, node: Element, nodes: Mapping[str, Element]) -> _Sum:
    terms = node.text_of("parents").split()
    for term in terms:
        if term not in nodes:
            raise fault(node.line, name, f"its parent {quote(term)} is not declared")
        if nodes[term].tag not in ("utility", "mau"):
            problem = f"its weights depend on {quote(term)}, which is not supported"
            raise fault(node.line, name, f"{problem}; make that a parent of the utilities instead")
    weights = numbers_of(node.line, name, node.text_of("weights"), "weights")
    if len(weights) != len(terms):
        raise fault(node.line, name, f"it must have {len(terms):,} weights, not {len(weights):,}")
    return _Sum(terms, weights)
