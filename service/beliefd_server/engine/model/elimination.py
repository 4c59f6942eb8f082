"""Running one query's plan within its job's budget, in logarithms if plain numbers underflow."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.passes import forward
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.cost import cost_of, is_slight
from beliefd_server.engine.planning.plan import NO_TENSOR, Plan
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job


class ZeroTotalError(Exception):
    """The evidence has probability zero. The engine goes on to find out which findings clash."""


class Run(NamedTuple):
    """A finished forward pass."""

    arena: Floats
    in_logs: bool
    log_total: float
    """ln of the roots' product and the likelihoods' scale. The plan's result multiplies this."""


@contextmanager
def eliminate(
    model: Model, plan: Plan, evidence: Evidence, job: Job, in_logs: bool = False
) -> Iterator[Run]:
    cost = cost_of(plan)
    is_free = is_slight(cost) and job.fits(cost)
    with nullcontext(np.empty(plan.entries)) if is_free else job.lease(cost) as arena:
        yield run_forward(model, plan, evidence, arena, job, in_logs)
    job.check()  # a kernel that was stopped has left half an answer


def run_forward(
    model: Model, plan: Plan, evidence: Evidence, arena: Floats, job: Job, in_logs: bool = False
) -> Run:
    """For a caller that has an arena of its own."""
    if not in_logs:
        log_total = forward(
            plan, arena, model.tables.values, evidence.likelihoods, False, False, job.stop
        )
        in_logs = log_total == -np.inf or _largest_result(plan, arena) < SMALLEST_TRUSTED
    if in_logs:
        tables, likelihoods = model.tables.logs, evidence.log_likelihoods
        log_total = forward(plan, arena, tables, likelihoods, True, False, job.stop)
    job.check()
    if log_total == -np.inf or _largest_result(plan, arena) == -np.inf:
        raise ZeroTotalError
    return Run(arena, in_logs, log_total + evidence.log_scale)


def result_of(plan: Plan, arena: Floats) -> Floats:
    """The flat table over the kept variables: a view, good for as long as the lease."""
    result = plan.tensors[plan.result]
    return arena[result["values"] : result["values"] + result["entries"]]


def _largest_result(plan: Plan, arena: Floats) -> float:
    return 1.0 if plan.result == NO_TENSOR else float(result_of(plan, arena).max())
