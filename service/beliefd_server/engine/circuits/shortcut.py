"""Answering through the model's circuit, where that is quicker than a plan for the query."""

from collections.abc import Callable
from typing import Any

import numpy as np

from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.model.compiled import Model, cost_of
from beliefd_server.engine.model.elimination import is_slight
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.jit.compiler import entry_point
from beliefd_server.resources.job import Job

# Nanoseconds. A circuit's rows are cheap, since evidence lets about half of them be skipped.
_PER_ROW = 0.45
_ANY_PLAN, _PLAN_PER_VARIABLE = 25_000, 60
_ROWS_OF_ANY_PLAN = _ANY_PLAN / _PER_ROW

_entry_points: dict[Callable[..., float], Callable[..., float]] = {}


def circuit_or_plan(
    model: Model, observed: Integers, roles: Integers, job: Job
) -> CompiledCircuit | Plan:
    listed = model.listed
    if listed is None or listed.cost.bytes > job.memory.limit:
        return plan_for(model, observed, roles, job)
    if listed.cost.operations < _ROWS_OF_ANY_PLAN:
        return listed
    planning = _ANY_PLAN + _PLAN_PER_VARIABLE * model.count
    effort = count_work(listed.circuit, observed, roles) * _PER_ROW
    if effort < 1.5 * planning:
        return listed
    plan = plan_for(model, observed, roles, job, effort)
    return plan if plan.effort + planning / 2 < effort and job.fits(cost_of(plan)) else listed


def plan_for(
    model: Model, observed: Integers, roles: Integers, job: Job, fallback: float = np.inf
) -> Plan:
    return model.plan(prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0), job, fallback)


def run_circuit(
    query: Callable[..., float],
    listed: CompiledCircuit,
    inputs: tuple[Floats, Integers, Floats, Integers],
    answer: Any,
    job: Job,
) -> float:
    if not is_slight(listed.cost):
        with job.lease(listed.cost) as arena:
            return query(listed.circuit, *inputs, arena, answer)
    priors, observed, weights, roles = inputs
    call = _entry_points.get(query, query)
    total = call(listed.circuit, priors, observed, weights, roles, np.empty(listed.entries), answer)
    if call is query:
        _entry_points[query] = entry_point(query)
    return total
