"""A compiled model: flat tables, the best order known for them, and plans made to measure."""

import copy
from functools import cache, partial
from typing import Self

import numpy as np

from beliefd_server.engine.circuits.compiled import CompiledCircuit, compile_circuit
from beliefd_server.engine.factors.graph import FactorGraph, logarithms
from beliefd_server.engine.factors.lowering import Lowered
from beliefd_server.engine.ordering.greedy import greedy_order
from beliefd_server.engine.ordering.orders import (
    Order,
    OrderCache,
    SharedOrder,
    improved_order,
    quick_order,
)
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    FREE,
    NOTHING_KEPT,
    TARGET,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.planning.recycling import recycle
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost, Job

_SEARCH_PER_AXIS = 280.0  # nanoseconds for one greedy pass and its plan
_SEARCH_SHARE = 0.25  # of a plan's time may go into looking for a better one
_WORTH_RECYCLING = 2**16
_FAR_TOO_LARGE = 1e20
_MOST_ATTEMPTS = 16
_LONGEST_SEARCH = 0.5e9
_WORTH_SHARING = 1e8  # a plan this slow gets a real search, whose result is cached


class Model:
    def __init__(self, lowered: Lowered, orders: OrderCache | None) -> None:
        self.graph, self.tables, self.helpers = lowered.graph, lowered.tables, lowered.helpers
        self.chains = set(self.helpers.owners.tolist())
        """The noisy variables that have helpers."""
        self.count = len(self.graph.cardinality)
        """The variables, helpers included."""
        self.state_start: list[int] = self.graph.state_start.tolist()
        self._cache = orders
        self._log_tables = cache(partial(logarithms, self.tables))
        whole = self.whole_problem()
        self._shared = SharedOrder(whole, orders)
        order = self._shared.load()
        self.searched = order is None
        if order is None:
            order = quick_order(whole)
            self._shared.save(order)
        self.order = order
        self.listed: CompiledCircuit | None = compile_circuit(
            self.graph, self.tables, order.variables
        )

    @property
    def log_tables(self) -> Floats:
        return self._log_tables()

    @property
    def nbytes(self) -> int:
        arrays = sum(array.nbytes for array in (*self.graph, self.tables, self.tables))
        return arrays + (self.listed.nbytes if self.listed else 0)

    def roles(self, variables: Integers | list[int] | slice, role: int) -> Integers:
        roles = np.zeros(self.count, np.int64)
        roles[variables] = role
        return roles

    def whole_problem(self) -> Problem:
        return whole_problem(self.graph)

    def split_tables(self, flat: Floats) -> list[Floats]:
        """Views of an array that is laid out like the tables, each in its table's shape."""
        shapes = np.split(
            self.graph.cardinality[self.graph.families], self.graph.family_start[1:-1]
        )
        parts = np.split(flat, self.graph.table_start[1:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def plan(self, problem: Problem, job: Job, fallback: float = np.inf, runs: int = 1) -> Plan:
        """Use the model's order, and look for a better one for as long as that may pay.

        `fallback` is the effort of the caller's other way, and `runs` how often the plan will run.
        """
        best = build_plan(problem, self.order.variables, False)
        attempt_effort = _SEARCH_PER_AXIS * len(problem.axes) + 5_000
        bound, first = np.inf, best
        for attempt in range(_MOST_ATTEMPTS):
            gave_up = best.operations == np.inf
            is_spent = (attempt + 1) * attempt_effort > _affordable(best, fallback, runs)
            if is_spent and (attempt or not gave_up):
                break
            if attempt >= 2 and best is first:
                break  # the model's order came from a long search, and still suits
            variables, size = greedy_order(problem, attempt, bound, job.stop)
            if _FAR_TOO_LARGE < size < np.inf and gave_up:
                return _refused(best, size)
            if size < bound:
                bound = size
                best = _cheaper(best, build_plan(problem, variables, False), job)
        is_last_resort = fallback == np.inf and not job.fits(cost_of(best))
        if min(best.effort, fallback) * runs > _WORTH_SHARING or is_last_resort:
            seconds = _affordable(best, fallback, runs) / 1e9
            best = _cheaper(best, self._searched_plan(problem, seconds, job), job)
        return best

    def improve_order(self, seconds: float, job: Job) -> None:
        self.refresh_order()
        if not self.order.is_final:
            order = improved_order(self.whole_problem(), self.order, seconds, job.stop)
            self._shared.save(order)
            self._adopt(order)

    def refresh_order(self) -> None:
        if order := self._shared.load():
            self._adopt(order)

    def with_tables(self, tables: Floats) -> Self:
        derived = self._derived()
        derived.tables = tables
        derived._log_tables = cache(partial(logarithms, tables))
        return derived

    def with_cuts(self, variables: list[int]) -> Self:
        derived = self._derived()
        derived.graph = self.graph._replace(cut=self.graph.cut.copy())
        derived.graph.cut[variables] = True
        return derived

    def _derived(self) -> Self:
        """New numbers can bring dropped products back to life, so the circuit stays behind."""
        derived = copy.copy(self)
        derived.listed = None
        return derived

    def _adopt(self, order: Order) -> None:
        """Queries in flight are safe: an order and a circuit are each right on their own."""
        is_better = order.size < self.order.size
        if is_better or order.size == self.order.size:
            self.order = order
        if is_better:
            listed = compile_circuit(self.graph, self.tables, order.variables)
            if listed and not (
                self.listed and self.listed.cost.operations < listed.cost.operations
            ):
                self.listed = listed

    def _searched_plan(self, problem: Problem, seconds: float, job: Job) -> Plan:
        shared = SharedOrder(problem, self._cache)
        order = shared.load()
        if order is None:
            order = quick_order(problem, job.stop)
            job.check()
            order = improved_order(problem, order, seconds, job.stop)
            job.check()
            shared.save(order)
        plan = build_plan(problem, order.variables, False)
        return _refused(plan, order.size) if plan.operations == np.inf else plan


def whole_problem(graph: FactorGraph) -> Problem:
    """All marginals without evidence: every other problem is a part of this one."""
    count = len(graph.cardinality)
    return prune_and_slice(graph, np.full(count, FREE), np.full(count, TARGET), NOTHING_KEPT, 0)


def _refused(plan: Plan, size: float) -> Plan:
    """Planning gave up early, but the refusal should still tell the size."""
    entries = max(int(size), plan.entries)
    return plan._replace(entries=entries, largest_table=entries, operations=size)


def recycled(plan: Plan) -> Plan:
    """The plan in less memory, for a caller that reads nothing but its inputs' posteriors."""
    if plan.entries < _WORTH_RECYCLING or plan.effort == np.inf:
        return plan
    return plan._replace(entries=recycle(plan))


def cost_of(plan: Plan, extra_entries: int = 0) -> Cost:
    return Cost(plan.operations, 8.0 * (plan.entries + extra_entries), plan.largest_table)


def _affordable(plan: Plan, fallback: float, runs: int) -> float:
    return min(min(plan.effort, fallback) * runs * _SEARCH_SHARE, _LONGEST_SEARCH)


def _cheaper(first: Plan, second: Plan, job: Job) -> Plan:
    def rank(plan: Plan) -> tuple[bool, float, float]:
        return not job.fits(cost_of(plan)), plan.effort, plan.operations

    return min(first, second, key=rank)
