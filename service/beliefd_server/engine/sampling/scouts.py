"""Holding an estimate against independent proposals, for a mode that its own have all missed.

Weights cannot show what was never drawn. A scout draws from mini-buckets in another elimination
order, which err elsewhere. Each of its draws stands for some of P(evidence); if the estimate's
proposals would hardly ever make that draw, then so much of the posterior is missing from it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.ordering.greedy import HEURISTICS, greedy_order
from beliefd_server.engine.planning.problem import Problem
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.engine.sampling.mixture import Mixture
from beliefd_server.engine.sampling.proposals import by_buckets, largest_buckets
from beliefd_server.engine.sampling.sampler import Sampler
from beliefd_server.engine.sampling.tally import Tally
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_SCOUTS = 8
_DRAWS = 1_000
_MOST_CELLS = 2**20  # of one scout's draws
_NONE_GIVEN = np.empty(0, np.int64)


class Scout(NamedTuple):
    order: Integers
    """Its elimination order."""
    variables: Integers
    states: States
    """Its draws, with a line for each of `variables`."""
    log_masses: Floats
    """ln of the part of P(evidence) that each draw stands for."""


def send_scouts(
    model: Model, evidence: Evidence, problem: Problem, budget_ns: float, seed: int, job: Job
) -> Iterator[Scout]:
    """`budget_ns` is for the mini-buckets of them all."""
    for number in range(_SCOUTS if len(problem.axes) else 0):
        order, _ = greedy_order(problem, HEURISTICS + number, np.inf, job.stop)
        job.check()
        if number % 2:
            order = np.random.default_rng([seed, number]).permutation(order)
        if not (layout := largest_buckets(problem, order, budget_ns / _SCOUTS, job)):
            continue
        with job.lease(Cost(layout.estimated_ns, 8.0 * layout.entries)) as arena:
            plan, sources, log_scale = by_buckets(model, evidence, layout, arena, job)
            sampler = Sampler(plan, _NONE_GIVEN, model.graph.cardinality, sources, job)
            count = max(min(_DRAWS, _MOST_CELLS // (len(order) or 1)), 1)
            states = np.zeros((len(order), count), np.uint16)
            log_weights = sampler.draw(seed ^ (2 + number), 0, states)
        yield Scout(order, sampler.variables, states, log_weights + log_scale - math.log(count))


def missed_share(scout: Scout, mixture: Mixture, tally: Tally) -> float:
    """The error that this scout finds, as a share of the posterior.

    A draw that would outweigh all of the tally's adds to its variance: by the share that it stands
    for, times the share that it would have had there. But no error exceeds the mass missed.
    """
    log_weights = mixture.weigh(scout.variables, scout.states)
    is_missed = (log_weights > tally.log_largest) & (scout.log_masses > -np.inf)
    log_masses = scout.log_masses[is_missed] - tally.log_mean_weight
    log_shares = log_weights[is_missed] - tally.log_mean_weight - math.log(tally.draws)
    log_mass = np.logaddexp.reduce(log_masses, initial=-np.inf)
    log_variance = np.logaddexp.reduce(log_masses + log_shares, initial=-np.inf)
    log_error = min(log_mass, log_variance / 2)
    return float(np.exp(log_error - np.logaddexp(0, log_error)))
