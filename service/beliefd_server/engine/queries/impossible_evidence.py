"""Which findings make evidence impossible: a minimal conflict set, by delta debugging."""

import time
from collections.abc import Sequence

import numpy as np

from beliefd.errors import ImpossibleEvidenceError
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError, eliminate
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import (
    observing,
)
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import FREE, MAX_STAGE, NOTHING_KEPT, prune_and_slice
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Variable
from beliefd_server.network.quoting import quote
from beliefd_server.resources.job import Job

_SECONDS = 0.5
_LONGEST_CHECK = 1e8  # nanoseconds
_FINDINGS_SHOWN = 12


def impossible(model: Model, evidence: Evidence, job: Job) -> ImpossibleEvidenceError:
    return describe_conflict(model, evidence, find_conflict(model, evidence, job))


def find_conflict(
    model: Model, evidence: Evidence, job: Job, seconds: float = _SECONDS
) -> list[int]:
    """Observed variables that cannot hold together. Given the time, none of them can be spared.

    It drops halves of the findings, then quarters, and so on, whenever the rest still clash.
    """
    own = slice(len(model.network.variables))
    is_finding = (evidence.observed[own] != FREE) & ~model.graph.cut[own]
    needed: list[int] = np.flatnonzero(is_finding).tolist()
    deadline, chunk = time.thread_time() + seconds, len(needed)
    while chunk > 1:
        chunk, at = (chunk + 1) // 2, 0
        while at < len(needed) and time.thread_time() < deadline:
            rest = needed[:at] + needed[at + chunk :]
            if _surely_clash(model, evidence, np.array(rest, np.int64), job):
                needed = rest
            else:
                at += chunk
    return needed


def describe_conflict(
    model: Model, evidence: Evidence, conflict: list[int]
) -> ImpossibleEvidenceError:
    findings = [(model.network.variables[at], int(evidence.observed[at])) for at in conflict]
    under = " under the intervention" if model.graph.cut.any() else ""
    return ImpossibleEvidenceError(
        f"the evidence has probability zero: {clash_in_words(findings)}{under}",
        [variable.name for variable, _ in findings],
    )


def clash_in_words(findings: Sequence[tuple[Variable, int]]) -> str:
    """That these variables cannot have these states. A negative one is an uncertain finding."""
    shown = ", ".join(
        f"the states allowed for {quote(variable.name)}"
        if state < 0
        else f"{quote(variable.name)} = {quote(variable.states[state])}"
        for variable, state in findings[:_FINDINGS_SHOWN]
    )
    if len(findings) > _FINDINGS_SHOWN:
        shown += f" and {len(findings) - _FINDINGS_SHOWN:,} more"
    return f"{shown} cannot hold together" if len(findings) > 1 else f"{shown} cannot hold"


def _surely_clash(model: Model, evidence: Evidence, some: Integers, job: Job) -> bool:
    observed = observing(model, model.blank, some, evidence.observed[some]).observed
    problem = prune_and_slice(model.graph, observed, model.roles(), NOTHING_KEPT, 0)
    # The largest term is zero when the sum is, and cannot underflow.
    problem = problem._replace(stage=np.full_like(problem.stage, MAX_STAGE))
    plan = build_plan(problem, model.orders.whole.variables, False)
    if plan.estimated_ns > _LONGEST_CHECK or not job.fits(cost_of(plan)):
        return False
    try:
        with eliminate(model, plan, evidence, job, in_logs=True):
            return False
    except ZeroTotalError:
        return True
