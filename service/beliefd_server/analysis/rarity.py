"""How rare a conflict is among the model's own cases, by a sequential Monte Carlo test.

A conflict above zero is common in many models, so the value alone is no verdict.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from math import sqrt
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import QueryTooLargeError
from beliefd_server.analysis.conflict import AT_ODDS, conflict_of_case, conflict_of_rows
from beliefd_server.engine import Engine
from beliefd_server.engine.draws import draw
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.jit.arrays import Floats
from beliefd_server.network import Variable
from beliefd_server.network.findings import likelihoods_of
from beliefd_server.network.names import find_variable
from beliefd_server.resources.job import Job

_ROUNDS = (100, 400, 1_500, 2_999)
_COSTLY_ROUNDS = (10, 20, 70, *_ROUNDS[1:])
"""Where each draw takes milliseconds, a few clear an ordinary case. So few can accuse none."""
_COSTLY_ENTRIES = 1e6  # of the junction tree
_CLEAR = 3.5  # standard deviations from `AT_ODDS`, at which the verdict is settled
_LATER_ROUNDS_SECONDS = 20
_FEW_ROWS, _ROWS_AT_ONCE = 20, 250
_ROUNDING = 1e-9


def rarity_of(engine: Engine, evidence: Findings, conflict: float, job: Job) -> float | None:
    """The share of the model's cases whose findings on the same variables conflict as much.

    None if telling whether that is rare would pass the job's memory, or take too long.
    """
    findings = {
        find_variable(engine.network, name): finding
        for name, finding in evidence.items()
        if finding is not None
    }
    if len(findings) < 2:
        return 1.0
    patience, drawn, alike = (monotonic() + job.deadline) / 2, 0, 0
    rounds = _COSTLY_ROUNDS if _is_costly(engine) else _ROUNDS
    for seed, count in enumerate(rounds):
        found = _count_alike(_own_conflicts(engine, findings, count, seed, job), conflict, patience)
        if found is None:
            # Fewer draws may clear a case, but never accuse one.
            return (alike + 1) / (drawn + 1) if alike > AT_ODDS * drawn else None
        drawn, alike = drawn + count, alike + found
        if abs(alike - AT_ODDS * drawn) > _CLEAR * sqrt(AT_ODDS * drawn):
            break
        patience = min(patience, monotonic() + _LATER_ROUNDS_SECONDS)
    return (alike + 1) / (drawn + 1)


def _is_costly(engine: Engine) -> bool:
    return engine.order_size > _COSTLY_ENTRIES


def _count_alike(parts: Iterator[Floats], conflict: float, patience: float) -> int | None:
    alike = 0
    try:
        for conflicts in parts:
            if monotonic() > patience or np.isnan(conflicts).any():
                return None
            alike += int(np.count_nonzero(conflicts >= conflict - _ROUNDING))
    except QueryTooLargeError:
        return None
    return alike


def _own_conflicts(
    engine: Engine, findings: dict[int, Any], count: int, seed: int, job: Job
) -> Iterator[Floats]:
    indices = sorted(findings, key=lambda at: (engine.network.variables[at].is_continuous, at))
    variables = [engine.network.variables[at] for at in indices]
    with closing(draw(engine, indices, {}, count, seed, job)) as parts:
        states, values = (np.hstack(each) for each in zip(*parts, strict=True))
    discrete = zip(variables, indices[: len(states)], strict=False)
    given = [likelihoods_of(variable, findings[at]) for variable, at in discrete]
    if engine.network.other_types or any(np.count_nonzero(each) > 1 for each in given):
        for case in _cases(variables, given, states, values, seed):
            log_evidence = engine.log_evidence(case, job=job)
            yield np.array([conflict_of_case(engine, case, log_evidence, job)])
        return
    rows, repeats = np.unique(states.astype(np.int32), axis=1, return_counts=True)
    # A few at first, to give up early on a slow model.
    starts = [0, *range(4, len(repeats), _ROWS_AT_ONCE)]
    for part in map(slice, starts, [*starts[1:], None]):
        logs = _log_evidence(engine, indices, rows[:, part], job)
        yield conflict_of_rows(engine, indices, rows[:, part], logs, job).repeat(repeats[part])


def _log_evidence(engine: Engine, indices: list[int], rows: NDArray[np.int32], job: Job) -> Floats:
    """In a costly model, a batch of a few rows takes far longer than a query for each."""
    if _is_costly(engine) and rows.shape[1] <= _FEW_ROWS:
        variables = [engine.network.variables[at] for at in indices]
        cases = (
            {each.name: each.states[state] for each, state in zip(variables, row, strict=True)}
            for row in rows.T
        )
        return np.array([engine.log_evidence(case, job=job) for case in cases])
    logs = engine.posterior_batch([], indices, rows, job=job).log_evidence
    return np.where(np.isinf(logs), np.nan, logs)


def _cases(
    variables: Sequence[Variable],
    given: Sequence[Floats],
    states: States,
    values: Floats,
    seed: int,
) -> Iterator[Findings]:
    """An uncertain finding is one result of a test, and each case gets that or the opposite."""
    random = np.random.default_rng(seed)
    for row, own in enumerate(states.T):
        case: list[Any] = []
        for variable, likelihoods, state in zip(variables, given, own, strict=False):
            chances = likelihoods / likelihoods.max()
            if np.count_nonzero(chances) == 1:
                case.append(variable.states[state])
                continue
            result = chances if random.random() < chances[state] else 1 - chances
            case.append(dict(zip(variable.states, result.tolist(), strict=True)))
        case += [line[row] for line in values]
        yield {variable.name: finding for variable, finding in zip(variables, case, strict=True)}
