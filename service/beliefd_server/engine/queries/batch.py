"""Many rows of evidence at once: their posteriors, explanations or expected counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import BeliefdError, QueryTooLargeError
from beliefd_server.engine.circuits.shortcut import plan_for
from beliefd_server.engine.dense.passes import backward, collect
from beliefd_server.engine.dense.rows import Answers, Rows, Task, answer_rows
from beliefd_server.engine.model.compiled import cost_of
from beliefd_server.engine.model.elimination import ZeroTotalError, eliminate
from beliefd_server.engine.model.evidence import Evidence, EvidenceReader, contradicts_intervention
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    COUNTED,
    FROM_TABLES,
    MAXIMISED,
    NOTHING_KEPT,
    TARGET,
    WEIGHTED,
    prune_and_slice,
)
from beliefd_server.engine.queries.impossible_evidence import describe_conflict, find_conflict
from beliefd_server.engine.queries.marginals import marginals
from beliefd_server.engine.queries.mpe import best_states
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_LANES, _FEWER_LANES = 128, 32
_CACHE_ENTRIES = 2**22  # a larger arena runs at the speed of main memory
_LANE_DISCOUNT = 0.45  # rows are always innermost, so a plan over them never has to scatter
_ROWS_SAMPLED = 4
# Nanoseconds.
_PLANNING_PER_TENSOR, _PLANNING_PER_STEP, _WORTH_A_SEARCH = 40, 200, 300_000
_CONFLICTS_EXPLAINED = 200


@dataclass(frozen=True)
class Batch:
    log_evidence: Floats
    """ln P(row), or of the row and its explanation. Minus infinity where the row failed."""
    probabilities: Floats
    """(rows, all the targets' states); NaN where the row failed."""
    states: NDArray[np.int32]
    """(rows, variables) of the explanations; -1 where the row failed."""
    counts: list[Floats]
    """For each table, the weighted sum over the rows of P(its variables | row)."""
    errors: dict[int, BeliefdError]

    @property
    def log_joint(self) -> Floats:
        return self.log_evidence


class BatchRun:
    """One batch, asking one thing of its rows: TARGET, MAXIMISED or COUNTED."""

    def __init__(
        self, reader: EvidenceReader, rows: Rows, role: int, asked: list[int], job: Job
    ) -> None:
        self._reader, self._model, self._role, self._job = reader, reader.model, role, job
        self._roles = self._model.roles(asked, role)
        self._targets = np.array(asked if role == TARGET else [], np.int64)
        self._errors: dict[int, BeliefdError] = {}
        self._rows = self._without_forced(rows)
        count, width = len(rows.weights), self._model.graph.cardinality[self._targets].sum()
        self._answers = Answers(
            log_totals=np.full(count, -np.inf),
            probabilities=np.empty((count, width)),
            states=np.empty((count, len(asked) if role == MAXIMISED else 0), np.int32),
            counts=np.zeros(len(self._model.tables) if role == COUNTED else 0),
        )

    def run(self) -> Batch:
        log_totals, probabilities, states, counts = self._answers
        if len(log_totals):
            self._answer_together()
        self._answer_singly(np.flatnonzero(log_totals == -np.inf))
        failed = list(self._errors)
        log_totals[failed], probabilities[failed], states[failed] = -np.inf, np.nan, -1
        tables = self._model.split_tables(counts) if self._role == COUNTED else []
        return Batch(log_totals, probabilities, states, tables, dict(sorted(self._errors.items())))

    def _without_forced(self, rows: Rows) -> Rows:
        is_forced = self._model.graph.cut[rows.variables]
        for line in np.flatnonzero(is_forced):
            index, seen = rows.variables[line], rows.states[line]
            error = contradicts_intervention(self._reader.network.variables[index])
            differs = (seen >= 0) & (seen != self._reader.blank.observed[index])
            self._errors |= dict.fromkeys(np.flatnonzero(differs).tolist(), error)
        if not is_forced.any():
            return rows
        weights = rows.weights.copy()
        weights[list(self._errors)] = 0  # a failed row adds nothing to the counts
        return Rows(rows.variables[~is_forced], rows.states[~is_forced], weights)

    def _answer_together(self) -> None:
        model, rows, count = self._model, self._rows, len(self._rows.weights)
        samples = [self._sliced_plan(row) for row in range(0, count, count // _ROWS_SAMPLED + 1)]
        sliced_effort = float(np.median([_effort_with_planning(plan) for plan in samples]))
        plan, lanes = self._lane_plan(sliced_effort * count)
        blocks = -(-count // lanes)
        cost = cost_of(plan, 2 * model.state_start[-1] * lanes)
        cost = Cost(cost.operations * blocks, cost.bytes)
        lane_effort = _LANE_DISCOUNT * plan.effort * blocks
        if lane_effort > sliced_effort * count or not self._job.fits(cost):
            if sliced_effort > _WORTH_A_SEARCH:
                return
            plan, lanes, rows = samples[0], 1, self._with_helpers()
            room = 8 * np.median([sample.entries for sample in samples]) + 2**16
            size = min(8.0 * (room + 2 * model.state_start[-1]), self._job.memory.limit)
            cost = Cost(sliced_effort * count, max(size, 16.0 * model.state_start[-1]))

        maximises = self._role == MAXIMISED
        tables = model.log_tables if maximises else model.tables
        order, forced = model.order.variables, self._reader.blank.observed
        task = Task(
            model.graph, tables, order, forced, self._roles, self._targets, maximises, lanes
        )
        with self._job.lease(cost) as arena:
            answer_rows(task, plan, rows, self._answers, arena, self._job.stop)

    def _lane_plan(self, effort_to_beat: float) -> tuple[Plan, int]:
        observed = self._reader.blank.observed.copy()
        observed[self._rows.variables] = WEIGHTED
        row = np.array([self._model.count])
        for lanes in (_LANES, _FEWER_LANES):
            runs = -(-len(self._rows.weights) // lanes)
            problem = prune_and_slice(self._model.graph, observed, self._roles, row, lanes)
            plan = self._model.plan(problem, self._job, effort_to_beat / runs, runs)
            if max(plan.entries, self._model.state_start[-1] * lanes) < _CACHE_ENTRIES:
                break
        return plan, lanes

    def _sliced_plan(self, row: int) -> Plan:
        problem = prune_and_slice(
            self._model.graph, self._evidence(row).observed, self._roles, NOTHING_KEPT, 0
        )
        return build_plan(problem, self._model.order.variables, False)

    def _with_helpers(self) -> Rows:
        """What `EvidenceReader.observe_helpers` does for one row, as further columns."""
        variables, states, weights = self._rows
        owners, absent = self._model.helpers
        line_of = np.full(self._model.count, -1)
        line_of[variables] = np.arange(len(variables))
        seen = np.flatnonzero(line_of[owners] >= 0)
        if not len(seen):
            return self._rows
        lines = states[line_of[owners[seen]]]
        lines[lines != absent[seen, None]] = -1
        helpers = self._model.count - len(owners) + seen
        return Rows(np.append(variables, helpers), np.vstack([states, lines]), weights)

    def _evidence(self, row: int) -> Evidence:
        observed = self._reader.blank.observed.copy()
        observed[self._rows.variables] = self._rows.states[:, row]
        self._reader.observe_helpers(observed)
        return self._reader.blank._replace(observed=observed)

    def _answer_singly(self, pending: Integers) -> None:
        """Rows that underflowed, or that need an order of their own, or that are impossible."""
        conflicts = 0
        for position, row in enumerate(pending.tolist()):
            if row in self._errors:
                continue
            evidence = self._evidence(row)
            try:
                self._answers.log_totals[row] = self._answer_one(row, evidence)
            except QueryTooLargeError as error:
                self._refuse_alike(error, pending[position:])
            except ZeroTotalError:
                conflicts += 1
                self._fail_alike(evidence, pending[position:], conflicts <= _CONFLICTS_EXPLAINED)
            self._job.check()

    def _answer_one(self, row: int, evidence: Evidence) -> float:
        model, answers, job = self._model, self._answers, self._job
        if self._role == MAXIMISED:
            states, log_total = best_states(model, evidence, self._roles, job)
            answers.states[row] = states[: answers.states.shape[1]]
        elif self._role == TARGET:
            posteriors, log_total = marginals(model, evidence, self._roles, job)
            own = [posteriors[slice(*model.state_start[at : at + 2])] for at in self._targets]
            answers.probabilities[row] = np.concatenate([np.empty(0), *own])
        else:
            plan = plan_for(model, evidence.observed, self._roles, job)
            with eliminate(model, plan, evidence, job) as (arena, in_logs, log_total):
                backward(plan, arena, in_logs, self._rows.weights[row], job.stop)
                collect(plan, arena, FROM_TABLES, answers.counts, in_logs, job.stop)
        return log_total

    def _refuse_alike(self, error: QueryTooLargeError, rows: Integers) -> None:
        """Refuse the first of the rows, and with it all those that have the same blanks."""
        shapes = np.minimum(self._with_helpers().states[:, rows], 0)
        for row in rows[(shapes == shapes[:, :1]).all(axis=0)].tolist():
            self._errors.setdefault(row, error)

    def _fail_alike(self, evidence: Evidence, rows: Integers, explain: bool) -> None:
        """Fail the first of the rows, and with it all those that have the same conflict."""
        conflict = find_conflict(self._reader, evidence, self._job, 0.05 if explain else 0.0)
        if explain:
            for line in np.flatnonzero(np.isin(self._rows.variables, conflict)):
                rows = rows[self._rows.states[line, rows] == self._rows.states[line, rows[0]]]
        error = describe_conflict(self._reader, evidence, conflict)
        for row in rows.tolist() if explain else [int(rows[0])]:
            self._errors.setdefault(row, error)


def _effort_with_planning(plan: Plan) -> float:
    planning = _PLANNING_PER_TENSOR * len(plan.tensors) + _PLANNING_PER_STEP * len(plan.steps)
    return plan.effort + planning
