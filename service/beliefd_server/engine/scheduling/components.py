"""Unconnected parts of a problem. Sliced together, each would run for every slice of the rest."""

import numpy as np

from beliefd_server.engine.planning.plan import NO_TENSOR, Plan
from beliefd_server.engine.planning.problem import NOTHING_KEPT, Problem
from beliefd_server.engine.scheduling.slices import with_axes


def split(problem: Problem, plan: Plan, large: float) -> list[Problem]:
    """A part for each tree of the plan that has a table of so many entries, and one for the rest.

    The part with the kept variables, if there are any, comes first.
    """
    roots = list(range(len(plan.tensors)))
    for left, right, product in plan.steps[["left", "right", "product"]][::-1].tolist():
        roots[left] = roots[right] = roots[product]
    trees = np.array(roots)
    parts = np.where(np.isin(trees, trees[plan.tensors["entries"] >= large]), trees, NO_TENSOR)
    keeping = None if plan.result == NO_TENSOR else parts[plan.result]
    parts, tensors, problems = parts[: len(problem.tensors)], problem.tensors, []
    for part in sorted(set(parts.tolist()), key=lambda each: each != keeping):
        is_inside = np.repeat(parts == part, tensors["end_axis"] - tensors["first_axis"])
        inside = with_axes(problem._replace(tensors=tensors[parts == part]), is_inside)
        problems.append(inside if part == keeping else inside._replace(kept=NOTHING_KEPT))
    return problems
