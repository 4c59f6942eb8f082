"""Exact inference. `Engine` is its front, and `routing` chooses each query's algorithm."""

from beliefd_server.engine.engine import Engine
from beliefd_server.engine.mixed import MixedEngine, engine_of
from beliefd_server.engine.ordering.orders import OrderCache

__all__ = ["Engine", "MixedEngine", "OrderCache", "engine_of"]
