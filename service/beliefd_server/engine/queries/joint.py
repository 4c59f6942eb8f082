"""The joint posterior of several variables."""

import math
from dataclasses import dataclass

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import eliminate, result_of
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.plan import NO_TENSOR
from beliefd_server.engine.planning.problem import prune_and_slice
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
    plan = find_plan(problem, model.orders, job)

    # The answer is copied out of the arena, and on its way to the caller; the budget must allow it.
    plan = plan._replace(entries=plan.entries + _COPIES * math.prod(shape))
    table = np.zeros(shape)
    possible = tuple(slice(None) if state < 0 else state for state in states)
    with eliminate(model, plan, evidence, job) as (arena, in_logs, log_evidence):
        values = np.ones(1) if plan.result == NO_TENSOR else result_of(plan, arena)
        if in_logs and plan.result != NO_TENSOR:
            log_evidence += float(values.max())
            values -= values.max()
            np.exp(values, out=values)
        total = values.sum()
        values /= total
        table[possible] = values.reshape(model.graph.cardinality[kept])
    return Joint(variables, table, log_evidence + math.log(total))
