"""Compiling or loading the kernels before a caller has to wait for them."""

from functools import cache

import numpy as np

from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.engine import Engine
from beliefd_server.engine.ordering.orders import NEVER_STOP
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.recycling import recycle
from beliefd_server.jit.kernel_cache import is_cached
from beliefd_server.network import Network, Table, Variable
from beliefd_server.resources.job import Job


def kernels_are_cached() -> bool:
    return is_cached(build_plan) and is_cached(recycle) and is_cached(count_work)


@cache
def warm_up() -> None:
    """The kernels of single queries."""
    engine = _tiny_engine()
    # An intervention makes the engine plan, where it would use the circuit.
    for each in (engine, engine.intervened({"A": "a"})):
        each.posterior(None, {"B": "a"})
        each.mpe({"B": "a"})
    model = engine.summing.model
    recycle(model.plan(model.whole_problem(), Job()))
    if model.listed:
        count_work(model.listed.circuit, engine.summing.blank.observed, model.roles([], 0))


@cache
def warm_up_bounds() -> None:
    """The kernels of explanations in networks too wide for a circuit."""
    from beliefd_server.engine.search.warming import warm_up_search

    warm_up_search(_tiny_engine())


def warm_up_rest() -> None:
    """The kernels that a server can compile once it is answering."""
    engine = _tiny_engine()
    engine.posterior_batch(["A"], [1], [[0, 1]])
    warm_up_bounds()
    model = engine.summing.model
    refine_order(model.whole_problem(), model.order.variables, 0, 1, NEVER_STOP)


def _tiny_engine() -> Engine:
    cause = Variable("A", ("a", "b"), (), Table(np.full(2, 0.5)))
    return Engine(Network([cause, Variable("B", ("a", "b"), ("A",), Table(np.full((2, 2), 0.5)))]))
