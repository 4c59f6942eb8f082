"""A plan that maximises some variables too early, before sums that depend on them.

That keeps its tables small and makes its total an upper bound. The bound tightens with every early
variable that is given a state, and is exact once all of them have one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.ordering.policy import repeatable_order
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    MAX_STAGE,
    NOTHING_KEPT,
    SOFT,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.jit.arrays import Integers
from beliefd_server.resources.job import Job

_WIDEST = 40  # no table has more axes


class Relaxation(NamedTuple):
    plan: Plan
    """Each early variable has a likelihood in it, through which it is given a state."""
    early: list[int]
    rest: Plan
    """The same, to trace back the other maximised variables alone."""


def unconstrained_order(query: MapQuery, problem: Problem) -> tuple[Integers, float]:
    """A good order if maxima could come at any time, and the nanoseconds that it takes."""
    free = _without_stages(problem)
    orders = repeatable_order(free, query.job).variables, query.model.orders.whole.variables
    times = [build_plan(free, order, True).estimated_ns for order in orders]
    return orders[np.argmin(times)], min(times)


def relax(query: MapQuery, problem: Problem, order: Integers, most_entries: int) -> Relaxation:
    """Follow an unconstrained order, but put off each maximum for as long as tables stay small."""
    model, evidence, roles, _, job = query
    graph = _Graph(problem, model.graph.cardinality.tolist())
    graph.follow(order.tolist(), most_entries, job)
    observed = evidence.observed.copy()
    observed[graph.early] = SOFT
    relaxed = _without_stages(prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0))
    plan = build_plan(relaxed, np.array(graph.order, np.int64), True)

    is_maximised = problem.stage == MAX_STAGE
    is_late = is_maximised.copy()
    is_late[graph.early] = False
    return Relaxation(maximising(plan, is_maximised), graph.early, maximising(plan, is_late))


def maximising(plan: Plan, variables: NDArray[np.bool_]) -> Plan:
    """A plan that sums out one variable at a time, with maxima for these."""
    steps = plan.steps.copy()
    eliminated = plan.axes["variable"][steps["end_summed"] - 1]
    steps["maximises"] = (steps["summed_entries"] > 1) & variables[eliminated]
    return plan._replace(steps=steps)


def _without_stages(problem: Problem) -> Problem:
    return problem._replace(stage=np.zeros_like(problem.stage))


class _Graph:
    """The graph under elimination. Each variable's clique is itself and its neighbours."""

    def __init__(self, problem: Problem, cardinality: list[int]) -> None:
        self.order: list[int] = []
        self.early: list[int] = []
        self._cardinality = cardinality
        self._maximised = set(np.flatnonzero(problem.stage == MAX_STAGE).tolist())
        self._cliques: dict[int, set[int]] = {}
        variables = problem.axes["variable"].tolist()
        for first, end in problem.tensors[["first_axis", "end_axis"]].tolist():
            for variable in variables[first:end]:
                self._cliques.setdefault(variable, set()).update(variables[first:end])

    def follow(self, order: list[int], most_entries: int, job: Job) -> None:
        waiting: set[int] = set()
        for variable in filter(self._cliques.__contains__, order):
            if variable in self._maximised:
                waiting.add(variable)
                continue
            while self._entries(variable) > most_entries and (
                due := waiting & self._cliques[variable]
            ):
                # Many at once where there are very many, or a hub would take quadratic time.
                for early in sorted(due, key=self._entries)[: max(1, len(due) - _WIDEST)]:
                    waiting.remove(early)
                    self._eliminate(early)
            self._eliminate(variable)
            job.check()
        self.order += [variable for variable in order if variable in waiting]

    def _entries(self, variable: int) -> float:
        clique = self._cliques[variable]
        if len(clique) > _WIDEST:
            return math.inf
        return math.prod(map(self._cardinality.__getitem__, clique))

    def _eliminate(self, variable: int) -> None:
        clique = self._cliques.pop(variable)
        self.order.append(variable)
        if variable in self._maximised and not clique <= self._maximised:
            self.early.append(variable)
        clique.remove(variable)
        for neighbour in clique:
            self._cliques[neighbour] |= clique
            self._cliques[neighbour].remove(variable)
