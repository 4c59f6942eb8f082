"""Exact, independent draws. The evidence's ancestors are eliminated once, and read backwards."""

from collections.abc import Generator

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError, run_forward
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import (
    Findings,
    read_findings,
)
from beliefd_server.engine.ordering.policy import repeatable_order
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.engine.sampling.plans import from_plan, from_tables, parents_first
from beliefd_server.engine.sampling.sampler import MOST_ROOM, Sampler
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job, format_bytes

_NS_PER_STATE = 4.0  # nanoseconds


def sample(
    model: Model, variables: Integers, findings: Findings, count: int, seed: int, job: Job
) -> Generator[States, None, None]:
    """Draws from P(variables | findings), in parts with a line for each variable.

    A variable's state in a draw depends on the seed and the draw's position, and not on `count`
    or on the other variables asked for. Between parts, the call keeps its memory but no core.
    """
    evidence = read_findings(model, findings)
    plan = _plan(model, evidence, job)
    above = from_plan(plan)
    ranks = parents_first(model)
    draws = above.then(from_tables(model.graph, evidence.observed, ranks, variables, above.order))
    fixed = np.setdiff1d(variables, draws.order)
    drawn_entries = count * int(model.graph.cardinality[draws.order].sum())
    all_entries = int(plan.operations) + len(model.tables.values)
    room = min(drawn_entries, all_entries, MOST_ROOM, (job.memory.limit // 8 - plan.entries) // 4)

    with job.hold(8 * (plan.entries + room)):
        with job.lease(Cost(plan.operations + room, 0)):
            sources = _eliminate(model, plan, evidence, np.empty(plan.entries), job)
            sampler = Sampler(draws, fixed, model.graph.cardinality, sources, job)
            sampler.tabulate(count, np.empty(room))
        for first, states in sampler.parts(range(count)):
            states[: len(fixed)] = np.maximum(evidence.observed[fixed, None], 0)
            with job.lease(Cost(_NS_PER_STATE * states.size, 0)):
                sampler.draw(seed, first, states)
            yield states[sampler.line_of[variables]]


def _plan(model: Model, evidence: Evidence, job: Job) -> Plan:
    problem = prune_and_slice(model.graph, evidence.observed, model.roles(), NOTHING_KEPT, 0)
    order = repeatable_order(problem, job)
    plan = build_plan(problem, order.variables, True)
    if not job.fits(cost_of(plan)):
        entries = order.size if plan.operations == np.inf else plan.entries
        raise QueryTooLargeError(
            f"exact draws given this evidence need about {format_bytes(8.0 * entries)} of memory, "
            f"and the limit is {format_bytes(job.memory.limit)}; estimate probabilities with "
            'posterior(method="sampling"), or raise the server\'s --query-memory'
        )
    return plan


def _eliminate(model: Model, plan: Plan, evidence: Evidence, arena: Floats, job: Job) -> Sources:
    try:
        in_logs = run_forward(model, plan, evidence, arena, job).in_logs
    except ZeroTotalError:
        raise impossible(model, evidence, job) from None
    if in_logs:
        return Sources(model.tables.logs, evidence.log_likelihoods, arena, True)
    return Sources(model.tables.values, evidence.likelihoods, arena, False)
