"""Answering one task's rows."""

from collections.abc import Mapping

import numpy as np

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.encoding.status import reason_of
from beliefd.errors import BeliefdError, ImpossibleEvidenceError
from beliefd.v1 import batch_pb2 as pb
from beliefd_server.analysis.causal.effects import Effects
from beliefd_server.analysis.conflict import conflict_of_rows
from beliefd_server.data.evidence import BLANK, EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.continuous.rows import RowEvidence
from beliefd_server.engine.mixed_batch import posterior_rows
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job


def answer_posteriors(
    engine: Engine,
    effects: Effects,
    targets: list[str] | None,
    conflict: bool,
    job: Job,
    rows: EvidenceMatrix,
) -> pb.PosteriorBatchResponse:
    refused, unknown = effects.judge_rows(targets, rows, job, jointly=False)
    batch = posterior_rows(engine, targets, rows, job)
    probabilities, log_evidence = batch.probabilities, batch.log_evidence
    errors = {**batch.errors, **refused, **rows.errors}
    probabilities[list(errors)] = log_evidence[[*errors, *unknown]] = np.nan
    return pb.PosteriorBatchResponse(
        progress=progress_of(len(log_evidence), errors),
        probabilities=pack_doubles(probabilities),
        log_evidence=pack_doubles(log_evidence + rows.log_scales),
        conflict=pack_doubles(_conflicts(engine, rows, log_evidence, job)) if conflict else b"",
    )


def answer_explanations(
    engine: Engine, effects: Effects, most_states: int, job: Job, rows: EvidenceMatrix
) -> pb.MpeBatchResponse:
    refused, unknown = effects.judge_rows(None, rows, job, jointly=True)
    batch = engine.mpe_batch(rows.variables, rows.codes, rows.log_likelihoods, job=job)
    codes, log_joint = batch.states + 1, batch.log_joint + rows.log_scales
    errors = {**batch.errors, **refused, **rows.errors}
    codes[list(errors)], log_joint[[*errors, *unknown]] = 0, np.nan
    return pb.MpeBatchResponse(
        progress=progress_of(len(log_joint), errors),
        codes=pack_codes(codes, most_states),
        log_joint=pack_doubles(log_joint),
    )


def _conflicts(engine: Engine, rows: EvidenceMatrix, log_evidence: Floats, job: Job) -> Floats:
    """The chance of an uncertain finding or a reading alone is that of a row with no other."""
    conflicts = conflict_of_rows(engine, rows.variables, rows.codes.clip(BLANK), log_evidence, job)
    for variable, line in zip(rows.variables, rows.codes, strict=True):
        if (is_uncertain := line < BLANK).any():
            alone = RowEvidence([variable], line[None, is_uncertain], rows.log_likelihoods, {})
            conflicts[is_uncertain] += posterior_rows(engine, [], alone, job).log_evidence
    for variable, readings in rows.readings.items():
        alone = RowEvidence([], rows.codes[:0], rows.log_likelihoods[:0], {variable: readings})
        log_density = posterior_rows(engine, [], alone, job).log_evidence
        conflicts += np.where(np.isfinite(log_density), log_density, np.nan)
    return conflicts


def progress_of(rows: int, errors: Mapping[int, BeliefdError]) -> pb.BatchProgress:
    """Failed rows count from the task's first, until the stream places them."""
    return pb.BatchProgress(rows=rows, errors=row_errors(errors))


def row_errors(errors: Mapping[int, BeliefdError]) -> list[pb.RowError]:
    """One for each distinct message."""
    messages = []
    by_message: dict[str, list[int]] = {}
    for row in sorted(errors):
        by_message.setdefault(str(errors[row]), []).append(row)
    for message, failed in by_message.items():
        error = errors[failed[0]]
        findings = error.findings if isinstance(error, ImpossibleEvidenceError) else ()
        messages.append(
            pb.RowError(rows=failed, reason=reason_of(error), message=message, findings=findings)
        )
    return messages
