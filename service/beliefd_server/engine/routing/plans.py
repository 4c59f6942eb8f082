"""A model's arithmetic circuit, or a plan for the query."""

import numpy as np

from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import (
    NOTHING_KEPT,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job

# Nanoseconds. Evidence lets about half of a circuit's rows be skipped.
_PER_CIRCUIT_ROW = 0.45
_ANY_PLAN, _PLAN_PER_VARIABLE = 25_000, 60
_ROWS_OF_ANY_PLAN = _ANY_PLAN / _PER_CIRCUIT_ROW


def circuit_or_plan(
    model: Model, observed: Integers, roles: Integers, job: Job
) -> CompiledCircuit | Plan:
    """The model's arithmetic circuit, or variable elimination where that is quicker."""
    circuit = model.circuit
    if circuit is None or circuit.cost.bytes > job.memory.limit:
        return plan_for(model, observed, roles, job)
    if circuit.cost.operations < _ROWS_OF_ANY_PLAN:
        return circuit
    planning_ns = _ANY_PLAN + _PLAN_PER_VARIABLE * model.count
    circuit_ns = count_work(circuit.arrays, observed, roles) * _PER_CIRCUIT_ROW
    if circuit_ns < 1.5 * planning_ns:
        return circuit
    plan = plan_for(model, observed, roles, job, circuit_ns)
    is_quicker = plan.estimated_ns + planning_ns / 2 < circuit_ns
    return plan if is_quicker and job.fits(cost_of(plan)) else circuit


def plan_for(
    model: Model, observed: Integers, roles: Integers, job: Job, fallback: float = np.inf
) -> Plan:
    problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
    return find_plan(problem, model.orders, job, fallback)
