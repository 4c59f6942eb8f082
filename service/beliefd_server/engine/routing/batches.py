"""Batches: one plan over many rows, or a plan for each."""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.rows import Rows
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.findings import observing
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    NOTHING_KEPT,
    SOFT,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Cost, Job

_LANES, _FEWER_LANES = 128, 32
_CACHE_ENTRIES = 2**22  # a larger arena runs at the speed of main memory
_LANE_DISCOUNT = 0.45  # rows are always innermost, so a plan over them never has to scatter
_ROWS_SAMPLED = 4
_PLANNING_PER_TENSOR, _PLANNING_PER_STEP, _WORTH_AN_ORDER = 40, 200, 300_000  # nanoseconds


class BatchRoute(NamedTuple):
    plan: Plan
    lanes: int
    """The rows that the plan takes at once. With 1, each row gets a plan of its own instead."""
    cost: Cost
    estimated_ns: float


def for_batch(model: Model, rows: Rows, roles: Integers, job: Job) -> BatchRoute | None:
    """One plan over many rows, or a plan for each. None makes each row a query of its own."""
    sliced = rows_sliced(model, rows, roles, job)
    together = rows_together(model, rows, roles, job, sliced.estimated_ns)
    if together.estimated_ns <= sliced.estimated_ns and job.fits(together.cost):
        return together
    return sliced if sliced.estimated_ns <= _WORTH_AN_ORDER * len(rows.weights) else None


def rows_together(
    model: Model, rows: Rows, roles: Integers, job: Job, fallback: float = np.inf
) -> BatchRoute:
    """One plan with the row as its innermost axis, and the findings as likelihoods."""
    observed, states = model.blank.observed.copy(), model.state_start[-1]
    observed[rows.variables] = SOFT
    for lanes in (_LANES, _FEWER_LANES):
        runs = -(-len(rows.weights) // lanes)
        problem = prune_and_slice(model.graph, observed, roles, np.array([model.count]), lanes)
        plan = find_plan(problem, model.orders, job, fallback / runs, runs)
        if max(plan.entries, states * lanes) < _CACHE_ENTRIES:
            break
    cost = Cost(plan.operations * runs, cost_of(plan, 2 * states * lanes).bytes)
    return BatchRoute(plan, lanes, cost, _LANE_DISCOUNT * plan.estimated_ns * runs)


def rows_sliced(model: Model, rows: Rows, roles: Integers, job: Job) -> BatchRoute:
    """A plan for each row, with its evidence sliced out. A few rows give the estimated cost."""
    count, states, plans = len(rows.weights), model.state_start[-1], []
    for row in range(0, count, count // _ROWS_SAMPLED + 1):
        observed = observing(model, model.blank, rows.variables, rows.states[:, row]).observed
        problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
        plans.append(build_plan(problem, model.orders.whole.variables, False))
    estimated_ns = count * float(np.median(list(map(_ns_with_planning, plans))))
    room = 8 * np.median([plan.entries for plan in plans]) + 2**16
    size = max(min(8.0 * (room + 2 * states), job.memory.limit), 16.0 * states)
    return BatchRoute(plans[0], 1, Cost(estimated_ns, size), estimated_ns)


def _ns_with_planning(plan: Plan) -> float:
    planning = _PLANNING_PER_TENSOR * len(plan.tensors) + _PLANNING_PER_STEP * len(plan.steps)
    return plan.estimated_ns + planning
