"""A plan's cost, in the terms of a job's budget."""

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.resources.job import Cost


def cost_of(plan: Plan, extra_entries: int = 0) -> Cost:
    return Cost(plan.operations, 8.0 * (plan.entries + extra_entries), plan.largest_table)


def is_slight(cost: Cost) -> bool:
    """Whether a lease would cost more than it guards: it is over in 0.2 ms, and threads are few."""
    return cost.bytes < 2**20 and cost.operations < 200_000
