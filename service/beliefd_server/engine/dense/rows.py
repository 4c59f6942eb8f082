"""The loop over a batch's rows: many at a time in vector lanes, or each with a plan of its own."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.dense.passes import backward, collect, forward
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED, fill
from beliefd_server.engine.dense.traceback import trace_best
from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.planning.plan import NO_TENSOR, Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    FROM_LIKELIHOODS,
    FROM_TABLES,
    SOFT,
    prune_and_slice,
)
from beliefd_server.jit.arrays import Floats, Integers, Stop, integer
from beliefd_server.jit.compiler import kernel, routine
from beliefd_server.jit.intrinsics import is_stopped, pointer

_ONE_BY_ONE = cast(bool, np.False_)
"""Not the literal, for which numba would compile the planner anew."""


class Rows(NamedTuple):
    variables: Integers
    states: NDArray[np.int32]
    """One line for each of `variables`, one column for each row.

    FREE is a blank, and SOFT minus an offset is a finding whose log-likelihoods start there.
    """
    weights: Floats
    """How much each row adds to the counts."""
    log_likelihoods: Floats = np.empty(0)
    """None is above zero."""


class Task(NamedTuple):
    """What is asked of every row."""

    graph: FactorGraph
    tables: Floats
    """Logarithms, if the task maximises."""
    order: Integers
    observed: Integers
    """What holds in all rows."""
    roles: Integers
    targets: Integers
    maximises: bool
    lanes: int
    """The rows that the plan takes at once. With 1, each row's evidence is sliced out instead."""


class Answers(NamedTuple):
    """Each but the first is empty unless the task asks for it."""

    log_totals: Floats
    """Minus infinity for a row that was not answered: it underflowed, or needed more memory."""
    probabilities: Floats
    """(rows, the targets' states)"""
    states: NDArray[np.int32]
    """(rows, variables)"""
    counts: Floats
    """Laid out like the tables, and added to."""


@kernel
def answer_rows(
    task: Task, plan: Plan, rows: Rows, answers: Answers, arena: Floats, stop: Stop
) -> None:
    """The arena ends with two blocks of `lanes` entries for each state."""
    block = task.graph.state_start[-1] * task.lanes
    posteriors, likelihoods = arena[-block:], arena[-2 * block : -block]
    for variables in (rows.variables, task.targets):
        for variable in variables:
            ones = pointer(likelihoods, task.graph.state_start[variable] * task.lanes)
            fill(
                ones, 0.0 if task.maximises else 1.0, task.graph.cardinality[variable] * task.lanes
            )
    observed, states = task.observed.copy(), np.empty(len(task.observed) + 1, np.int64)
    for first in range(0, len(answers.log_totals), task.lanes):
        if is_stopped(stop):
            return
        if task.lanes > 1 or len(rows.log_likelihoods):
            _set_likelihoods(task, rows, first, likelihoods)
        if task.lanes == 1:
            for line, variable in enumerate(rows.variables):
                observed[variable] = max(rows.states[line, first], SOFT)
            problem = prune_and_slice(task.graph, observed, task.roles, task.order[:0], integer(0))
            plan = build_plan(problem, task.order, _ONE_BY_ONE)
            if plan.entries > len(arena) - 2 * block:
                continue
        again = first > 0 and task.lanes > 1
        log_roots = forward(plan, arena, task.tables, likelihoods, task.maximises, again, stop)
        if log_roots == -np.inf:
            continue
        count = min(task.lanes, len(answers.log_totals) - first)
        weight = _read_totals(task, plan, arena, log_roots, rows.weights[first:], answers, first)
        if task.maximises:
            for lane in range(count):
                for variable in range(len(observed)):
                    states[variable] = max(observed[variable], 0)
                states[-1] = lane
                trace_best(plan, arena, task.maximises, states)
                for variable in range(answers.states.shape[1]):
                    answers.states[first + lane, variable] = states[variable]
            continue
        backward(plan, arena, task.maximises, weight, stop)
        if len(answers.counts):
            collect(plan, arena, integer(FROM_TABLES), answers.counts, task.maximises, stop)
        else:
            _clear_targets(task, observed, posteriors)
            collect(plan, arena, integer(FROM_LIKELIHOODS), posteriors, task.maximises, stop)
            _copy_targets(task, posteriors, answers.probabilities[first : first + count])


@routine
def _set_likelihoods(task: Task, rows: Rows, first: int, likelihoods: Floats) -> None:
    """A blank is a likelihood of ones. Lanes past the last row keep what they had."""
    allowed, ruled_out = (0.0, -np.inf) if task.maximises else (1.0, 0.0)
    count = min(task.lanes, rows.states.shape[1] - first)
    for line, variable in enumerate(rows.variables):
        seen = pointer(rows.states[line], first)
        for state in range(task.graph.cardinality[variable]):
            into = pointer(likelihoods, (task.graph.state_start[variable] + state) * task.lanes)
            for lane in range(count):
                into[lane] = allowed if (seen[lane] == state) | (seen[lane] < 0) else ruled_out
            for lane in range(count if len(rows.log_likelihoods) else 0):
                if seen[lane] <= SOFT:
                    given = rows.log_likelihoods[SOFT - seen[lane] + state]
                    into[lane] = given if task.maximises else math.exp(given)


@routine
def _read_totals(
    task: Task,
    plan: Plan,
    arena: Floats,
    log_roots: float,
    weights: Floats,
    answers: Answers,
    first: int,
) -> float:
    """Record each row's total, and seed the backward pass. Returns the answered rows' weight."""
    count, weight = min(task.lanes, len(weights)), 0.0
    if plan.result == NO_TENSOR:
        for lane in range(count):
            answers.log_totals[first + lane] = log_roots
            weight += weights[lane]
        return weight
    result = plan.tensors[plan.result]
    totals, seeds = pointer(arena, result.values), pointer(arena, result.gradient)
    if result.needs_gradient:
        fill(seeds, 0.0, task.lanes)
    for lane in range(count):
        if task.maximises:
            answers.log_totals[first + lane] = log_roots + totals[lane]
        elif totals[lane] >= SMALLEST_TRUSTED:
            answers.log_totals[first + lane] = log_roots + math.log(totals[lane])
            weight += weights[lane]
            if result.needs_gradient:
                seeds[lane] = weights[lane] / totals[lane]
    return weight


@routine
def _clear_targets(task: Task, observed: Integers, posteriors: Floats) -> None:
    """An observed target is in no tensor, so it gets its point mass here."""
    for target in task.targets:
        for state in range(task.graph.cardinality[target]):
            into = pointer(posteriors, (task.graph.state_start[target] + state) * task.lanes)
            fill(into, 1.0 if observed[target] == state else 0.0, task.lanes)


@routine
def _copy_targets(task: Task, posteriors: Floats, into: Floats) -> None:
    column = 0
    for target in task.targets:
        block = pointer(posteriors, task.graph.state_start[target] * task.lanes)
        cardinality = task.graph.cardinality[target]
        for lane in range(len(into)):
            total = 0.0
            for state in range(cardinality):
                total += block[state * task.lanes + lane]
            for state in range(cardinality):
                into[lane, column + state] = block[state * task.lanes + lane] / total
        column += cardinality
