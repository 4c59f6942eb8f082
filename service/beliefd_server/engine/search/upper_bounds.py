"""Bounds on an explanation that no search can prove, as when its sums are too wide."""

import numpy as np

from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.minibuckets.bounds import fill_buckets
from beliefd_server.engine.minibuckets.layout import lay_out_buckets
from beliefd_server.engine.model.elimination import eliminate
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import MAX_STAGE, NOTHING_KEPT, Problem, prune_and_slice
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.engine.scheduling.slices import order_of
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.engine.search.relaxation import maximising
from beliefd_server.resources.job import Cost

_PATIENCE = 4  # times the budget
_NS_PER_ENTRY = 100  # of the largest mini-bucket, for each axis of the problem


def relaxed_bound(query: MapQuery, budget_ns: float) -> tuple[float, bool]:
    """ln of a bound, and whether more time might tighten it.

    It looks at the evidence's ancestors alone, since the other tables can only lower it.
    It takes maxima whenever a good order comes to them, inside sums or not (Park and Darwiche).
    """
    model, evidence, roles, _, job = query
    problem = prune_and_slice(model.graph, evidence.observed, model.roles(), NOTHING_KEPT, 0)
    plan = find_plan(problem, model.orders, job, budget_ns)
    stage = np.append(MAX_STAGE * (roles != 0), problem.stage[-1])
    if plan.estimated_ns <= _PATIENCE * budget_ns:
        plan = recycled(build_plan(problem, order_of(plan, stage), True))
        if job.fits(cost_of(plan)):
            with eliminate(model, maximising(plan, stage == MAX_STAGE), evidence, job) as run:
                return run.log_total, False
    return _mini_bucket_bound(query, problem._replace(stage=stage), budget_ns), True


def _mini_bucket_bound(query: MapQuery, problem: Problem, budget_ns: float) -> float:
    model, evidence, _, _, job = query
    most_entries = int(budget_ns / _NS_PER_ENTRY / (len(problem.axes) + 1)) + 1
    layout = lay_out_buckets(problem, model.orders.whole.variables, most_entries, True, job.stop)
    cost = Cost(layout.estimated_ns, 8.0 * layout.entries, layout.largest_table)
    if layout.estimated_ns > _PATIENCE * budget_ns or not job.fits(cost):
        return np.inf
    with job.lease(cost) as arena:
        sources = Sources(model.tables.logs, evidence.log_likelihoods, arena, True)
        log_bound = fill_buckets(layout, sources, job.stop)
    return log_bound + evidence.log_scale
