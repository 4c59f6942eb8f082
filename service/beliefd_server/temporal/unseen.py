"""Finding the rows of a dynamic network's tables that no step of its data showed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from beliefd.encoding.flags import Flags
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.learning.parameters.fitting import unseen_rows
from beliefd_server.learning.parameters.m_step import Tables
from beliefd_server.learning.parameters.relabelling import Families
from beliefd_server.learning.provenance import with_unseen
from beliefd_server.network import Network, Variable


def unseen_in_steps(
    network: Network, steps: Steps, families: Families, expected: Tables, fixed: Collection[int]
) -> dict[int, Flags]:
    """By table: each variable's own, and then each transition. The sequences lie end to end.

    What EM fills in shows nothing new. Its counts serve only where no step could show the family.
    """
    columns = zip(steps.variables.tolist(), steps.codes, strict=True)
    states = {variable: line for variable, line in columns if (line >= 0).any()}
    counts = list(expected[: len(families)])
    for at, family in enumerate(families):
        if at in fixed or not states.keys() >= set(family):
            continue
        lines = np.array([states[member] for member in family])
        if transition := network.variables[family[-1]].transition:
            is_later = at >= len(network.variables)
            earlier = len(transition.previous) * is_later
            lines[:earlier] = np.roll(lines[:earlier], 1, axis=1)
            lines = lines[:, steps.starts != is_later]
        shape = counts[at].shape
        cells = np.ravel_multi_index(tuple(lines[:, (lines >= 0).all(axis=0)]), shape)
        counts[at] = np.bincount(cells, minlength=prod(shape)).reshape(shape).astype(float)
    return unseen_rows(counts, fixed, steps.weights)


def remembering_unseen(
    variables: Sequence[Variable],
    unseen: dict[int, Flags],
    fixed: Collection[int],
    source: Network | None,
) -> list[Variable]:
    """`unseen` is by table, `fixed` by variable, and `source` as in `with_unseen`."""
    count = len(variables)
    moving = [at for at, variable in enumerate(variables) if variable.transition]
    cleared = [
        replace(each, provenance=each.provenance._replace(unseen=b"", unseen_transition=b""))
        if at not in fixed
        else each
        for at, each in enumerate(variables)
    ]
    own = {at: flags for at, flags in unseen.items() if at < count}
    later = {moving[at - count]: flags for at, flags in unseen.items() if at >= count}
    return with_unseen(with_unseen(cleared, own, source), later, source, in_transition=True)
