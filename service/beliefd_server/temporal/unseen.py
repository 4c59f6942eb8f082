"""Finding the rows of a dynamic network's tables that no step of its data showed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from beliefd.encoding.flags import Flags
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK
from beliefd_server.learning.parameters.m_step import Array, Tables
from beliefd_server.learning.parameters.relabelling import Families
from beliefd_server.learning.parameters.unseen import unseen_rows
from beliefd_server.learning.provenance import still_unseen
from beliefd_server.network import Network, Variable


def unseen_in_steps(
    network: Network,
    steps: Steps,
    families: Families,
    expected: Tables,
    fixed: Collection[int],
    least: float,
) -> dict[int, Flags]:
    """By table: each variable's own, and then each transition. The sequences lie end to end."""
    states = dict(zip(steps.variables.tolist(), steps.codes, strict=True))
    states |= {at: np.where(np.isnan(line), BLANK, 0) for at, line in steps.readings.items()}
    hidden = set(range(len(network.variables))) - {at for at in states if states[at].max() >= 0}

    def count(at: int, axes: Sequence[int]) -> Array:
        members, transition = families[at], network.variables[families[at][-1]].transition
        is_later = at >= len(network.variables)
        earlier = len(transition.previous) if transition and is_later else 0
        lines = np.array([np.roll(states[members[axis]], axis < earlier) for axis in axes])
        shows = (lines >= 0).all(axis=0)
        if transition:
            shows &= steps.starts != is_later
        shape = [len(network.variables[members[axis]].states) or 1 for axis in axes]
        cells = np.ravel_multi_index(tuple(lines[:, shows]), shape)
        weights = steps.weights[shows] if len(steps.weights) else None
        return np.bincount(cells, weights, prod(shape)).astype(np.float64)

    return unseen_rows(families, expected, count, hidden, fixed, least)


def remembering_unseen(
    variables: Sequence[Variable],
    unseen: dict[int, Flags],
    fixed: Collection[int],
    *,
    keeps_numbers: bool,
) -> list[Variable]:
    """`unseen` is by table, and `fixed` by variable. The variables have the template's flags.

    Where a row without data `keeps_numbers`, it is unseen only if it was in the template.
    """

    def packed(table: int, before: bytes) -> bytes:
        flags = unseen.get(table, np.zeros(0, bool))
        return still_unseen(flags, before if keeps_numbers else None)

    moving = [at for at, variable in enumerate(variables) if variable.transition]
    transitions = {at: table for table, at in enumerate(moving, len(variables))}
    marked = list(variables)
    for at in set(range(len(variables))) - set(fixed):
        old = variables[at].provenance
        later = packed(transitions[at], old.unseen_transition) if at in transitions else b""
        new = old._replace(unseen=packed(at, old.unseen), unseen_transition=later)
        marked[at] = replace(variables[at], provenance=new)
    return marked
