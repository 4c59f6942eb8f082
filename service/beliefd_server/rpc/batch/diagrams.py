"""Answering one task's rows on an influence diagram."""

from collections.abc import Sequence

import numpy as np

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.errors import BeliefdError
from beliefd.v1 import batch_pb2 as pb
from beliefd_server.analysis.causal.effects import Effects
from beliefd_server.analysis.diagrams.rows import Group, group_by_course, solve_rows
from beliefd_server.data.evidence import EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.solver import Solver
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.batch import Batch
from beliefd_server.resources.job import Job
from beliefd_server.rpc.batch.answers import progress_of


def answer_options(
    solver: Solver, effects: Effects, job: Job, rows: EvidenceMatrix
) -> pb.SolveBatchResponse:
    expected, options, best, errors = solve_rows(solver, effects, rows, job)
    return pb.SolveBatchResponse(
        progress=progress_of(len(expected), errors),
        expected_utility=pack_doubles(expected),
        options=pack_doubles(options),
        best=pack_codes(best + 1, options.shape[1]),
    )


def answer_decided_posteriors(
    engine: Engine, do: Findings, asked: Sequence[int], job: Job, rows: EvidenceMatrix
) -> pb.PosteriorBatchResponse:
    variables = [engine.network.variables[index] for index in asked]
    targets, answers = [variable.name for variable in variables], _Answers(rows)
    probabilities = np.full((answers.count, sum(len(each.states) for each in variables)), np.nan)
    for group in group_by_course(engine, do, asked, rows, answers.errors, job):
        batch = group.engine.posterior_batch(targets, *group.evidence[:3], job=job)
        probabilities[group.rows] = batch.probabilities
        answers.add(group, batch)
    return pb.PosteriorBatchResponse(
        progress=answers.progress(),
        probabilities=pack_doubles(probabilities),
        log_evidence=pack_doubles(answers.log_totals),
    )


def answer_decided_explanations(
    engine: Engine, do: Findings, asked: Sequence[int], job: Job, rows: EvidenceMatrix
) -> pb.MpeBatchResponse:
    answers = _Answers(rows)
    codes = np.zeros((answers.count, len(asked)), np.int32)
    for group in group_by_course(engine, do, asked, rows, answers.errors, job):
        batch = group.engine.mpe_batch(*group.evidence[:3], job=job)
        codes[group.rows] = batch.states + 1
        answers.add(group, batch)
    return pb.MpeBatchResponse(
        progress=answers.progress(),
        codes=pack_codes(codes, max(len(each.states) for each in engine.network.variables)),
        log_joint=pack_doubles(answers.log_totals),
    )


class _Answers:
    """What posteriors and explanations share, gathered from the groups."""

    def __init__(self, rows: EvidenceMatrix) -> None:
        self.count = len(rows.log_scales)
        self.log_totals = np.full(self.count, np.nan)
        self.errors: dict[int, BeliefdError] = {}
        self._followed: dict[str, None] = {}

    def add(self, group: Group, batch: Batch) -> None:
        totals = batch.log_evidence + group.evidence.log_scales
        totals[list(batch.errors)] = np.nan
        self.log_totals[group.rows] = totals
        self.errors.update((int(group.rows[row]), error) for row, error in batch.errors.items())
        self._followed.update(dict.fromkeys(group.followed))

    def progress(self) -> pb.BatchProgress:
        progress = progress_of(self.count, self.errors)
        progress.followed_policy.extend(self._followed)
        return progress
