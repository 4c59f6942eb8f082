"""Conditioning a group on rows of readings, within a job's budget."""

from contextlib import nullcontext

import numpy as np

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.continuous.groups import Group
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import (
    Cases,
    Moments,
    Runs,
    condition,
    workspace_entries,
)
from beliefd_server.engine.planning.cost import is_slight
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.quoting import listing
from beliefd_server.resources.job import Cost, Job

NO_NOISE = np.empty((0, 0))
ONE_ROW = Runs(np.zeros(1, np.int64), np.arange(2), 1, True)

_MOST_LANES = 256
_PER_MEMBER = 20  # nanoseconds
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def entries_per_row(group: Group) -> int:
    """Of its moments."""
    return group.components * (2 + len(group.task.targets) + len(group.task.pairs))


def cost_of_group(group: Group, rows: int = 1) -> Cost:
    """The operations are typical of a sparse network."""
    unknowns, members = group.task.unknowns, len(group.task.members)
    entries = workspace_entries(unknowns, min(rows, _MOST_LANES)) + rows * entries_per_row(group)
    operations = rows * group.components * members * (_PER_MEMBER + 2 * unknowns)
    return Cost(operations, 8.0 * entries, group.components)


def moments_of(model: Regressions, group: Group, cases: Cases, job: Job) -> Moments:
    rows, task, components = cases.readings.shape[1], group.task, group.components
    runs = ONE_ROW if rows == 1 else _find_runs(model, group, cases)
    cost = cost_of_group(group, rows)
    is_free = is_slight(cost) and job.fits(cost)
    entries = workspace_entries(task.unknowns, runs.lanes)
    with nullcontext(np.empty(entries)) if is_free else job.lease(cost) as arena:
        moments = Moments(
            log_densities=np.empty((components, rows)),
            atoms=np.zeros((components, rows), np.int32),
            means=np.empty((components, len(task.targets), rows)),
            covariances=np.empty((components, len(task.pairs), rows)),
        )
        condition(model.arrays, task, cases, runs, moments, arena, job.stop)
    job.check()
    sums = moments.means.sum() + moments.covariances.sum()
    if not (abs(sums) < np.inf and moments.log_densities.max() < np.inf):
        names = listing([model.network.variables[member].name for member in task.members])
        raise InvalidQueryError(f"the values of {names} overflow; measure them in larger units")
    return moments


def without_lesser_densities(moments: Moments) -> tuple[Floats, bool]:
    """The log densities, and whether any gave way to an atom, which is infinitely likelier."""
    log_densities, atoms = moments.log_densities, moments.atoms
    if not atoms.any():
        return log_densities, False
    is_possible = log_densities > -np.inf
    is_lesser = is_possible & (atoms < atoms.max(axis=0, where=is_possible, initial=0))
    return np.where(is_lesser, -np.inf, log_densities), bool(is_lesser.any())


def _find_runs(model: Regressions, group: Group, cases: Cases) -> Runs:
    members, line_of, rows = group.task.members.tolist(), cases.line_of, cases.readings.shape[1]
    terms = {term for member in members for term in (member, *model.parents[member])}
    switches = {switch for member in members for switch in model.switches[member]}
    read = line_of[list(terms)]
    blanks = np.isnan(cases.readings)[read[read >= 0]]
    lines = [*np.packbits(blanks[blanks.any(axis=1)], axis=0)]
    lines += [cases.states[line] for line in line_of[list(switches - set(group.scope))]]
    lines = [line for line in lines if line.min() != line.max()]
    if not lines:
        return Runs(np.arange(rows), np.array([0, rows]), min(rows, _MOST_LANES), True)
    keys = np.zeros(rows, np.uint64)
    for line in lines:
        keys += line.astype(np.uint64)
        keys *= _MIXER
    order = np.argsort(keys)
    is_new = np.zeros(rows - 1, np.bool_)
    for line in lines:  # not the keys, of which two may be equal by chance
        in_order = line[order]
        is_new |= in_order[1:] != in_order[:-1]
    if np.count_nonzero(is_new) > rows // 2:  # too little to share to be worth jumping about
        return Runs(np.arange(rows), np.arange(rows + 1), 1, True)
    bounds = np.concatenate([[0], np.flatnonzero(is_new) + 1, [rows]])
    return Runs(order, bounds, min(int(np.diff(bounds).max()), _MOST_LANES), False)
