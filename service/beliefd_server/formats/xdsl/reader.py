"""GeNIe's XDSL, with deterministic and noisy-MAX nodes, and dynamic networks of the first order."""

from collections.abc import Sequence

import numpy as np

from beliefd.errors import InvalidModelError
from beliefd_server.formats.common.draft import (
    Draft,
    Family,
    fault,
    numbers_of,
    unsupported,
)
from beliefd_server.formats.common.identifiers import EXTRAS, restored
from beliefd_server.formats.common.parent_order import REVERSED, ambiguous_order
from beliefd_server.formats.common.reversal import reverse_states
from beliefd_server.formats.common.xml_tree import Element, parse_xml
from beliefd_server.formats.xdsl.annotations import read_annotations
from beliefd_server.formats.xdsl.equations import (
    EQUATION,
    VARIANCE_PROPERTY,
    read_equation,
    refuse_hybrid,
)
from beliefd_server.formats.xdsl.utilities import utility_weights
from beliefd_server.network import Distribution, Network, NoisyMax, Transition
from beliefd_server.network.intervals import fill_names, name_intervals
from beliefd_server.network.quoting import listing, quote

# Node properties, which GeNIe keeps and ignores, carry what XDSL has no element for.
EDGES_PROPERTY = "beliefd_edges"
POSITION_PROPERTY = "beliefd_position"
REVERSED_PROPERTY = "beliefd_reversed"

_CHANCE = ("cpt", "deterministic", "noisymax")
_DIAGRAM = ("decision", "utility", "mau")
_UNSUPPORTED = {
    "maux": "a utility given by an expression (maux), not by a table or a weighted sum",
}


def read(data: bytes, parent_order: str = "") -> Network:
    return from_tree(parse_xml(data), parent_order)


def from_tree(root: Element, parent_order: str = "") -> Network:
    nodes = root.one("nodes").children
    if all(_property(node, POSITION_PROPERTY).isdecimal() for node in nodes):
        nodes.sort(key=lambda node: _property(node, POSITION_PROPERTY).rjust(9))
    refuse_hybrid(nodes)
    draft = Draft()
    sums = [_id(node) for node in nodes if node.tag == "mau"]
    for node in nodes:
        _declare(draft, node)
    weights = utility_weights({_id(node): node for node in nodes}) if sums else {}
    _refuse_dynamic_diagram(nodes)
    if not parent_order:
        _refuse_signed_by_agrum(root)
    families, is_backwards = {}, parent_order == REVERSED
    for node in nodes:
        parents = _parents(node)[:: -1 if is_backwards else 1]
        if node.tag == "mau":
            continue
        if node.tag == "decision":
            draft.define_decision(node.line, _id(node), parents)
            continue
        family = families[_id(node)] = _family(draft, node, parents)
        if node.tag == "utility":
            draft.define(
                family, family.utility(node.text_of("utilities"), weights.get(_id(node), 1))
            )
        elif node.tag == EQUATION:
            draft.define(family, read_equation(family, node, _property(node, VARIANCE_PROPERTY)))
        elif node.tag == "cpt":
            table = node.optional("probabilities") or node
            draft.define_table(family, table.text, table.line)
        else:
            draft.define(family, _distribution(draft, family, node))
    _add_transitions(draft, root, families)
    notes = read_annotations(draft, root)
    if sums:
        notes.append(f"Multiplied the weights of {listing(sums)} into the utilities that they sum.")
    network = draft.network(notes=notes)
    if names := {_id(node) for node in nodes if _property(node, REVERSED_PROPERTY)}:
        network = Network(reverse_states(network.variables, names), notes=network.notes)
    return restored(network, {_id(node): _property(node, EXTRAS) for node in nodes})


def _refuse_signed_by_agrum(root: Element) -> None:
    drawings = (genie for each in root.all("extensions") for genie in each.all("genie"))
    app = next((genie.attributes.get("app", "") for genie in drawings), "")
    nodes = root.one("nodes").children
    if "agrum" in app.lower() and any(len(_parents(node)) > 1 for node in nodes):
        raise ambiguous_order(f"{quote(app)} saved this file")


def _id(element: Element) -> str:
    return element.attributes.get("id", "")


def _parents(node: Element) -> list[str]:
    return node.text_of("parents").split()


def _property(node: Element, name: str) -> str:
    for child in node.children:
        if child.tag == "property" and _id(child) == name:
            return child.text.strip()
    return ""


def _declare(draft: Draft, node: Element) -> None:
    name = _id(node)
    if node.tag in _UNSUPPORTED:
        raise unsupported(node.line, name, _UNSUPPORTED[node.tag])
    if node.tag == EQUATION:
        draft.declare_continuous(node.line, name)
        return
    if node.tag in ("utility", "mau"):
        if node.tag == "utility":
            draft.declare(node.line, name, None)
        return
    if node.tag not in (*_CHANCE, "decision"):
        problem = (
            f"nodes of the kind {quote(node.tag)} are not supported; in GeNIe, make it general"
        )
        raise fault(node.line, name, problem)
    listed = node.text_of("intervals") or _property(node, EDGES_PROPERTY)
    edges = numbers_of(node.line, name, listed, "intervals")
    states = list(map(_id, node.all("state")))
    states = fill_names(states, name_intervals(edges)) if edges else states
    draft.declare(node.line, name, states, edges or None)
    draft.give_levels(name, numbers_of(node.line, name, node.text_of("pointvalues"), "values"))


def _refuse_dynamic_diagram(nodes: Sequence[Element]) -> None:
    if any(node.tag in _DIAGRAM for node in nodes):
        for node in (node for node in nodes if "dynamic" in node.attributes):
            problem = "it is in a temporal plate, which a model with decisions or utilities"
            raise fault(node.line, _id(node), f"{problem} cannot have; in GeNIe, unroll it")


def _family(draft: Draft, node: Element, parents: Sequence[str]) -> Family:
    return draft.family(node.line, _id(node), parents, full_table=node.tag != "noisymax")


def _distribution(draft: Draft, family: Family, node: Element) -> Distribution:
    if node.tag == "noisymax":
        return _noisy_max(draft, family, node)
    if node.tag == "deterministic":
        positions = {state: at for at, state in enumerate(draft.states[family.name])}
        return family.deterministic(node.text_of("resultingstates").split(), positions)
    return family.table(node.text_of("probabilities"))


def _noisy_max(draft: Draft, family: Family, node: Element) -> NoisyMax:
    """`strengths` says which of a parent's states each of its rows is for. The leak comes last."""
    *sizes, width = family.shape
    height = sum(sizes) + 1
    draft.reserve(family, (height, width))
    rows = family.numbers(node.text_of("parameters"), height * width, "its parameters")
    rows = rows.reshape(height, width)
    strengths = family.numbers(node.text_of("strengths"), sum(sizes), "its strengths")
    effects, start = [], 0
    for parent, size in zip(family.parents, sizes, strict=True):
        states = strengths[start : start + size]
        if sorted(states) != list(range(size)):
            raise family.fault(f"its strengths must list each state of {quote(parent)} once")
        effects.append(rows[start + states.argsort()])
        start += size
    return NoisyMax(tuple(effects), rows[-1], strongest_first=True)


def _add_transitions(draft: Draft, root: Element, families: dict[str, Family]) -> None:
    places = {_id(node): node.attributes.get("dynamic") for node in root.one("nodes").children}
    for name, place in places.items():
        if place not in (None, "plate", "contemporal"):
            raise families[name].fault(
                f"it is a dynamic network's {quote(place)} node, which is not supported; "
                "each node must be static or in the temporal plate"
            )
    in_plate = {name for name, place in places.items() if place == "plate"}
    for node in (node for dynamic in root.all("dynamic") for node in dynamic.children):
        _add_transition(draft, node, families, in_plate)
    for name in places if in_plate else ():
        if name not in in_plate:
            _keep_state(draft, families[name], in_plate)


def _add_transition(
    draft: Draft, node: Element, families: dict[str, Family], in_plate: set[str]
) -> None:
    """The file lists only the temporal parents. Its table has the static ones first."""
    name, previous, order = _id(node), _parents(node), node.attributes.get("order", "1")
    if order != "1":
        raise InvalidModelError(
            f"line {node.line}: {quote(name)} has a temporal arc of order {quote(order)[1:-1]}; "
            "only dynamic networks of the first order are supported"
        )
    if not in_plate.issuperset([name, *previous]):
        raise fault(node.line, name, "its temporal arcs must join nodes of the temporal plate")
    if name in draft.transitions or node.tag not in _CHANCE:
        raise fault(node.line, name, "it needs exactly one temporal table, of a chance node")
    static = families[name]
    temporal = draft.family(node.line, name, previous, full_table=False)
    shape = (*static.shape[:-1], *temporal.shape)
    family = Family(name, static.parents + temporal.parents, shape, node.line)
    draft.reserve(family, shape)
    table = _distribution(draft, family, node).expand(shape)
    axes = range(len(static.parents), len(family.parents))
    transition = Transition(temporal.parents, np.moveaxis(table, axes, range(len(axes))))
    draft.define_transition(family, transition)


def _keep_state(draft: Draft, family: Family, in_plate: set[str]) -> None:
    if in_plate.intersection(family.parents):
        raise family.fault("it is static, so it cannot have a parent in the temporal plate")
    width = family.shape[-1]
    draft.reserve(family, (width, *family.shape))
    identity = np.eye(width).reshape(width, *[1] * len(family.parents), width)
    table = np.broadcast_to(identity, (width, *family.shape))
    draft.define_transition(family, Transition((family.name,), table))
