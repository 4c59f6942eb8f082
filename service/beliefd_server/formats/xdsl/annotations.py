"""GeNIe's names, comments, positions, diagnostic roles and observation costs.

GeNIe needs a name and a position for every node, so the writer makes up those that are missing.
A property then lists the ones that are the author's, until GeNIe saves the file as its own.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import floor
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

from beliefd_server.formats.common.annotations import coordinates, prose
from beliefd_server.formats.common.draft import Draft
from beliefd_server.formats.common.export import positions
from beliefd_server.formats.common.xml_tree import Element
from beliefd_server.network import Network
from beliefd_server.network.annotations import (
    AUXILIARY,
    FAULT,
    NO_ANNOTATIONS,
    OBSERVATION,
    Annotations,
)
from beliefd_server.network.quoting import listing

NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"

_APP = "beliefd"
_AUTHORED_PROPERTY = "beliefd_authored"
_ROLES = {"target": FAULT, "fault": FAULT, "observation": OBSERVATION, "auxiliary": AUXILIARY}
_DIAGTYPES = {FAULT: "target", OBSERVATION: "observation", AUXILIARY: "auxiliary"}
_ESCAPE = re.compile(r"\\([n\\])")
_HALF_WIDTH, _HALF_HEIGHT = 45, 22
_SHEET_GAP = 100


def read_annotations(draft: Draft, root: Element) -> list[str]:
    """Annotates the declared variables, and returns notes on what it could not keep."""
    drawings = [genie for each in root.all("extensions") for genie in each.all("genie")]
    drawn = dict(_drawn(drawings[0])) if drawings else {}
    is_ours = bool(drawings) and drawings[0].attributes.get("app") == _APP
    costs, notes = _read_costs(root)
    for node in root.one("nodes").children:
        if (name := _id(node)) not in draft.states:
            continue
        found = drawn.get(name, NO_ANNOTATIONS)
        if is_ours:
            found = _authored(node, found)
        if role := _ROLES.get(node.attributes.get("diagtype", ""), ""):
            states = zip(draft.states[name], node.all("state"), strict=False)
            faults = tuple(state for state, each in states if role == FAULT and _is_fault(each))
            found = replace(found, role=role, faults=faults)
        draft.annotations[name] = replace(found, cost=costs[name]) if name in costs else found
    return notes


def write_annotations(root: ElementTree.Element, network: Network) -> None:
    """Completes a document that has its nodes."""
    variables = [network.variables[index] for index in network.topological_order]
    written = {node.get("id"): node for node in root.findall("nodes/*")}
    for variable in variables:
        _mark_node(written[variable.name], variable.name, variable.annotations)
    if priced := [each for each in variables if each.annotations.cost is not None]:
        root.insert(1, costs := ElementTree.Element("observationcost"))
        for variable in priced:
            cost = SubElement(SubElement(costs, "node", id=variable.name), "cost")
            cost.text = repr(variable.annotations.cost)
    extensions = SubElement(root, "extensions")
    genie = SubElement(extensions, "genie", version="1.0", app=_APP, name="network")
    places = positions(network)
    for index, variable in zip(network.topological_order, variables, strict=True):
        _draw_node(genie, variable.name, variable.annotations, places[index])


def _drawn(genie: Element) -> Iterator[tuple[str, Annotations]]:
    """Each submodel has a sheet of its own, which goes below the sheets before it."""
    sheets, top = [genie], 0.0
    for sheet in sheets:
        sheets += sheet.all("submodel")
        bottom = top
        for node in sheet.all("node"):
            position = None
            if box := coordinates(_first(node, "position"), 4):
                position = (box[0] / 2 + box[2] / 2, box[1] / 2 + box[3] / 2 + top)
                bottom = max(bottom, position[1] + _SHEET_GAP)
            title, comment = _first(node, "name"), _first(node, "comment")
            yield _id(node), Annotations(_unescaped(title), _unescaped(comment), position)
        top = bottom


def _authored(node: Element, found: Annotations) -> Annotations:
    listed = "".join(each.text for each in node.all("property") if _id(each) == _AUTHORED_PROPERTY)
    return Annotations(
        found.title if "name" in listed or found.title != _id(node) else "",
        found.comment,
        found.position if "position" in listed else None,
    )


def _read_costs(root: Element) -> tuple[Mapping[str, float], list[str]]:
    costs, varying, negative = {}, [], []
    for node in (node for each in root.all("observationcost") for node in each.all("node")):
        text = _first(node, "cost")
        amounts = set(coordinates(text, len(text.split())) or ())
        if len(amounts) != 1:
            varying.append(_id(node))
            continue
        if (cost := amounts.pop()) < 0:
            negative.append(_id(node))
        costs[_id(node)] = max(cost, 0.0)
    notes = []
    if varying:
        notes.append(f"Left out the costs of {listing(varying)}, which are not one number each.")
    if negative:
        notes.append(f"Took the negative costs of {listing(negative)} as 0: they come first.")
    return costs, notes


def _is_fault(state: Element) -> bool:
    return "true" in (state.attributes.get("fault"), state.attributes.get("target"))


def _mark_node(node: ElementTree.Element, name: str, annotations: Annotations) -> None:
    if annotations.role:
        node.set("diagtype", _DIAGTYPES[annotations.role])
    if annotations.role in (FAULT, OBSERVATION):
        node.set("ranked", "true")
    for state in node.findall("state") if annotations.faults else ():
        if state.get("id") in annotations.faults:
            state.set("fault", "true")
    authored = ["name"] * (annotations.title == name) + ["position"] * bool(annotations.position)
    if authored:
        SubElement(node, "property", id=_AUTHORED_PROPERTY).text = " ".join(authored)


def _draw_node(
    genie: ElementTree.Element, name: str, annotations: Annotations, centre: tuple[float, float]
) -> None:
    node = SubElement(genie, "node", id=name)
    SubElement(node, "name").text = _escaped(annotations.title or name)
    SubElement(node, "interior", color="e5f6f7")
    SubElement(node, "outline", color="000080")
    SubElement(node, "font", color="000000", name="Arial", size="8")
    x, y = centre
    left, top = floor(x - _HALF_WIDTH), floor(y - _HALF_HEIGHT)
    SubElement(node, "position").text = f"{left} {top} {round(2 * x) - left} {round(2 * y) - top}"
    if annotations.comment:
        SubElement(node, "comment").text = _escaped(annotations.comment)


def _id(element: Element) -> str:
    return element.attributes.get("id", "")


def _first(element: Element, tag: str) -> str:
    for child in element.children:
        if child.tag == tag:
            return child.text
    return ""


def _unescaped(text: str) -> str:
    return prose(_ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else "\\", text))


def _escaped(text: str) -> str:
    return re.sub(NOT_IN_XML, " ", text).replace("\\", "\\\\").replace("\n", "\\n")
