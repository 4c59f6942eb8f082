"""Answers about every variable, as numbers alone for a caller that keeps the names."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from beliefd.results.layout import Layout, layout_of
from beliefd.v1 import inference_pb2 as pb
from beliefd_server.network import Network
from beliefd_server.registry import LoadedModel
from beliefd_server.rpc.codecs.messages import domains


class _Domain(NamedTuple):
    variable: str
    states: tuple[str, ...]


_layouts: WeakKeyDictionary[Network, Layout] = WeakKeyDictionary()
_domains: WeakKeyDictionary[Network, bytes] = WeakKeyDictionary()
"""As a field on the wire, which has the same number in both kinds of response."""


def layout_for(network: Network) -> Layout:
    if (layout := _layouts.get(network)) is None:
        named = (_Domain(variable.name, variable.states) for variable in network.variables)
        layout = _layouts[network] = layout_of(named)
    return layout


def may_pack(request: pb.PosteriorRequest | pb.MpeRequest, model: LoadedModel) -> bool:
    """What is made of a diagram has other variables than those which its digest names."""
    is_plain = not model.network.other_types and not model.is_derived
    return is_plain and request.HasField("known_digest")


def add_domains(
    response: pb.PosteriorResponse | pb.MpeResponse, known_digest: str, model: LoadedModel
) -> None:
    if known_digest != model.digest:
        if (encoded := _domains.get(network := model.network)) is None:
            everything = domains(network, range(len(network.variables)))
            encoded = pb.PosteriorResponse(domains=everything).SerializeToString()
            _domains[network] = encoded
        response.MergeFromString(encoded)
