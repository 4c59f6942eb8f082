"""Answering one task's rows."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from beliefd.encoding.arrays import pack_codes, pack_doubles
from beliefd.encoding.status import reason_of
from beliefd.errors import BeliefdError, ImpossibleEvidenceError, InvalidQueryError
from beliefd.v1 import batch_pb2 as pb
from beliefd_server.analysis.conflict import conflict_of_case, conflict_of_rows
from beliefd_server.data.columns import Value
from beliefd_server.engine import Engine
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job
from beliefd_server.rpc.batch.tasks import CodedRows

_Answer = TypeVar("_Answer")


def answer_posteriors(
    engine: Engine, targets: list[str] | None, conflict: bool, job: Job, rows: CodedRows
) -> pb.PosteriorBatchResponse:
    batch = engine.posterior_batch(targets, rows.variables, rows.states, job=job)
    probabilities, log_evidence = batch.probabilities, batch.log_evidence
    errors = {**batch.errors, **rows.errors}
    singles = _one_by_one(lambda case: engine.posterior(targets, case, job=job), rows, errors)
    for row, single in singles:
        probabilities[row], log_evidence[row] = single.probabilities, single.log_evidence
    probabilities[list(errors)] = log_evidence[list(errors)] = np.nan
    return pb.PosteriorBatchResponse(
        progress=_progress(len(log_evidence), errors),
        probabilities=pack_doubles(probabilities),
        log_evidence=pack_doubles(log_evidence),
        conflict=pack_doubles(_conflicts(engine, rows, log_evidence, job)) if conflict else b"",
    )


def answer_explanations(
    engine: Engine, most_states: int, job: Job, rows: CodedRows
) -> pb.MpeBatchResponse:
    batch = engine.mpe_batch(rows.variables, rows.states, job=job)
    codes, log_joint = batch.states + 1, batch.log_joint
    errors = {**batch.errors, **rows.errors}
    for row, single in _one_by_one(lambda case: engine.mpe(case, job=job), rows, errors):
        codes[row], log_joint[row] = np.add(single.states, 1), single.log_joint
    codes[list(errors)], log_joint[list(errors)] = 0, np.nan
    return pb.MpeBatchResponse(
        progress=_progress(len(log_joint), errors),
        codes=pack_codes(codes, most_states),
        log_joint=pack_doubles(log_joint),
    )


def _conflicts(engine: Engine, rows: CodedRows, log_evidence: Floats, job: Job) -> Floats:
    conflicts = conflict_of_rows(engine, rows.variables, rows.states, log_evidence, job)
    for row, evidence in rows.uncertain.items():
        if not np.isnan(log_evidence[row]):
            conflicts[row] = conflict_of_case(engine, evidence, log_evidence[row], job)
    return conflicts


def _one_by_one(
    query: Callable[[dict[str, Value]], _Answer], rows: CodedRows, errors: dict[int, BeliefdError]
) -> Iterator[tuple[int, _Answer]]:
    """Answers the rows with uncertain evidence, and corrects `errors` for them."""
    for row, evidence in rows.uncertain.items():
        errors.pop(row, None)
        try:
            yield row, query(evidence)
        except (ImpossibleEvidenceError, InvalidQueryError) as error:
            errors[row] = error.with_traceback(None)


def _progress(rows: int, errors: Mapping[int, BeliefdError]) -> pb.BatchProgress:
    """Failed rows count from the task's first, until the stream places them."""
    progress = pb.BatchProgress(rows=rows)
    by_message: dict[str, list[int]] = {}
    for row in sorted(errors):
        by_message.setdefault(str(errors[row]), []).append(row)
    for message, failed in by_message.items():
        error = errors[failed[0]]
        findings = error.findings if isinstance(error, ImpossibleEvidenceError) else ()
        progress.errors.add(
            rows=failed, reason=reason_of(error), message=message, findings=findings
        )
    return progress
