"""Reading the network that a caller sent. In a server this runs in an isolated process."""

from collections.abc import Callable
from typing import IO

from google.protobuf.message import DecodeError

from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2
from beliefd_server.formats.message import from_message
from beliefd_server.network import Network

Parser = Callable[[bytes], Network]


def read_upload(file: IO[bytes], parse: Parser) -> Network:
    network = parse(file.read())
    _ = network.digest  # cached, and so computed here and not in the worker
    return network


def parse_message(data: bytes) -> Network:
    """From a serialised `Network` message."""
    try:
        message = network_pb2.Network.FromString(data)
    except DecodeError:
        raise InvalidModelError("the pieces do not join up to a Network message") from None
    return from_message(message)
