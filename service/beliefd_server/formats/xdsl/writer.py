"""Writing GeNIe's XDSL."""

from collections.abc import Iterable
from itertools import pairwise
from math import prod
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import NDArray

from beliefd_server.formats.common.export import (
    cannot_hold,
    finite_utilities,
    write_edges,
)
from beliefd_server.formats.common.identifiers import EXTRAS, Spelling, with_identifiers
from beliefd_server.formats.common.numbers import write_rows
from beliefd_server.formats.common.reversal import reverse_states
from beliefd_server.formats.xdsl.annotations import write_annotations
from beliefd_server.formats.xdsl.equations import require_one_kind, write_equation
from beliefd_server.formats.xdsl.reader import EDGES_PROPERTY, POSITION_PROPERTY, REVERSED_PROPERTY
from beliefd_server.network import (
    Decision,
    Deterministic,
    Gaussian,
    Network,
    NoisyMax,
    Transition,
    Utility,
    Variable,
)
from beliefd_server.network.quoting import quote
from beliefd_server.network.tables import full_table
from beliefd_server.network.types import ANY_TYPE

TAKING = ANY_TYPE
_SMALL_TABLE = 2**12
_IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]*"


def write(network: Network) -> str:
    require_one_kind(network)
    network, extras = with_identifiers(network, Spelling(_IDENTIFIER, _IDENTIFIER))
    if turned := {each.name for each in network.variables if _must_be_reversed(each)}:
        network = Network(reverse_states(network.variables, turned))
    root = Element("smile", version="1.0", id="network", numsamples="10000", discsamples="10000")
    nodes = SubElement(root, "nodes")
    is_reordered = network.topological_order != tuple(range(len(network.variables)))
    for index in network.topological_order:  # GeNIe needs parents before their children
        variable, node = network.variables[index], _node(nodes, network, index)
        if variable.name in extras:
            _add(node, "property", [extras[variable.name]], id=EXTRAS)
        if variable.edges and not _has_intervals(variable):
            _add(node, "property", [write_edges(variable.edges)], id=EDGES_PROPERTY)
        if is_reordered:
            _add(node, "property", [str(index)], id=POSITION_PROPERTY)
        if variable.name in turned:
            _add(node, "property", ["true"], id=REVERSED_PROPERTY)
    if network.is_dynamic:
        dynamic = SubElement(root, "dynamic", numslices="10")
        for variable in network.variables:
            if variable.transition:
                _add_transition(dynamic, variable, variable.transition)
    write_annotations(root, network)
    indent(root, "\t")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _must_be_reversed(variable: Variable) -> bool:
    """GeNIe lists a noisy node's states from strongest to absent.

    One that runs the other way is written as a table, which keeps its order in every tool. If that
    is too large, it is written backwards, with a property that lets the reader turn it back.
    """
    noisy = variable.distribution
    if not isinstance(noisy, NoisyMax) or noisy.strongest_first or variable.transition:
        return False
    return prod(len(effect) for effect in noisy.effects) * len(noisy.leak) > _SMALL_TABLE


def _node(nodes: Element, network: Network, index: int) -> Element:
    variable = network.variables[index]
    node = SubElement(nodes, "cpt", id=variable.name)
    if network.is_dynamic:
        node.set("dynamic", "plate")
    for state in variable.states:
        SubElement(node, "state", id=state)
    if variable.edges and _has_intervals(variable):
        _add(node, "intervals", [write_edges(variable.edges)])
    if variable.parents:
        _add(node, "parents", variable.parents)
    match None if variable.transition else variable.distribution:
        case Gaussian() as gaussian:
            write_equation(node, network, index, gaussian)
        case Decision():
            node.tag = "decision"
        case Utility() as utility:
            node.tag = "utility"
            _add(node, "utilities", write_rows(finite_utilities(variable.name, utility, "XDSL")))
        case Deterministic(outcomes):
            node.tag = "deterministic"
            _add(node, "resultingstates", (variable.states[at] for at in outcomes.ravel().tolist()))
        case NoisyMax(effects, leak, True) if all(_idle_states(each).any() for each in effects):
            node.tag = "noisymax"
            orders = [_idle_states(effect).argsort(kind="stable") for effect in effects]
            rows = [effect[order] for effect, order in zip(effects, orders, strict=True)]
            if effects:
                _add(node, "strengths", (str(state) for order in orders for state in order))
            _add(node, "parameters", write_rows(np.vstack([*rows, leak])))
        case _:
            _add(node, "probabilities", write_rows(full_table(network, index)))
    return node


def _has_intervals(variable: Variable) -> bool:
    """GeNIe's rise. Edges that fall, or that repeat to make a point, go in a property."""
    return all(low < high for low, high in pairwise(variable.edges or ()))


def _idle_states(effect: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The parent's states that never act. GeNIe needs one of them to come last."""
    return np.asarray(~effect[:, :-1].any(axis=1))


def _add_transition(dynamic: Element, variable: Variable, transition: Transition) -> None:
    if not transition.previous:
        what = f"the transition of {quote(variable.name)}, which has no parent in the step before"
        raise cannot_hold("XDSL", what)
    node = SubElement(dynamic, "cpt", id=variable.name, order="1")
    _add(node, "parents", transition.previous)
    axes = np.arange(len(transition.previous))
    static_first = np.moveaxis(
        transition.probabilities, list(axes), list(axes + len(variable.parents))
    )
    _add(node, "probabilities", write_rows(static_first))


def _add(parent: Element, tag: str, words: Iterable[str], id: str | None = None) -> None:
    SubElement(parent, tag, {"id": id} if id else {}).text = " ".join(words)
