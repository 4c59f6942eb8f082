"""A utility's expectation, as a problem for the planner."""

from collections.abc import Sequence

import numpy as np

from beliefd_server.engine.decisions.diagram import Diagram
from beliefd_server.engine.decisions.relevance import Requisites
from beliefd_server.engine.planning.problem import (
    AXIS,
    FROM_LIKELIHOODS,
    FROM_TABLES,
    KEPT_STAGE,
    SOFT,
    SUM_STAGE,
    TENSOR,
    Problem,
)

_FIELDS = "first_axis", "end_axis", "entries", "source", "source_start"

Slice = tuple[int, int, int]
"""As in `schedule.SLICE`."""


def term_problem(
    diagram: Diagram,
    observed: Sequence[int],
    needs: Requisites,
    kept: Sequence[int],
    parents: Sequence[int],
    channels: int,
    place: int,
) -> tuple[Problem, list[Slice]]:
    """The requisite tables times a utility of `parents`, whose channels lie at `place`.

    The problem keeps the channel and `kept`. Observed variables are cut to their first state.
    """
    model, channel = diagram.model, diagram.model.count
    inputs = [(FROM_LIKELIHOODS, place, [channel, *parents])]
    for owner in needs.tables:
        inputs.append(
            (FROM_TABLES, model.graph.table_start[owner], [*diagram.parents[owner], owner])
        )
        if observed[owner] == SOFT and owner in needs.hidden:
            inputs.append((FROM_LIKELIHOODS, model.state_start[owner], [owner]))

    axes: list[tuple[int, int, int]] = []
    slices: list[Slice] = []
    heads = []
    for tensor, (source, start, members) in enumerate(inputs):
        own, stride, entries = [], 1, 1
        for member in reversed(members):
            length = channels if member == channel else diagram.lengths[member]
            if member != channel and observed[member] >= 0:
                slices.append((tensor, member, stride))
            elif length > 1:
                own.append((member, length, stride))
                entries *= length
            stride *= length
        heads.append((len(axes), len(axes) + len(own), entries, source, start))
        axes += reversed(own)

    tensors = np.zeros(len(inputs), TENSOR)
    for field, column in zip(_FIELDS, zip(*heads, strict=True), strict=True):
        tensors[field] = column
    result = np.array([channel, *kept], np.int64)
    stage = np.full(model.count + 2, SUM_STAGE)  # the last would be a batch's row
    stage[result] = stage[-1] = KEPT_STAGE
    return Problem(tensors, np.array(axes, AXIS), stage, result), slices
