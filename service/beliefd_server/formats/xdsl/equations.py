"""GeNIe's equation nodes, where they are linear and normal: `Y = 2*X + Normal(mean, deviation)`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree

from beliefd_server.formats.common.draft import Family, fault
from beliefd_server.formats.common.equations import Equations, write_means
from beliefd_server.formats.common.export import cannot_hold
from beliefd_server.formats.common.xml_tree import Element
from beliefd_server.network import Gaussian, Network
from beliefd_server.network.quoting import quote

EQUATION = "equation"
VARIANCE_PROPERTY = "beliefd_variance"
"""The last digit of a variance does not survive its square root."""


def refuse_hybrid(nodes: Sequence[Element]) -> None:
    """GeNIe answers such a network by sampling, or by bins that the file does not hold."""
    others = [node for node in nodes if node.tag != EQUATION]
    for node in (node for node in nodes if others and node.tag == EQUATION):
        raise fault(
            node.line,
            node.attributes.get("id", ""),
            f"it is a continuous equation node, and {quote(others[0].attributes.get('id', ''))} "
            "is not; XDSL is read with one kind or the other, so cut it into bins, or build the "
            "mixed network with add_gaussian",
        )


def read_equation(family: Family, node: Element, exact_variance: str) -> Gaussian:
    definition = node.one("definition")
    family = family.on_line(definition.line)
    name, _, text = definition.text.partition("=")
    if name.strip() != family.name:
        raise family.fault(f"its equation must start with {quote(f'{family.name}=')}")
    equations = Equations(family, text, takes_variance=False)
    normal = equations.one()
    with suppress(ValueError):  # it counts only while nobody has edited the equation
        deviation = math.sqrt(float(exact_variance))
        if deviation * deviation == normal.variance:
            normal.variance = float(exact_variance)
    return equations.gaussian([normal])


def require_one_kind(network: Network) -> None:
    names = {variable.is_continuous: variable.name for variable in reversed(network.variables)}
    if len(names) > 1:
        both = f"the continuous {quote(names[True])} beside the discrete {quote(names[False])}"
        raise cannot_hold("XDSL", f"{both}, as Hugin net can")


def write_equation(
    node: ElementTree.Element, network: Network, index: int, gaussian: Gaussian
) -> None:
    [mean], variance = write_means(network, index, gaussian), float(gaussian.variance)
    deviation = math.sqrt(variance)
    noise = f" + Normal(0, {deviation!r})" if variance else ""
    node.tag = EQUATION
    ElementTree.SubElement(node, "definition").text = f"{node.get('id')}={mean}{noise}"
    if deviation * deviation != variance:
        ElementTree.SubElement(node, "property", id=VARIANCE_PROPERTY).text = repr(variance)
