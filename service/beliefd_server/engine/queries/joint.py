"""The joint posterior of several variables."""

import math
from dataclasses import dataclass

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine import routing
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import eliminate, result_of
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.summation import sum_slices
from beliefd_server.engine.planning.plan import NO_TENSOR, Plan
from beliefd_server.engine.planning.problem import prune_and_slice
from beliefd_server.engine.scheduling.running import Sum, normalised
from beliefd_server.engine.scheduling.schedule import Schedule
from beliefd_server.jit.arrays import Floats
from beliefd_server.limits import MAX_JOINT_ENTRIES
from beliefd_server.resources.job import Job

_COPIES = 3
_MOST_AXES = 64  # numpy's limit


@dataclass(frozen=True)
class Joint:
    variables: list[int]
    table: Floats
    """P(variables | evidence), with one axis for each."""
    log_evidence: float


def joint(model: Model, evidence: Evidence, variables: list[int], job: Job) -> Joint:
    shape = model.graph.cardinality[variables].tolist()
    if len(shape) > _MOST_AXES or math.prod(shape) > MAX_JOINT_ENTRIES:
        raise QueryTooLargeError(
            f"the joint of these {len(shape):,} variables has about "
            f"10^{sum(map(math.log10, shape)):.1f} entries, and the limit is "
            f"{MAX_JOINT_ENTRIES:,} entries and {_MOST_AXES} variables; ask for fewer"
        )
    states = evidence.observed[variables]
    kept = np.array(variables, np.int64)[states < 0]
    problem = prune_and_slice(model.graph, evidence.observed, model.roles(), kept, 0)
    possible = tuple(slice(None) if state < 0 else state for state in states)

    # The answer is copied out of the arena, and on its way to the caller; the budget must allow it.
    route = routing.for_sums(model, problem, job, reserved=_COPIES * math.prod(shape))
    log_evidence, values = _sum(model, route, evidence, job)
    table, lengths = np.zeros(shape), model.graph.cardinality[kept]
    table[possible] = values.reshape(lengths) if lengths.prod() > 1 else 1
    return Joint(variables, table, log_evidence)


def _sum(model: Model, route: Plan | list[Schedule], evidence: Evidence, job: Job) -> Sum:
    if isinstance(route, list):
        return sum_slices(model, route, evidence, job)
    with eliminate(model, route, evidence, job) as (arena, in_logs, log_total):
        if route.result == NO_TENSOR:
            return Sum(log_total, np.ones(1))
        return normalised(result_of(route, arena), log_total, in_logs)
