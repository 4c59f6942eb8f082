"""EM's E-step for continuous variables: the moments that rows are expected to have."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement
from math import prod

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.continuous.groups import Group
from beliefd_server.engine.continuous.patterns import Block, blocks_of_rows
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import Cases, Moments
from beliefd_server.engine.continuous.rows import LoweredRows, RowEvidence
from beliefd_server.engine.factors.tables import Tables as FlatTables
from beliefd_server.engine.factors.tables import join_tables
from beliefd_server.engine.mixed_batch import run_lowered
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.planning.problem import COUNTED
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.learning.parameters.em import Expectation
from beliefd_server.learning.parameters.expectation import impossible_row, raise_failure
from beliefd_server.learning.parameters.gaussian.moments import sum_moments
from beliefd_server.learning.parameters.gaussian.parameters import GaussianParameters
from beliefd_server.learning.parameters.m_step import Tables
from beliefd_server.resources.job import Job


def with_families(model: Regressions, group: Group) -> Group:
    """The group that also gives the means and covariances within each asked variable's family."""
    # Where nothing is blank, the readings themselves will do.
    families = [(*model.parents[index], index) for index in group.asked if group.task.unknowns]
    targets = sorted({member for family in families for member in family})
    pairs = {pair for family in families for pair in combinations_with_replacement(family, 2)}
    task = group.task._replace(
        targets=np.array(targets, np.int64),
        pairs=np.array(sorted(pairs), np.int64).reshape(-1, 2),
    )
    return group._replace(task=task)


def expected_moments(
    model: Regressions,
    lowered: LoweredRows,
    probabilities: Floats,
    weights: Floats | None,
    first: int = 0,
) -> dict[int, Floats]:
    """By variable, for the rows from `first`. The groups were made `with_families`."""
    places, rows = (
        lowered.discrete_targets(model.variables),
        slice(first, first + len(probabilities)),
    )
    moments: dict[int, Floats] = {}
    for group, found in zip(lowered.groups, lowered.moments, strict=True):
        chances = lowered.weights(group, places, probabilities)
        chances = np.ascontiguousarray(chances if weights is None else chances * weights)
        moments |= _group_moments(model, group, lowered.cases, found, chances, rows)
    return moments


def _group_moments(
    model: Regressions, group: Group, cases: Cases, found: Moments, chances: Floats, rows: slice
) -> dict[int, Floats]:
    task = group.task
    means = dict(zip(task.targets.tolist(), found.means[..., rows].swapaxes(0, 1), strict=True))
    pairs = map(tuple, task.pairs.tolist())
    covariances = dict(zip(pairs, found.covariances[..., rows].swapaxes(0, 1), strict=True))
    components = np.indices(task.lengths.tolist()).reshape(len(group.scope), group.components, 1)
    states: dict[int, Integers] = dict(zip(group.scope, components, strict=True))
    moments = {}
    for index in group.asked:
        family, cells = (*model.parents[index], index), np.zeros((group.components, 1), np.int64)
        for switch in model.switches[index]:
            state = (
                states[switch] if switch in states else cases.states[cases.line_of[switch], rows]
            )
            cells = cells * model.lengths[switch] + state
        among = {
            (one, other): covariances[first, second]
            for (one, first), (other, second) in combinations_with_replacement(
                enumerate(family, 1), 2
            )
            if covariances
        }
        count = prod(model.lengths[switch] for switch in model.switches[index])
        moments[index] = sum_moments(
            [
                means[each] if means else cases.readings[cases.line_of[each], rows]
                for each in family
            ],
            among,
            chances,
            cells,
            count,
        )
    return moments


class ExpectedMoments:
    """For a static network: its tables' counts, and then its regressions' moments."""

    def __init__(
        self,
        discrete: Model,
        gaussians: GaussianParameters,
        evidence: RowEvidence,
        weights: Floats,
        job: Job,
    ) -> None:
        self._discrete, self._gaussians, self._job = discrete, gaussians, job
        model, self._rows = gaussians.model, np.flatnonzero(weights)
        self._weights = weights[self._rows]
        self._counted = [index for index, length in enumerate(model.lengths) if length]
        rows = evidence.take(self._rows).forcing({}, {})
        blocks = blocks_of_rows(model, rows, model.variables, job, with_families)
        self._blocks = list(map(_require_groups, blocks))

    def __call__(self, parameters: Tables) -> Expectation:
        own = len(self._gaussians.model.lengths)
        tables, blocks, job = parameters[:own], parameters[own:], self._job
        model = self._gaussians.model.with_blocks(blocks)
        discrete = self._discrete.with_tables(FlatTables(join_tables(tables)))
        counts, total = [np.zeros(table.shape) for table in tables], self._gaussians.log_jacobian
        moments = {
            index: np.zeros((*each.shape, each.shape[-1]))
            for index, each in zip(self._gaussians.variables, blocks, strict=True)
        }
        for (positions, rows, _), groups in self._blocks:
            weights, lowered = self._weights[positions], LoweredRows(model, groups, rows, job)
            found = run_lowered(lowered, discrete, self._counted, job, COUNTED, weights)
            raise_failure(found)
            if found.errors:
                raise impossible_row(int(self._rows[positions[list(found.errors)]].min()))
            total += float(weights @ (found.log_evidence + lowered.log_scales))
            for index in self._counted:
                counts[index] += found.counts[index]
            if carriers := list(lowered.discrete_targets(model.variables)):
                raise_failure(found := run_lowered(lowered, discrete, carriers, job))
            _add(moments, expected_moments(model, lowered, found.probabilities, weights))
        return Expectation([*counts, *moments.values()], total)


def _add(totals: dict[int, Floats], more: Mapping[int, Floats]) -> None:
    for index, moments in more.items():
        totals[index] += moments


def _require_groups(block: Block) -> tuple[Block, Sequence[Group]]:
    if block.groups is None:
        raise QueryTooLargeError(
            "a row leaves blank too many discrete parents of connected continuous variables to sum "
            "over their joint states; allow fewer parents, or use fewer states"
        )
    return block, block.groups
