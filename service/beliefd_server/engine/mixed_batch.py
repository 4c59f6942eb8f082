"""Posteriors for many rows, whatever the types of the variables."""

from collections.abc import Sequence

import numpy as np

from beliefd.errors import (
    BeliefdError,
    ImpossibleEvidenceError,
    InvalidQueryError,
    QueryTooLargeError,
)
from beliefd_server.data.evidence import BLANK, UNCERTAIN, EvidenceMatrix
from beliefd_server.engine.continuous.mixtures import collapse
from beliefd_server.engine.continuous.patterns import blocks_of_rows
from beliefd_server.engine.continuous.rows import LoweredRows, RowEvidence, bytes_per_row
from beliefd_server.engine.dense.rows import Rows
from beliefd_server.engine.engine import Engine
from beliefd_server.engine.mixed import MixedEngine
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.planning.problem import TARGET
from beliefd_server.engine.queries.batch import Batch, BatchRun
from beliefd_server.jit.arrays import Floats
from beliefd_server.network.static import require_static
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.resources.job import Job

_CONFLICTS_EXPLAINED = 200
_NO_STATES = np.empty((0, 0), np.int32)


def posterior_rows(
    engine: Engine, targets: Sequence[str] | None, rows: EvidenceMatrix | RowEvidence, job: Job
) -> Batch:
    """Among the probabilities, a continuous target has its mean and variance."""
    evidence = RowEvidence(rows.variables, rows.codes, rows.log_likelihoods, rows.readings)
    if not isinstance(engine, MixedEngine):
        return engine.posterior_batch(targets, *evidence[:3], job=job)
    require_static(engine.network, CONTINUOUS)
    asked, _ = engine.discrete_part().names.targets(targets)
    return _mixed_rows(engine, list(asked.values()), evidence, job)


def _mixed_rows(engine: MixedEngine, targets: list[int], evidence: RowEvidence, job: Job) -> Batch:
    model, regressions = engine.discrete_part(), engine.regressions
    width = sum(regressions.lengths[target] or 2 for target in targets)
    answers, log_evidence = np.empty((evidence.rows, width)), np.empty(evidence.rows)
    errors: dict[int, BeliefdError] = {}
    singly: list[int] = []
    everything = evidence.forcing(model.forced, engine.forced)
    for positions, rows, groups in blocks_of_rows(regressions, everything, targets, job):
        if groups is None:
            singly += positions.tolist()
            continue
        with job.hold(len(positions) * bytes_per_row(groups)):
            lowered = LoweredRows(regressions, groups, rows, job)
            batch = run_lowered(lowered, model, list(lowered.discrete_targets(targets)), job)
            is_stretch = positions[-1] - positions[0] == len(positions) - 1  # far quicker to fill
            place = slice(positions[0], positions[-1] + 1) if is_stretch else positions
            answers[place] = lowered.complete(targets, batch.probabilities)
        log_evidence[positions] = batch.log_evidence + lowered.log_scales
        # A single query names the readings in a clash, and may settle what an atom ruled out.
        for at, error in batch.errors.items():
            is_clash = isinstance(error, ImpossibleEvidenceError)
            if is_clash and (lowered.outweighed or len(singly) < _CONFLICTS_EXPLAINED):
                singly.append(int(positions[at]))
            else:
                errors[int(positions[at])] = error
    for row in singly:
        try:
            answers[row], log_evidence[row] = _answer_one(engine, targets, evidence, row, job)
        except (ImpossibleEvidenceError, InvalidQueryError, QueryTooLargeError) as error:
            errors[row] = error.with_traceback(None)
    answers[list(errors)], log_evidence[list(errors)] = np.nan, -np.inf
    return Batch(log_evidence, answers, _NO_STATES, [], dict(sorted(errors.items())))


def run_lowered(
    lowered: LoweredRows,
    model: Model,
    asked: list[int],
    job: Job,
    role: int = TARGET,
    weights: Floats | None = None,
) -> Batch:
    variables, codes, log_likelihoods, _ = lowered.evidence
    count = codes.shape[1]
    if not (asked or variables):
        return Batch(np.zeros(count), np.empty((count, 0)), _NO_STATES, [], {})
    weights = np.ones(count) if weights is None else weights
    rows = Rows(np.array(variables, np.int64), codes, weights, log_likelihoods)
    return BatchRun(lowered.model(model), rows, role, asked, job).run()


def _answer_one(
    engine: MixedEngine, targets: Sequence[int], evidence: RowEvidence, row: int, job: Job
) -> tuple[Floats, float]:
    variables = engine.network.variables
    findings: dict[str, object] = {
        variables[index].name: float(line[row]) for index, line in evidence.readings.items()
    }
    for index, code in zip(evidence.variables, evidence.codes[:, row].tolist(), strict=True):
        name, states = variables[index].name, variables[index].states
        if code <= UNCERTAIN:
            likelihoods = np.exp(evidence.log_likelihoods[UNCERTAIN - code :][: len(states)])
            findings[name] = dict(zip(states, likelihoods.tolist(), strict=True))
        elif code != BLANK:
            findings[name] = states[code]
    posterior = engine.posterior([variables[index].name for index in targets], findings, job=job)
    parts = [
        posterior[name] if variables[index].states else collapse(*posterior.mixture(index))
        for name, index in zip(posterior, targets, strict=True)
    ]
    return np.concatenate([np.empty(0), *parts]), posterior.log_evidence
