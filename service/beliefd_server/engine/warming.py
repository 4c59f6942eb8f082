"""Tiny queries that make numba compile or load the engine's kernels."""

from dataclasses import replace
from functools import cache

import numpy as np

from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.factors.lowering import lower
from beliefd_server.engine.model.compiled import Model, compile_model
from beliefd_server.engine.model.summation import sum_slices
from beliefd_server.engine.planning.problem import MAXIMISED, TARGET, whole_problem
from beliefd_server.engine.planning.recycling import recycle
from beliefd_server.engine.queries.marginals import marginals
from beliefd_server.engine.queries.mpe import best_states, ranked_states
from beliefd_server.engine.routing import plan_for
from beliefd_server.engine.scheduling.recomputation import recomputing
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import MapQuery
from beliefd_server.network import Network, Table, Variable
from beliefd_server.resources.job import Job


def tiny_network() -> Network:
    cause = Variable("A", ("a", "b"), (), Table(np.full(2, 0.5)))
    return Network([cause, Variable("B", ("a", "b"), ("A",), Table(np.full((2, 2), 0.5)))])


@cache
def warm_single_queries() -> None:
    model, job = _tiny_model(), Job()
    targets = model.roles([0], TARGET)
    for each in (model, replace(model, circuit=None)):
        marginals(each, model.blank, targets, job)
        best_states(each, model.blank, model.all_maximised, job)
    recycle(plan_for(model, model.blank.observed, targets, job))
    assert model.circuit
    count_work(model.circuit.arrays, model.blank.observed, targets)


@cache
def warm_searches() -> None:
    """For the top k, and explanations in networks too wide for a circuit."""
    from beliefd_server.engine.search.and_or import and_or_attempts  # not for start-up
    from beliefd_server.engine.search.soft_arcs import soft_arc_attempts

    model = _tiny_model()
    query = MapQuery(model, model.blank, model.all_maximised, 2, Job())
    problem = whole_problem(model.graph, MAXIMISED)
    for attempts in and_or_attempts, soft_arc_attempts:
        next(attempts(query, problem, BestSoFar(query))).run()
    for sums in (False, True):
        ranked_states(query, sums)


@cache
def warm_schedules() -> None:
    """For heavy posteriors and joints."""
    model, job = _tiny_model(), Job()
    plan = plan_for(model, model.blank.observed, model.roles([0], TARGET), job)
    schedule = recomputing(plan, job.room(), job.stop)
    assert schedule
    sum_slices(model, [schedule], model.blank, job)


def _tiny_model() -> Model:
    network = tiny_network()
    return compile_model(network, lower(network), None)
