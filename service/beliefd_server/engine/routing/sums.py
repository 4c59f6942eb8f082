"""Posteriors, joints and P(evidence): a circuit, a plan as it is, or schedules for a heavy one."""

from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, Problem, prune_and_slice
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.engine.routing.memory import scheduled
from beliefd_server.engine.routing.plans import circuit_or_plan
from beliefd_server.engine.scheduling.schedule import Schedule
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job

HEAVY_NS = 4e6  # from here on, a schedule's rescaling and threads pay for setting it up


def for_marginals(
    model: Model, observed: Integers, roles: Integers, job: Job
) -> CompiledCircuit | Plan | list[Schedule]:
    route = circuit_or_plan(model, observed, roles, job)
    if isinstance(route, CompiledCircuit):
        return route
    if plan := _as_it_is(route, job, 0):
        return plan
    problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
    return scheduled(model, problem, route, job)


def for_sums(model: Model, problem: Problem, job: Job, reserved: int = 0) -> Plan | list[Schedule]:
    """Never a circuit. The lease also counts `reserved` entries, which the caller keeps."""
    plan = find_plan(problem, model.orders, job)
    return _as_it_is(plan, job, reserved) or scheduled(model, problem, plan, job, reserved)


def _as_it_is(plan: Plan, job: Job, reserved: int) -> Plan | None:
    if plan.estimated_ns >= HEAVY_NS:
        return None
    plan = recycled(plan)
    if reserved:
        plan = plan._replace(entries=plan.entries + reserved)
    return plan if job.fits(cost_of(plan)) else None
