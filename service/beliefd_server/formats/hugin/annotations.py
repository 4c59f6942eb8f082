"""Hugin's labels, descriptions and positions, and SamIam's diagnostic roles. Hugin's y grows up."""

from collections.abc import Iterator, Mapping

from beliefd_server.formats.common.annotations import coordinates, point, prose
from beliefd_server.formats.common.export import positions
from beliefd_server.formats.common.sections import Section, quoted, unescape
from beliefd_server.network import Network
from beliefd_server.network.annotations import FAULT, OBSERVATION, Annotations

_ROLES = {"TARGET": FAULT, "OBSERVATION": OBSERVATION}  # AUXILIARY is SamIam's word for none
_TYPES = {role: word for word, role in _ROLES.items()}
_TOP = "beliefd_top"
"""The y in the file that is 0 in the model. Unset: the highest."""
_MADE_UP = "beliefd_made_up"
"""A position that the writer chose. It is the author's only once they have moved the node."""


def read_annotations(nodes: Mapping[str, Section]) -> dict[str, Annotations]:
    keys = "label", "hr_desc", "position", "diagnosistype", _TOP, _MADE_UP
    fields = {
        name: {key: prose(unescape(text)) for key, text in node.texts(*keys).items()}
        for name, node in nodes.items()
    }
    places = {name: point(each.get("position", "")) for name, each in fields.items()}
    highest = max((place[1] for place in places.values() if place), default=0.0)
    annotations = {}
    for name, each in fields.items():
        place, [top] = places[name], (_TOP in each and coordinates(each[_TOP], 1)) or [highest]
        is_placed = place != point(each.get(_MADE_UP, ""))
        annotations[name] = Annotations(
            title=each.get("label", ""),
            comment=each.get("hr_desc", ""),
            position=(place[0], top - place[1]) if place and is_placed else None,
            role=_ROLES.get(each.get("diagnosistype", "").upper(), ""),
        )
    return annotations


def write_annotations(network: Network) -> list[list[str]]:
    """For each variable, the attributes of its node."""
    places = [(round(x), round(y)) for x, y in positions(network)]
    top = max(y for _, y in places)
    return [
        [f"    {each};" for each in _attributes(variable.annotations, f"{x} {top - y}", top)]
        for variable, (x, y) in zip(network.variables, places, strict=True)
    ]


def _attributes(annotations: Annotations, place: str, top: int) -> Iterator[str]:
    if annotations.title:
        yield f"label = {quoted(annotations.title)}"
    yield f"position = ({place})"
    yield f'{_TOP} = "{top}"' if annotations.position else f'{_MADE_UP} = "{place}"'
    if annotations.comment:
        yield f"HR_Desc = {quoted(annotations.comment)}"
    if annotations.role in _TYPES:
        yield f'diagnosistype = "{_TYPES[annotations.role]}"'
