"""Parting rows by what they leave blank, where one set of groups for all would be too costly."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.data.evidence import BLANK
from beliefd_server.engine.continuous.conditioning import cost_of_group
from beliefd_server.engine.continuous.groups import Group, TooManyComponentsError
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.rows import Forced, bytes_per_row, fits_rows
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job

_NS_PER_BLOCK = 1.5e6  # to plan and start one
_MANY_COMPONENTS = 64
_BLOCK_BYTES = 2**25
_SHARE_OF_MEMORY = 8

_Mask = NDArray[np.bool_]
_Extend = Callable[[Regressions, Group], Group]


class Block(NamedTuple):
    positions: Integers
    rows: Forced
    groups: list[Group] | None
    """None where the mixtures are too large to take these rows together."""


def blocks_of_rows(
    model: Regressions,
    rows: Forced,
    targets: Sequence[int],
    job: Job,
    extend: _Extend = lambda _, group: group,
) -> Iterator[Block]:
    """`extend` may ask more of each group than its targets' means and variances."""
    pending = [(np.arange(rows.evidence.rows), rows)] if rows.evidence.rows else []
    while pending:
        job.check()
        positions, rows = pending.pop()
        groups, is_seen = _consider(model, rows, targets, extend)
        if is_seen is not None:
            pending += [
                _taken(positions, rows, np.flatnonzero(each)) for each in (~is_seen, is_seen)
            ]
            continue
        room = min(_BLOCK_BYTES, job.memory.limit // _SHARE_OF_MEMORY)
        size = room // (bytes_per_row(groups or ()) + 1) + 1
        for start in range(0, len(positions), size):
            yield Block(*_taken(positions, rows, slice(start, start + size)), groups)


def _consider(
    model: Regressions, rows: Forced, targets: Sequence[int], extend: _Extend
) -> tuple[list[Group] | None, _Mask | None]:
    """The groups, if the rows can share any; and the rows to part from the rest, if that helps."""
    try:
        groups = [extend(model, group) for group in rows.groups(model, targets)]
    except TooManyComponentsError as error:
        return None, _any_divider(model, rows, error.scope)
    if too_large := next((group for group in groups if not fits_rows(group)), None):
        return None, _any_divider(model, rows, too_large.scope)
    return groups, _worthwhile_divider(model, rows, groups)


def _taken(positions: Integers, rows: Forced, some: Integers | slice) -> tuple[Integers, Forced]:
    return positions[some], rows._replace(evidence=rows.evidence.take(some))


def _worthwhile_divider(model: Regressions, rows: Forced, groups: Sequence[Group]) -> _Mask | None:
    """The rows that show the discrete variable whose states it would save the most to skip."""
    costs = [(group, cost_of_group(group, rows.evidence.rows).operations) for group in groups]
    best, most = None, _NS_PER_BLOCK
    for variable, is_seen in _partly_seen(rows, {each for group in groups for each in group.scope}):
        at_stake = sum(cost for group, cost in costs if variable in group.scope)
        if (saved := at_stake * is_seen.mean() * (1 - 1 / model.lengths[variable])) > most:
            best, most = is_seen, saved
    for group, cost in costs if best is None else ():
        if group.components >= _MANY_COMPONENTS and cost > _MANY_COMPONENTS * _NS_PER_BLOCK:
            return _middle_reading(model, rows, group.task.members.tolist())
    return best


def _any_divider(model: Regressions, rows: Forced, scope: Sequence[int]) -> _Mask | None:
    if seen := _partly_seen(rows, set(scope)):
        return max(seen, key=lambda each: model.lengths[each[0]] ** each[1].mean())[1]
    return _middle_reading(model, rows, model.variables)


def _partly_seen(rows: Forced, among: set[int]) -> list[tuple[int, _Mask]]:
    lines = zip(rows.evidence.variables, rows.evidence.codes, strict=True)
    masks = ((variable, line > BLANK) for variable, line in lines if variable in among)
    return [(variable, is_seen) for variable, is_seen in masks if is_seen.any()]


def _middle_reading(model: Regressions, rows: Forced, members: Sequence[int]) -> _Mask | None:
    """A reading parts its children from its parents, and a blank leaf drops out."""
    readings, parents = rows.evidence.readings, {up for at in members for up in model.parents[at]}
    masks = {member: ~np.isnan(readings[member]) for member in members if member in readings}
    partial = [member for member, is_seen in masks.items() if is_seen.any() and not is_seen.all()]
    choice = [member for member in partial if member in parents] or partial
    return masks[choice[len(choice) // 2]] if choice else None
