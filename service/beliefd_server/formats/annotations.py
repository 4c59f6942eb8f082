"""A variable's annotations as fields of a message."""

from beliefd.v1 import graph_pb2, network_pb2
from beliefd_server.network.annotations import NO_ANNOTATIONS, Annotations


def put_annotations(
    message: network_pb2.Variable | graph_pb2.Family, annotations: Annotations
) -> None:
    if not annotations:
        return
    message.title, message.comment = annotations.title, annotations.comment
    message.role = annotations.role
    message.faults.extend(annotations.faults)
    if annotations.position:
        message.position.x, message.position.y = annotations.position
    if annotations.cost is not None:
        message.cost = annotations.cost


def get_annotations(message: network_pb2.Variable) -> Annotations:
    placed, priced = message.HasField("position"), message.HasField("cost")
    if not (placed or priced or message.title or message.comment or message.role or message.faults):
        return NO_ANNOTATIONS
    return Annotations(
        title=message.title,
        comment=message.comment,
        position=(message.position.x, message.position.y) if placed else None,
        role=message.role,
        faults=tuple(message.faults),
        cost=message.cost if priced else None,
    )
