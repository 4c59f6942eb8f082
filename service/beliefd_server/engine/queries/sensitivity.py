"""How a posterior depends on each entry of each table, from two forward and backward passes.

One pair differentiates P(state, evidence), and the other P(any other state, evidence).
"""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd.errors import InvalidQueryError
from beliefd_server.engine.dense.curves import Curves, collect_gradients, focus, trace_curves
from beliefd_server.engine.dense.passes import backward, forward
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of, is_slight
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import (
    FROM_TABLES,
    NOTHING_KEPT,
    TARGET,
    prune_and_slice,
)
from beliefd_server.engine.planning.recycling import recycled
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job

_NUMBERS_PER_ENTRY = 8  # two gradients, and a curve
_LARGEST_LOG = 700.0


class _Question(NamedTuple):
    model: Model
    evidence: Evidence
    target: int
    state: int
    plan: Plan
    root: int
    """The tensor that totals the target's connected part."""


def sensitivity_curves(
    model: Model, evidence: Evidence, target: int, state: int, job: Job
) -> tuple[float, Curves]:
    """P(state | evidence), and its curves. The target's state must not be known."""
    graph, size = model.graph, len(model.tables.values)
    problem = prune_and_slice(
        graph, evidence.observed, model.roles([target], TARGET), NOTHING_KEPT, 0
    )
    problem.tensors["needs_gradient"] = problem.tensors["source"] == FROM_TABLES
    plan = find_plan(problem, model.orders, job, runs=2)
    cost = cost_of(plan)
    if plan.estimated_ns < np.inf:
        root, variables = focus(plan, graph, target)
        cost = cost_of(plan := recycled(plan), _NUMBERS_PER_ENTRY * size)
    is_free = is_slight(cost) and job.fits(cost)
    with nullcontext(np.empty(plan.entries)) if is_free else job.lease(cost) as arena:
        question = _Question(model, evidence, target, state, plan, root)
        shares, gradients = _in_numbers(question, arena, job) or _in_logs(question, arena, job)
        curves = Curves(np.empty(size, np.int64), np.empty(size), np.empty((size, 2, 2)))
        count = trace_curves(graph, variables, model.tables.values, gradients, shares, curves)
    return float(shares[0]), select(curves, slice(count))


def select(curves: Curves, which: slice | NDArray[Any]) -> Curves:
    return Curves(curves.entries[which], curves.slopes[which], curves.ends[which])


def _in_numbers(question: _Question, arena: Floats, job: Job) -> tuple[Floats, Floats] | None:
    """Each side's total and gradient, over P(evidence). None if that is too small to trust."""
    gradients = np.zeros((2, len(question.model.tables.values)))
    totals, smallest = _differentiate(question, arena, gradients, False, job)
    if min(total := totals[0] + totals[1], smallest) < SMALLEST_TRUSTED:
        return None
    gradients *= 1 / total
    return totals / total, gradients


def _in_logs(question: _Question, arena: Floats, job: Job) -> tuple[Floats, Floats]:
    gradients = np.full((2, len(question.model.tables.values)), -np.inf)
    totals, smallest = _differentiate(question, arena, gradients, True, job)
    if min(total := np.logaddexp(*totals), smallest) == -np.inf:
        raise ZeroTotalError
    if gradients.max() - total > _LARGEST_LOG:
        raise InvalidQueryError(
            "a zero in a table makes this evidence so improbable that its derivative passes 1e300, "
            "the range of the numbers; see `explain` for the findings that are at odds"
        )
    return np.exp(totals - total), np.exp(gradients - total)


def _differentiate(
    question: _Question, arena: Floats, gradients: Floats, in_logs: bool, job: Job
) -> tuple[Floats, float]:
    """Fills in each side's gradient. Returns their totals, and the smallest of the other roots."""
    model, evidence, target, state, plan, root = question
    tables, given = model.tables.values, evidence.likelihoods
    zero, one = 0.0, 1.0
    if in_logs:
        tables, given, zero, one = model.tables.logs, evidence.log_likelihoods, -np.inf, 0.0
    start, end = model.state_start[target : target + 2]
    asked, others = given.copy(), given.copy()
    asked[start:end] = others[start + state] = zero
    asked[start + state] = given[start + state]
    places, totals = plan.tensors["values"], np.empty(2)
    for side, likelihoods in enumerate((asked, others)):
        forward(plan, arena, tables, likelihoods, in_logs, False, job.stop)
        # The backward pass divides by the root, and one side's may be zero.
        totals[side], arena[places[root]] = arena[places[root]], one
        backward(plan, arena, in_logs, 1.0, job.stop)
        job.check()
        collect_gradients(plan, arena, gradients[side], job.stop)
    return totals, float(arena[places[plan.roots]].min())
