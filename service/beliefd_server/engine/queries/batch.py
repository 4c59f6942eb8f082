"""Many rows of evidence at once: their posteriors, explanations or expected counts."""

from dataclasses import dataclass
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import BeliefdError, QueryTooLargeError
from beliefd_server.engine import routing
from beliefd_server.engine.dense.passes import backward, collect
from beliefd_server.engine.dense.rows import Answers, Rows, Task, answer_rows
from beliefd_server.engine.factors.graph import split_tables
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError, eliminate
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import (
    contradicts_intervention,
    observing,
)
from beliefd_server.engine.planning.problem import (
    COUNTED,
    FROM_TABLES,
    MAXIMISED,
    SOFT,
    TARGET,
)
from beliefd_server.engine.queries.impossible_evidence import describe_conflict, find_conflict
from beliefd_server.engine.queries.marginals import marginals
from beliefd_server.engine.queries.mpe import best_states
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job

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

    def __init__(self, model: Model, rows: Rows, role: int, asked: list[int], job: Job) -> None:
        self._model, self._role, self._job = model, role, job
        self._roles = self._model.roles(asked, role)
        self._targets = np.array(asked if role == TARGET else [], np.int64)
        self._errors: dict[int, BeliefdError] = {}
        self._rows = self._without_forced(rows)
        count, width = len(rows.weights), self._model.graph.cardinality[self._targets].sum()
        self._answers = Answers(
            log_totals=np.full(count, -np.inf),
            probabilities=np.empty((count, width)),
            states=np.empty((count, len(asked) if role == MAXIMISED else 0), np.int32),
            counts=np.zeros(len(self._model.tables.values) if role == COUNTED else 0),
        )

    def run(self) -> Batch:
        log_totals, probabilities, states, counts = self._answers
        if len(log_totals) and (
            route := routing.for_batch(self._model, self._rows, self._roles, self._job)
        ):
            self._answer_in_kernel(route)
        self._answer_singly(np.flatnonzero(log_totals == -np.inf))
        failed = list(self._errors)
        log_totals[failed], probabilities[failed], states[failed] = -np.inf, np.nan, -1
        tables = split_tables(self._model.graph, counts) if self._role == COUNTED else []
        return Batch(log_totals, probabilities, states, tables, dict(sorted(self._errors.items())))

    def _without_forced(self, rows: Rows) -> Rows:
        is_forced = self._model.graph.cut[rows.variables]
        for line in np.flatnonzero(is_forced):
            index, seen = rows.variables[line], rows.states[line]
            error = contradicts_intervention(self._model.network.variables[index])
            differs = (seen >= 0) & (seen != self._model.blank.observed[index])
            self._errors |= dict.fromkeys(np.flatnonzero(differs).tolist(), error)
        if not is_forced.any():
            return rows
        weights = rows.weights.copy()
        weights[list(self._errors)] = 0  # a failed row adds nothing to the counts
        free = ~is_forced
        return Rows(rows.variables[free], rows.states[free], weights, rows.log_likelihoods)

    def _answer_in_kernel(self, route: routing.BatchRoute) -> None:
        model, (plan, lanes, cost, _) = self._model, route
        rows = self._rows if lanes > 1 else self._with_helpers()
        maximises = self._role == MAXIMISED
        tables = model.tables.logs if maximises else model.tables.values
        order, forced = model.orders.whole.variables, self._model.blank.observed
        task = Task(
            model.graph, tables, order, forced, self._roles, self._targets, maximises, lanes
        )
        with self._job.lease(cost) as arena:
            answer_rows(task, plan, rows, self._answers, arena, self._job.stop)

    def _with_helpers(self) -> Rows:
        """The rows with a column for each helper, which is absent where its noisy variable is."""
        variables, states, weights, logs = self._rows
        owners, absent = self._model.helpers
        line_of = np.full(self._model.count, -1)
        line_of[variables] = np.arange(len(variables))
        seen = np.flatnonzero(line_of[owners] >= 0)
        if not len(seen):
            return self._rows
        lines = states[line_of[owners[seen]]]
        lines[lines != absent[seen, None]] = -1
        helpers = self._model.count - len(owners) + seen
        return Rows(np.append(variables, helpers), np.vstack([states, lines]), weights, logs)

    def _answer_singly(self, pending: Integers) -> None:
        """Rows that underflowed, or that need an order of their own, or that are impossible."""
        conflicts = 0
        for position, row in enumerate(pending.tolist()):
            if row in self._errors:
                continue
            evidence = self._evidence(row)
            share = (self._job.deadline - monotonic()) / (len(pending) - position)
            try:
                with self._job.hurried(share):
                    self._answers.log_totals[row] = self._answer_one(row, evidence)
            except QueryTooLargeError as error:
                self._refuse_alike(error, pending[position:])
            except ZeroTotalError:
                conflicts += 1
                self._fail_alike(evidence, pending[position:], conflicts <= _CONFLICTS_EXPLAINED)
            self._job.check()

    def _evidence(self, row: int) -> Evidence:
        variables, states, _, logs = self._rows
        return evidence_of_row(self._model, variables, states[:, row], logs)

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
            plan = routing.plan_for(model, evidence.observed, self._roles, job)
            with eliminate(model, plan, evidence, job) as (arena, in_logs, log_total):
                backward(plan, arena, in_logs, self._rows.weights[row], job.stop)
                collect(plan, arena, FROM_TABLES, answers.counts, in_logs, job.stop)
        return log_total

    def _refuse_alike(self, error: QueryTooLargeError, rows: Integers) -> None:
        """Refuse the first of the rows, and with it all those that have the same blanks."""
        shapes = self._with_helpers().states[:, rows].clip(SOFT, 0)
        for row in rows[(shapes == shapes[:, :1]).all(axis=0)].tolist():
            self._errors.setdefault(row, error)

    def _fail_alike(self, evidence: Evidence, rows: Integers, explain: bool) -> None:
        """Fail the first of the rows, and with it all those that have the same conflict."""
        conflict = find_conflict(self._model, evidence, self._job, 0.05 if explain else 0.0)
        if explain:
            for line in np.flatnonzero(np.isin(self._rows.variables, conflict)):
                rows = rows[self._rows.states[line, rows] == self._rows.states[line, rows[0]]]
        error = describe_conflict(self._model, evidence, conflict)
        for row in rows.tolist() if explain else [int(rows[0])]:
            self._errors.setdefault(row, error)


def evidence_of_row(
    model: Model, variables: Integers, codes: NDArray[np.int32], log_likelihoods: Floats
) -> Evidence:
    """From one row of an evidence matrix."""
    evidence = observing(model, model.blank, variables, np.maximum(codes, SOFT))
    if not (is_soft := codes <= SOFT).any():
        return evidence
    logs = evidence.log_likelihoods.copy()
    for variable, code in zip(variables[is_soft].tolist(), codes[is_soft].tolist(), strict=True):
        start, stop = model.state_start[variable : variable + 2]
        logs[start:stop] = log_likelihoods[SOFT - code : SOFT - code + stop - start]
    return evidence._replace(likelihoods=np.exp(logs), log_likelihoods=logs)
