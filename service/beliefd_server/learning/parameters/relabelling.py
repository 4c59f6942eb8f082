"""Undoing label switching: EM may give a hidden variable's states one another's meanings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from beliefd_server.learning.parameters.em import Estimate
from beliefd_server.learning.parameters.m_step import Array, Tables

Families = Sequence[Sequence[int]]
"""For each table, the variable of each of its axes."""


def relabelled(
    estimate: Estimate, template: Tables, families: Families, hidden: Iterable[int]
) -> Estimate:
    """Each hidden state takes the name under which its tables are nearest to the template's.

    Every table that mentions one of `hidden` must be free, so that the fit stays as good.
    """
    tables, counts, unsettled = list(estimate.tables), list(estimate.counts), set(hidden)
    for variable in sorted(unsettled):
        places = [
            (at, axis)
            for at, family in enumerate(families)
            for axis, member in enumerate(family)
            if member == variable
        ]
        likeness = np.zeros((template[places[0][0]].shape[places[0][1]],) * 2)
        for at, axis in places:
            # Axes whose labels may be switched too say nothing until they are settled.
            doubtful = [other for other, each in enumerate(families[at]) if each in unsettled]
            old, new = (_by_state(each[at], axis, doubtful) for each in (template, tables))
            likeness += old @ new.T
        order = _best_match(likeness)
        for at, axis in places:
            tables[at], counts[at] = tables[at].take(order, axis), counts[at].take(order, axis)
        unsettled.remove(variable)
    return replace(estimate, tables=tables, counts=counts)


def _best_match(likeness: Array) -> list[int]:
    from scipy.optimize import linear_sum_assignment  # slow to import

    return list(linear_sum_assignment(likeness, maximize=True)[1])


def _by_state(table: Array, axis: int, doubtful: list[int]) -> Array:
    """A line for each state. Their products are large where their distances are small."""
    known = table.mean(tuple(set(doubtful) - {axis}), keepdims=True)
    lines = np.moveaxis(known, axis, 0).reshape(table.shape[axis], -1)
    scaled: Array = lines / np.sqrt(known.size / known.shape[-1])
    return scaled
