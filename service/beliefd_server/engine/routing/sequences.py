"""Sequences: the loops of a hidden Markov model, or a plan for each step."""

from collections.abc import Iterable

from beliefd_server.engine.factors.graph import family_of
from beliefd_server.engine.model.compiled import Model


def for_sequence(model: Model, observed: Iterable[int], asked: Iterable[int]) -> bool:
    """Whether the query is one on a hidden Markov model: a chain, and sensors that read only it.

    A plan's fixed cost is most of a step's time unless the chain has dozens of states.
    """
    if len(model.interface.variables) != 1:
        return False
    chain, previous = int(model.interface.variables[0]), int(model.interface.previous[0])
    sensors = set(observed) - {chain}
    return (
        family_of(model.graph, chain) == [previous, chain]
        and all(family_of(model.graph, sensor) == [chain, sensor] for sensor in sensors)
        and set(asked) <= {chain, *sensors}
    )
