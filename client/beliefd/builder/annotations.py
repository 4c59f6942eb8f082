"""What an author writes about a variable, apart from its numbers."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from beliefd.encoding.evidence import state_name
from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2


class Annotations(TypedDict, total=False):
    """Each may be None, which removes it."""

    title: str | None
    """A name for people to read."""
    comment: str | None
    position: tuple[float, float] | None
    """Its centre in a picture: x to the right, y downwards."""
    role: str | None
    """In a diagnosis: "fault", "observation" or "auxiliary"."""
    faults: Iterable[Any] | None
    """The states of a fault in which something is wrong."""
    cost: float | None
    """Of observing it."""


def as_fields(name: str, annotations: Mapping[str, Any]) -> dict[str, Any]:
    """The annotations as values for the fields of a `Variable` message."""
    fields: dict[str, Any] = {}
    for field, given in annotations.items():
        if field not in Annotations.__annotations__:
            known = ", ".join(Annotations.__annotations__)
            raise InvalidModelError(f"there is no annotation {field!r}; there are {known}")
        try:
            fields[field] = None if given is None else _value(field, given)
            network_pb2.Variable(**fields)
        except (TypeError, ValueError):
            raise InvalidModelError(f"variable {name!r}: {given!r} cannot be its {field}") from None
    return fields


def put_annotations(variable: network_pb2.Variable, fields: Mapping[str, Any]) -> None:
    for field in fields:
        variable.ClearField(field)
    variable.MergeFrom(network_pb2.Variable(**fields))


def _value(field: str, given: Any) -> Any:
    if field == "position":
        x, y = given
        return network_pb2.Position(x=x, y=y)
    if field == "faults":
        return list(map(state_name, [given] if isinstance(given, str) else given))
    return given
