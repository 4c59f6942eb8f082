"""Exact, independent draws. The evidence's ancestors are eliminated once, and read backwards."""

from collections.abc import Generator

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.model.compiled import cost_of
from beliefd_server.engine.model.elimination import ZeroTotalError, run_forward
from beliefd_server.engine.model.evidence import Evidence, EvidenceReader, Findings
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, prune_and_slice
from beliefd_server.engine.queries.impossible_evidence import impossible
from beliefd_server.engine.sampling.drawing import Sources, States
from beliefd_server.engine.sampling.plans import from_plan, from_tables, parents_first
from beliefd_server.engine.sampling.sampler import MOST_ROOM, Sampler, repeatable_order
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job, format_bytes

_EFFORT_PER_STATE = 4.0  # nanoseconds


def sample(
    reader: EvidenceReader, variables: Integers, findings: Findings, count: int, seed: int, job: Job
) -> Generator[States, None, None]:
    """Draws from P(variables | findings), in parts with a line for each variable.

    A variable's state in a draw depends on the seed and the draw's position, and not on `count`
    or on the other variables asked for. Between parts, the call keeps its memory but no core.
    """
    model, evidence = reader.model, reader.read(findings)
    plan = _plan(reader, evidence, job)
    above = from_plan(plan)
    ranks = parents_first(reader)
    recipe = above.then(from_tables(model.graph, evidence.observed, ranks, variables, above.order))
    fixed = np.setdiff1d(variables, recipe.order)
    drawn_entries = count * int(model.graph.cardinality[recipe.order].sum())
    all_entries = int(plan.operations) + len(model.tables)
    room = min(drawn_entries, all_entries, MOST_ROOM, (job.memory.limit // 8 - plan.entries) // 4)

    with job.hold(8 * (plan.entries + room)):
        with job.lease(Cost(plan.operations + room, 0)):
            sources = _eliminate(reader, plan, evidence, np.empty(plan.entries), job)
            sampler = Sampler(recipe, fixed, model.graph.cardinality, sources, job)
            sampler.tabulate(count, np.empty(room))
        for first, states in sampler.parts(range(count)):
            states[: len(fixed)] = np.maximum(evidence.observed[fixed, None], 0)
            with job.lease(Cost(_EFFORT_PER_STATE * states.size, 0)):
                sampler.draw(seed, first, states)
            yield states[sampler.line_of[variables]]


def _plan(reader: EvidenceReader, evidence: Evidence, job: Job) -> Plan:
    model = reader.model
    problem = prune_and_slice(model.graph, evidence.observed, model.roles([], 0), NOTHING_KEPT, 0)
    order, size = repeatable_order(problem, job)
    plan = build_plan(problem, order, True)
    if not job.fits(cost_of(plan)):
        entries = size if plan.operations == np.inf else plan.entries
        raise QueryTooLargeError(
            f"exact draws given this evidence need about {format_bytes(8.0 * entries)} of memory, "
            f"and the limit is {format_bytes(job.memory.limit)}; estimate probabilities with "
            'posterior(method="sampling"), or raise the server\'s --query-memory'
        )
    return plan


def _eliminate(
    reader: EvidenceReader, plan: Plan, evidence: Evidence, arena: Floats, job: Job
) -> Sources:
    model = reader.model
    try:
        in_logs = run_forward(model, plan, evidence, arena, job).in_logs
    except ZeroTotalError:
        raise impossible(reader, evidence, job) from None
    if in_logs:
        return Sources(model.log_tables, evidence.log_weights, arena, True)
    return Sources(model.tables, evidence.weights, arena, False)
