"""A network's stored form: its protobuf message, checked against its digest when read."""

from google.protobuf.message import DecodeError

from beliefd.errors import InvalidModelError
from beliefd.v1 import network_pb2
from beliefd_server.formats.message import from_message, serialise
from beliefd_server.network import Network
from beliefd_server.network.quoting import quote
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.record import Version


def encode_network(network: Network) -> bytes:
    return serialise(network)


def decode_network(content: bytes | None, model_id: str, version: Version) -> Network:
    try:
        network = from_message(network_pb2.Network.FromString(content or b""))
        if network.digest == version.digest:
            return network
    except (DecodeError, InvalidModelError):
        pass
    raise UnusableStoreError(
        f"the stored network of {quote(model_id)}, version {version.version}, is missing or "
        "damaged; register the same content again, or restore a backup"
    )
