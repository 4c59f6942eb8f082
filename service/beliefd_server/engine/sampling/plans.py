"""What to draw in which order, and from which factors. This depends on structure alone."""

from typing import Any, NamedTuple

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.minibuckets.layout import NONE, Buckets
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import (
    ALL_ONES,
    COUNTED,
    FREE,
    FROM_STEP,
    FROM_TABLES,
    NOTHING_KEPT,
    TENSOR,
    Problem,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Integers, Records


class SamplingPlan(NamedTuple):
    order: Integers
    factors: Records
    axes: Records
    weighted: int = 0
    """So many of the first variables are drawn from a proposal, which a weight must make up for."""
    defensive_mass: float = 0.0
    """How many states that the proposal neglects a draw takes, on average and at most."""

    def then(self, later: "SamplingPlan") -> "SamplingPlan":
        factors = later.factors.copy()
        factors["first_axis"] += len(self.axes)
        factors["end_axis"] += len(self.axes)
        order = np.concatenate([self.order, later.order])
        axes = _join(self.axes, later.axes)
        return self._replace(order=order, factors=_join(self.factors, factors), axes=axes)


def parents_first(model: Model) -> Integers:
    """Each variable's rank in an order with parents first. Helpers come just before their owner."""
    owners = model.helpers.owners
    ranks = np.argsort(model.network.topological_order)
    own = np.concatenate([2 * ranks + 1, 2 * ranks[owners]])
    return np.argsort(np.argsort(own, kind="stable"))


def from_tables(
    graph: FactorGraph, observed: Integers, ranks: Integers, asked: Integers, drawn: Integers
) -> SamplingPlan:
    """The asked variables and their ancestors, each from its own table, but for those `drawn`.

    That is exact for variables with no evidence below them.
    """
    roles = np.zeros(len(observed), np.int64)
    roles[asked] = COUNTED
    tensors, axes, _, _ = prune_and_slice(graph, observed, roles, NOTHING_KEPT, 0)
    tables = tensors[tensors["source"] == FROM_TABLES]
    children = np.searchsorted(graph.table_start, tables["source_start"], "right") - 1
    is_open = (observed == FREE) & (graph.cardinality > 1)
    is_open[drawn] = False
    factors = _factors(tables, children, tables["source_start"])[is_open[children]]
    return SamplingPlan(_by_rank(factors["consumer"], ranks), factors, axes)


def from_plan(plan: Plan) -> SamplingPlan:
    """A plan that eliminates one by one, backwards: each step's variable, from its two operands."""
    steps = plan.steps[plan.steps["summed_entries"] > 1][::-1]
    order = plan.axes["variable"][steps["end_summed"] - 1]
    operands = plan.tensors.take(np.concatenate([steps["left"], steps["right"]]))
    starts = np.where(operands["source"] == FROM_STEP, operands["values"], operands["source_start"])
    factors = _factors(operands, np.tile(order, 2), starts)
    return SamplingPlan(order, factors[factors["source"] != ALL_ONES], plan.axes)


def from_buckets(layout: Buckets) -> SamplingPlan:
    """Mini-buckets backwards: each variable from all that its bucket holds."""
    factors, variables = layout.factors, layout.axes["variable"]
    held, sent = factors[factors["consumer"] != NONE], factors[factors["source"] == FROM_STEP]
    holders = variables[factors["first_axis"][held["consumer"]] - 1]
    guides = _factors(held, holders, held["source_start"])
    promises = _factors(sent, variables[sent["first_axis"] - 1], sent["source_start"], divides=True)
    axes = layout.axes[: factors["end_axis"].max(initial=0)]
    return SamplingPlan(layout.order[::-1].copy(), _join(guides, promises), axes, len(layout.order))


def from_messages(problem: Problem, ranks: Integers, message_start: Integers) -> SamplingPlan:
    """Parents first. A table counts from its last variable on; till then its messages stand in."""
    tensors, axes = problem.tensors[problem.tensors["entries"] > 1], problem.axes
    variables, lasts = axes["variable"], last_variables(problem, ranks)
    tables = _factors(tensors, lasts, tensors["source_start"])

    last_of_axis = np.repeat(lasts, tensors["end_axis"] - tensors["first_axis"])
    early = np.flatnonzero(variables != last_of_axis)
    message_axes = axes.take(early)
    message_axes["stride"] = 1
    firsts = len(axes) + np.arange(len(early))
    messages = {"source": FROM_STEP, "first_axis": firsts, "end_axis": firsts + 1}
    guides = _factors(messages, variables[early], message_start[early])
    promises = _factors(messages, last_of_axis[early], message_start[early], divides=True)

    order = _by_rank(np.unique(variables), ranks)
    return SamplingPlan(
        order, _join(tables, guides, promises), _join(axes, message_axes), len(order)
    )


def last_variables(problem: Problem, ranks: Integers) -> Integers:
    """For each tensor that has variables, the one of the highest rank."""
    firsts = problem.tensors["first_axis"][problem.tensors["entries"] > 1]
    last_ranks = np.maximum.reduceat(ranks[problem.axes["variable"]], firsts)
    return np.argsort(ranks)[last_ranks]


def _by_rank(variables: Integers, ranks: Integers) -> Integers:
    return variables[np.argsort(ranks[variables])]


def _factors(like: Any, variables: Integers, starts: Integers, divides: bool = False) -> Records:
    factors = np.zeros(len(variables), TENSOR)
    for field in ("source", "first_axis", "end_axis"):
        factors[field] = like[field]
    factors["consumer"], factors["source_start"], factors["divides"] = variables, starts, divides
    return factors


def _join(*parts: Records) -> Records:
    """As bytes: numpy would compare the records' fields one by one."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
