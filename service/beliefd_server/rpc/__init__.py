"""The services of the contract, answered from a registry, for any transport to mount."""

from importlib import import_module
from pkgutil import iter_modules

from beliefd_server.registry import Registry
from beliefd_server.rpc import servicers
from beliefd_server.rpc.call import ANYONE, Call, Caller, Role
from beliefd_server.rpc.servicer import Method, Servicer

__all__ = ["ANYONE", "Call", "Caller", "Method", "Role", "Servicer", "methods"]


def methods(registry: Registry) -> list[Method]:
    """Every RPC of every servicer in `rpc/servicers`."""
    for module in iter_modules(servicers.__path__):
        import_module(f"{servicers.__name__}.{module.name}")
    return [
        method for servicer in Servicer.__subclasses__() for method in servicer(registry).methods()
    ]
