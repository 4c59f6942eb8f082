"""Slicing (cutset conditioning): fix some variables, and sum over their states in an outer loop."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.problem import KEPT_STAGE, Problem
from beliefd_server.jit.arrays import Floats, Integers

_FREE_OVERHEAD = 0.05  # in ln of the time; among nearly free slices the memory saved decides


class Slices(NamedTuple):
    lengths: tuple[int, ...]
    """The number of states of each fixed variable."""
    strides: tuple[Integers, ...]
    """For each, its stride in the source of every input."""

    @property
    def number(self) -> int:
        return math.prod(self.lengths)

    def shifts(self, inputs: int) -> Iterator[Integers]:
        """For each slice, how far each of a plan's inputs lies from the first slice's."""
        for states in product(*map(range, self.lengths)):
            shifts = np.zeros(inputs, np.int64)
            for state, strides in zip(states, self.strides, strict=True):
                shifts[: len(strides)] += state * strides
            yield shifts


UNSLICED = Slices((), ())


def fix(problem: Problem, slices: Slices, variable: int) -> tuple[Problem, Slices]:
    """The problem with a variable in its first state, and the slices with all its states."""
    tensors, axes = problem.tensors.copy(), problem.axes
    is_fixed = axes["variable"] == variable
    owners = np.searchsorted(tensors["end_axis"], np.flatnonzero(is_fixed), "right")
    strides, length = np.zeros(len(tensors), np.int64), int(axes["length"][is_fixed][0])
    strides[owners] = axes["stride"][is_fixed]
    tensors["entries"][owners] //= length
    smaller = with_axes(problem._replace(tensors=tensors), ~is_fixed)
    return smaller, Slices((*slices.lengths, length), (*slices.strides, strides))


def with_axes(problem: Problem, stays: NDArray[np.bool_]) -> Problem:
    tensors, staying_before = problem.tensors.copy(), np.append(0, np.cumsum(stays))
    for end in ("first_axis", "end_axis"):
        tensors[end] = staying_before[tensors[end]]
    return problem._replace(tensors=tensors, axes=problem.axes[stays])


def best_to_fix(problem: Problem, plan: Plan) -> int | None:
    """The variable that shrinks the largest tensors most, for the work that its slices repeat."""
    count, tensors, steps = len(problem.stage), plan.tensors, plan.steps
    lengths = np.ones(count)
    lengths[problem.axes["variable"]] = problem.axes["length"]
    lengths[problem.stage == KEPT_STAGE] = 1
    if (lengths == 1).all():
        return None

    def share_with(weights: Floats, first_axes: Integers, end_axes: Integers) -> Floats:
        owners, axes = _spans(first_axes, end_axes)
        totals = np.bincount(plan.axes["variable"][axes], weights[owners], count)
        return totals.astype(np.float64) / float(weights.sum())

    sizes, products = tensors["entries"].astype(float), steps["product"]
    memory = share_with(sizes**2, tensors["first_axis"], tensors["end_axis"])
    work = sizes[products] * steps["summed_entries"]
    time = share_with(work, tensors["first_axis"][products], steps["end_summed"])
    saved = -np.log1p(-memory * (1 - lengths**-2))
    repeated = np.log(time + (1 - time) * lengths)
    return int(np.argmax(np.where(lengths > 1, saved / (repeated + _FREE_OVERHEAD), -1)))


def order_of(plan: Plan, stage: Integers) -> Integers:
    """The variables as its steps eliminate them, and within a step by their stage."""
    steps, axes = _spans(plan.tensors["end_axis"][plan.steps["product"]], plan.steps["end_summed"])
    variables = plan.axes["variable"][axes]
    order: Integers = variables[np.lexsort((stage[variables], steps))]
    return order


def _spans(firsts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """Every position within these ranges, and before that the index of its range."""
    counts = ends - firsts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (ends - np.cumsum(counts))[owners]
