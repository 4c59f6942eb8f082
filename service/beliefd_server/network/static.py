"""Refusing a static query on a dynamic network, and a sequence on a static one."""

from beliefd.errors import InvalidQueryError
from beliefd_server.network.network import Network
from beliefd_server.network.types import Types, require_types


def require_static(network: Network, taking: Types = ()) -> None:
    if network.other_types:
        require_types(network.other_types, taking)
    if network.is_dynamic:
        raise InvalidQueryError(
            "this model is dynamic, so its variables have a value at every step; "
            "call filter, smooth or most_likely_path (on the command line, `beliefd track`)"
        )


def require_dynamic(network: Network, taking: Types = ()) -> None:
    require_types(network.other_types, taking)
    if not network.is_dynamic:
        raise InvalidQueryError(
            "this model has no transition, so it says nothing about sequences; give a variable "
            "one with add_transition, or call posterior_batch for independent rows "
            "(on the command line, `beliefd score`)"
        )
