"""Reading a tensor's numbers where they lie, without a plan."""

from typing import NamedTuple

from beliefd_server.engine.planning.problem import FROM_STEP, FROM_TABLES
from beliefd_server.jit.arrays import Floats, Pointer, Record
from beliefd_server.jit.compiler import inlined
from beliefd_server.jit.intrinsics import pointer


class Sources(NamedTuple):
    tables: Floats
    likelihoods: Floats
    arena: Floats
    """Messages, whose source is FROM_STEP, lie here."""
    in_logs: bool


@inlined
def values_of(sources: Sources, tensor: Record) -> Pointer:
    if tensor.source == FROM_STEP:
        return pointer(sources.arena, tensor.source_start)
    if tensor.source == FROM_TABLES:
        return pointer(sources.tables, tensor.source_start)
    return pointer(sources.likelihoods, tensor.source_start)
