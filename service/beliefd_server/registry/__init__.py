"""Immutable versions, movable labels and cached orders, in SQLite or Redis."""

from beliefd_server.registry.cache.models import DEFAULT_MODEL_MEMORY, LoadedModel
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.observer import Observer
from beliefd_server.registry.record import Record, Version
from beliefd_server.registry.references import check_destination
from beliefd_server.registry.registry import Page, Registry
from beliefd_server.registry.scope import Scope
from beliefd_server.registry.stores.opening import default_data_dir, open_store
from beliefd_server.registry.stores.store import Store

__all__ = [
    "DEFAULT_MODEL_MEMORY",
    "LoadedModel",
    "Observer",
    "Page",
    "Record",
    "Registry",
    "Scope",
    "Store",
    "UnusableStoreError",
    "Version",
    "check_destination",
    "default_data_dir",
    "open_store",
]
