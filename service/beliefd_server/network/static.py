"""Refusing a static query on a dynamic network."""

from beliefd.errors import InvalidQueryError
from beliefd_server.network.network import Network


def require_static(network: Network) -> None:
    if network.is_dynamic:
        raise InvalidQueryError(
            "this model is dynamic, so its variables have a value at every step; "
            "call filter, smooth or most_likely_path (on the command line, `beliefd track`)"
        )
