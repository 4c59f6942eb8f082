"""Proposal distributions for importance sampling, over the ancestors of the evidence.

Both look ahead to the evidence, so neither overlooks a rare cause. Mini-buckets do best where
tables have zeros, and propagated beliefs on wide networks with weak ties. Either can be
sure and wrong where tables are nearly certain, so every possible state keeps some defensive mass.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.minibuckets.bounds import fill_buckets
from beliefd_server.engine.minibuckets.layout import Buckets, lay_out_buckets
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.sampling.plans import (
    SamplingPlan,
    from_buckets,
    from_messages,
    last_variables,
)
from beliefd_server.engine.sampling.propagation import propagate
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_FIRST_TABLE, _TABLE_GROWTH = 16, 3
_ROUND_TRIPS = 4
_POWERS = (0.8, 0.35)  # of the messages: around a loop evidence counts twice, so they are too sure
_DEFENSIVE_MASS = 1.0


class Proposal(NamedTuple):
    plan: SamplingPlan
    sources: Sources
    log_scale: float
    """With this added to ln of each weight, the weights' mean estimates P(evidence)."""


def largest_buckets(
    problem: Problem, order: Integers, budget_ns: float, job: Job
) -> Buckets | None:
    """The best mini-buckets that fit in memory and take about `budget_ns` nanoseconds to fill."""
    best, most_entries = None, _FIRST_TABLE
    while not (best and best.is_exact):
        layout = lay_out_buckets(problem, order, most_entries, True, job.stop)
        job.check()
        fits = layout.estimated_ns < np.inf and job.fits(
            Cost(layout.estimated_ns, 8.0 * layout.entries)
        )
        if not fits or (best and layout.estimated_ns > budget_ns):
            break
        best, most_entries = layout, most_entries * _TABLE_GROWTH
    return best


def by_buckets(
    model: Model, evidence: Evidence, layout: Buckets, arena: Floats, job: Job
) -> Proposal:
    """It keeps the first `layout.messages` entries of the arena."""
    sources = Sources(model.tables.logs, evidence.log_likelihoods, arena, True)
    log_bound = fill_buckets(layout, sources, job.stop)
    job.check()
    if log_bound == -np.inf:
        raise ZeroTotalError
    plan = from_buckets(layout)._replace(defensive_mass=0.0 if layout.is_exact else _DEFENSIVE_MASS)
    return Proposal(plan, sources, log_bound + evidence.log_scale)


def by_propagation(
    model: Model, evidence: Evidence, problem: Problem, ranks: Integers, job: Job
) -> list[Proposal]:
    """One that trusts the messages, and one that doubts them."""
    tensors = problem.tensors
    is_constant = tensors["entries"] == 1
    log_constant = float(model.tables.logs[tensors["source_start"][is_constant]].sum())
    if log_constant == -np.inf:
        raise ZeroTotalError
    down = tensors[~is_constant][np.argsort(ranks[last_variables(problem, ranks)], kind="stable")]
    there_and_back = np.concatenate([np.arange(len(down)), np.arange(len(down))[::-1]])
    schedule = down.take(np.tile(there_and_back, _ROUND_TRIPS))

    message_start = np.concatenate([[0], problem.axes["length"].cumsum()])
    plain = Sources(model.tables.values, evidence.likelihoods, np.empty(0), False)
    log_messages = propagate(
        schedule, problem.axes, plain, model.graph.state_start, message_start, job.stop
    )
    job.check()
    plan = from_messages(problem, ranks, message_start)._replace(defensive_mass=_DEFENSIVE_MASS)
    log_scale = log_constant + evidence.log_scale
    sources = Sources(model.tables.logs, evidence.log_likelihoods, log_messages, True)
    return [
        Proposal(plan, sources._replace(arena=power * log_messages), log_scale) for power in _POWERS
    ]
