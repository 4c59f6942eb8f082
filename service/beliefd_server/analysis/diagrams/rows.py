"""A diagram's answers for many rows of evidence. Each distinct row is solved once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import (
    BeliefdError,
    ImpossibleEvidenceError,
    InvalidQueryError,
    NotIdentifiableError,
    QueryTooLargeError,
)
from beliefd_server.analysis.causal.effects import Effects, intervention
from beliefd_server.analysis.diagrams.following import Course, best_course
from beliefd_server.analysis.diagrams.strategy import check_actions
from beliefd_server.data.evidence import BLANK, UNCERTAIN, EvidenceMatrix
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.diagram import spread
from beliefd_server.engine.decisions.solver import Solver, fingerprint
from beliefd_server.engine.factors.tables import logarithms
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.queries.batch import evidence_of_row
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job

_ROW_ERRORS = ImpossibleEvidenceError, InvalidQueryError, NotIdentifiableError, QueryTooLargeError
_FEW_PATTERNS = 16
_OPERATIONS_PER_PLANNING = 1e6


class BestOptions(NamedTuple):
    """For each row. Options are numbered through all the decisions, in declared order."""

    expected_utility: Floats
    options: Floats
    """(rows, options): the next decision's expected utilities, and NaN for the other decisions."""
    best: Integers
    """-1 where there is none."""
    errors: dict[int, BeliefdError]


class Group(NamedTuple):
    """Rows in which the decisions take the same course."""

    rows: Integers
    engine: Engine
    evidence: EvidenceMatrix
    """With the engine's own numbers for the variables."""
    followed: list[str]


def solve_rows(solver: Solver, effects: Effects, rows: EvidenceMatrix, job: Job) -> BestOptions:
    diagram, count = solver.diagram, rows.codes.shape[1]
    starts = [0, *accumulate(diagram.lengths[decision] for decision in diagram.decisions)]
    start_of = dict(zip(diagram.decisions, starts, strict=False))
    answer = BestOptions(
        np.full(count, np.nan), np.full((count, starts[-1]), np.nan), np.full(count, -1), {}
    )
    rows = _with_one_schedule(solver, rows, job)
    variables = np.array(rows.variables, np.int64)
    for codes, alike in _distinct(rows.codes, rows):
        evidence = evidence_of_row(diagram.model, variables, codes, rows.log_likelihoods)
        try:
            solution = solver.solve(evidence, job)
            effects.require_strategy(solution, evidence)
        except _ROW_ERRORS as error:
            answer.errors.update(dict.fromkeys(alike.tolist(), error.with_traceback(None)))
            continue
        answer.expected_utility[alike] = solution.expected_utility
        if solution.decision is not None:
            start, options, best = start_of[solution.decision], solution.options, solution.best
            answer.options[alike, start : start + len(options)] = options
            answer.best[alike] = -1 if best is None else start + best
    answer.errors.update(rows.errors)
    return answer


def group_by_course(
    engine: Engine,
    do: Findings,
    asked: Sequence[int],
    rows: EvidenceMatrix,
    errors: dict[int, BeliefdError],
    job: Job,
) -> Iterator[Group]:
    """A row that is in no group gets its reason in `errors`."""
    acting, effects = intervention(engine, do, job)
    check_actions(acting)
    effects.require_together(range(len(engine.network.variables)))  # for P(evidence)
    diagram, variables = acting.solver().diagram, np.array(rows.variables, np.int64)
    # Where every decision is given, the rest of a row changes nothing about them.
    is_decision, keys = np.isin(variables, diagram.decisions), rows.codes.copy()
    needed = sum(decision not in acting.actions for decision in diagram.decisions)
    if not diagram.forbids:
        keys[np.ix_(~is_decision, (keys[is_decision] >= 0).sum(axis=0) == needed)] = BLANK

    courses: dict[object, tuple[Course, list[Integers]]] = {}
    errors.update(rows.errors)
    for codes, alike in _distinct(keys, rows):
        evidence = evidence_of_row(diagram.model, variables, codes, rows.log_likelihoods)
        try:
            course = best_course(acting, effects, evidence, asked, job)
        except _ROW_ERRORS as error:
            errors.update(dict.fromkeys(alike.tolist(), error.with_traceback(None)))
            continue
        key = fingerprint(course.policies), *course.taken.items()
        courses.setdefault(key, (course, []))[1].append(alike)

    for course, parts in courses.values():
        members, follower = np.concatenate(parts), course.engine(engine).intervened(do)
        names, part = list(map(diagram.name, asked)), rows.codes[:, members]
        refused, _ = effects.judge_rows(names, rows._replace(codes=part), job, jointly=True)
        errors.update((int(members[row]), error) for row, error in refused.items())
        if not len(members := np.delete(members, list(refused))):
            continue
        own = rows._replace(
            variables=[follower.network.index[diagram.name(at)] for at in rows.variables],
            codes=rows.codes[:, members],
            log_scales=rows.log_scales[members],
            errors={},
        )
        yield Group(members, follower, own, [diagram.name(at) for at in course.policies])


def _distinct(
    codes: NDArray[np.int32], rows: EvidenceMatrix
) -> Iterator[tuple[NDArray[np.int32], Integers]]:
    """Each distinct row that could be read, and where it occurs. Like blanks come together."""
    order = np.delete(np.arange(codes.shape[1]), list(rows.errors))
    if len(codes):
        order = order[np.lexsort([*codes[:, order], *(codes[:, order] == BLANK)])]
    ordered = codes[:, order]
    changes = np.flatnonzero((ordered[:, 1:] != ordered[:, :-1]).any(axis=0)) + 1
    for start, end in pairwise([0, *changes.tolist(), len(order)] if len(order) else []):
        yield ordered[:, start], order[start:end]


def _with_one_schedule(solver: Solver, rows: EvidenceMatrix, job: Job) -> EvidenceMatrix:
    """Every pattern of blanks needs a schedule of its own, unless its findings are likelihoods.

    Those are not sliced out, so this pays only while solving stays quicker than planning.
    """
    diagram, is_blank = solver.diagram, rows.codes == BLANK
    if len({pattern.tobytes() for pattern in is_blank.T}) <= _FEW_PATTERNS:
        return rows
    later: dict[int, int] = {}
    spread(later, 0, diagram.decisions, diagram.children)
    codes, logs = rows.codes.copy(), [rows.log_likelihoods]
    for line, variable in zip(codes, rows.variables, strict=True):
        if variable not in later and (line == BLANK).any():
            length, is_plain = diagram.lengths[variable], line >= BLANK
            # A window on (length ones, length - 1 zeros, one, length - 1 zeros) gives each of them.
            strip = np.concatenate([np.ones(length), np.eye(1, 2 * length - 1, length - 1)[0]])
            windows = np.where(line == BLANK, 0, 2 * length - 1 - line)
            line[is_plain] = (UNCERTAIN - sum(map(len, logs)) - windows)[is_plain]
            logs.append(logarithms(strip))
    softened = rows._replace(codes=codes, log_likelihoods=np.concatenate(logs))
    variables = np.array(rows.variables, np.int64)
    # With every decision open, a schedule is as costly as it gets.
    hardest = np.where([variable in later for variable in rows.variables], BLANK, codes[:, 0])
    evidence = evidence_of_row(diagram.model, variables, hardest, softened.log_likelihoods)
    with suppress(*_ROW_ERRORS):
        if solver.cost(evidence, job).operations < _OPERATIONS_PER_PLANNING:
            return softened
    return rows
