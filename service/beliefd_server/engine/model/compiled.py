"""The compiled model: all that a query needs of a network, static or dynamic."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from beliefd_server.engine.circuits.compiled import CompiledCircuit, compile_circuit
from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.factors.lowering import Factors, Helpers, Interface
from beliefd_server.engine.factors.tables import AT_START, IN_LOGS, Tables
from beliefd_server.engine.factors.two_slices import overwritten
from beliefd_server.engine.model.actions import Action
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.names import Names
from beliefd_server.engine.ordering.orders import (
    HOPELESS_SIZE,
    OrderCache,
    SharedOrder,
    improved_order,
)
from beliefd_server.engine.ordering.policy import KnownOrders, first_order
from beliefd_server.engine.ordering.sweep import arrival_ranks
from beliefd_server.engine.planning.problem import FREE, MAXIMISED, whole_problem
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.network import Network
from beliefd_server.resources.job import Job

_NO_STATE = 2**30


@dataclass(frozen=True, eq=False)
class Model:
    """It never changes. `do`, new tables and a better order each give another that shares parts."""

    network: Network
    names: Names
    graph: FactorGraph
    tables: Tables
    helpers: Helpers
    interface: Interface
    count: int
    """The variables, helpers included."""
    state_start: list[int]
    """`graph.state_start` as a list, which Python indexes faster."""
    orders: KnownOrders
    circuit: CompiledCircuit | None
    blank: Evidence
    """No findings: the forced states alone."""
    forced: Mapping[int, int] = field(default_factory=dict)
    """The state that `do` gives each of its variables."""

    @cached_property
    def has_helpers(self) -> bool:
        return len(self.helpers.owners) > 0

    @cached_property
    def all_maximised(self) -> Integers:
        return self.roles(slice(len(self.network.variables)), MAXIMISED)

    @cached_property
    def log_floors(self) -> Floats:
        """ln of the smallest entry above zero in each table of a dynamic model, at any step."""
        logs = self.tables.by_step[IN_LOGS::AT_START]
        possible = logs.min(axis=0, where=logs > -np.inf, initial=0)
        return np.minimum.reduceat(possible, self.graph.table_start[:-1])

    @property
    def nbytes(self) -> int:
        return sum(
            part.nbytes for part in (*self.graph, self.tables, self.circuit) if part is not None
        )

    def roles(self, variables: Integers | list[int] | slice = slice(0), role: int = 0) -> Integers:
        """An array with `role` (TARGET, COUNTED or MAXIMISED) at these variables, else 0."""
        roles = np.zeros(self.count, np.int64)
        roles[variables] = role
        return roles

    def with_tables(self, tables: Tables) -> Self:
        """Without the circuit: it omits products that were zero, and may no longer be."""
        return replace(self, tables=tables, circuit=None)

    def intervened(self, actions: Mapping[int, Action]) -> Self:
        """These variables have these states or distributions, whatever their parents.

        In a dynamic network they have them at every step.
        """
        states = {at: action for at, action in actions.items() if isinstance(action, int)}
        chances = {at: action for at, action in actions.items() if not isinstance(action, int)}
        if self.tables.at_start is not None:
            # A step's findings vary, so here each variable stays in the graph, as a point mass.
            lengths = self.graph.cardinality
            chances |= {at: np.eye(1, lengths[at], state) for at, state in states.items()}
            return replace(self._drawing(chances), forced={**self.forced, **states})
        return (self._drawing(chances) if chances else self)._forcing(states)

    def _drawing(self, chances: Mapping[int, Floats]) -> Self:
        """Every row of these variables' tables is the same, so their parents have no effect."""
        values, at_start = self.tables.values, self.tables.at_start
        tables = Tables(
            overwritten(self.graph, values, chances),
            None if at_start is None else overwritten(self.graph, at_start, chances),
        )
        # Nor does a noisy one's absence say any more that its helpers are absent.
        owners, absent = self.helpers
        helpers = Helpers(owners, np.where(np.isin(owners, list(chances)), _NO_STATE, absent))
        return replace(self.with_tables(tables), helpers=helpers)

    def _forcing(self, states: Mapping[int, int]) -> Self:
        forced = {**self.forced, **states}
        cut, observed = self.graph.cut.copy(), self.blank.observed.copy()
        cut[list(states)], observed[list(states)] = True, list(states.values())
        graph, blank = self.graph._replace(cut=cut), self.blank._replace(observed=observed)
        return replace(self, graph=graph, blank=blank, circuit=None, forced=forced)

    def with_better_order(self, seconds: float, job: Job) -> Self:
        """The better of this order and the cached one, refined by local search unless final."""
        whole, (own, cache, _) = whole_problem(self.graph), self.orders
        shared = SharedOrder(whole, cache)
        order = min(shared.load() or own, own, key=lambda each: each.size)
        if not order.is_final:
            shared.save(improved := improved_order(whole, order, seconds, job.stop))
            order = min(improved, order, key=lambda each: each.size)
        circuit = self.circuit
        if order.size < own.size and (
            new := compile_circuit(self.graph, self.tables, order.variables)
        ):
            circuit = min(new, circuit or new, key=lambda each: each.cost.operations)
        return replace(self, orders=self.orders._replace(whole=order), circuit=circuit)


def compile_model(network: Network, factors: Factors, cache: OrderCache | None) -> Model:
    """With the cache's order, or else that of a quick search."""
    graph, whole = factors.graph, whole_problem(factors.graph)
    shared, arrivals = SharedOrder(whole, cache), arrival_ranks(graph)
    if (order := shared.load()) is None:
        shared.save(order := first_order(graph, len(network.variables), whole, arrivals))
    count, states = len(graph.cardinality), graph.state_start[-1]
    has_hope = order.size < HOPELESS_SIZE
    return Model(
        network=network,
        names=Names(network, count),
        graph=graph,
        tables=factors.tables,
        helpers=factors.helpers,
        interface=factors.interface,
        count=count,
        state_start=graph.state_start.tolist(),
        orders=KnownOrders(order, cache, arrivals),
        circuit=compile_circuit(graph, factors.tables, order.variables) if has_hope else None,
        blank=Evidence(np.full(count, FREE), np.ones(states), np.zeros(states), 0.0),
    )
