"""The most probable explanations, of all variables or of some."""

import time
from collections.abc import Sequence
from functools import partial
from math import inf

import numpy as np

from beliefd.errors import DeadlineExceededError, QueryTooLargeError
from beliefd_server.engine import routing
from beliefd_server.engine.circuits.circuit import circuit_mpe
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.circuits.running import run_circuit
from beliefd_server.engine.dense.traceback import trace_best
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.elimination import ZeroTotalError, eliminate
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.search.best_so_far import BestSoFar
from beliefd_server.engine.search.map_query import MapQuery, Ranked
from beliefd_server.engine.search.top_k import rank_circuit, rank_plan
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Network
from beliefd_server.resources.job import Job

_BYTES_PER_STATE = 48  # each explanation holds a state for every variable, and a circuit's choices
_WORTH_COUNTING = 2**22
_LEAST_MARGIN, _MOST_MARGIN = 0.2, 1.0  # seconds before the deadline
_MARGIN_SHARE = 0.05
_MARGIN_PER_VARIABLE = 3e-6  # building a plan cannot be interrupted

# Each saves a twentieth of a tiny query.
_make_query = partial(tuple.__new__, MapQuery)
_INT64 = np.dtype(np.int64)


class Explanation:
    __slots__ = ("_network", "log_bound", "log_joint", "states", "variables")

    def __init__(
        self,
        network: Network,
        variables: Sequence[int],
        states: Integers,
        log_joint: float,
        log_bound: float | None = None,
    ) -> None:
        self._network, self.variables, self.states = network, variables, states
        self.log_joint = log_joint
        """ln P(assignment, evidence)."""
        self.log_bound = log_bound
        """None if it is proved to have its rank. Else no log joint is above this."""

    @property
    def assignment(self) -> dict[str, str]:
        variables = map(self._network.variables.__getitem__, self.variables)
        pairs = zip(variables, self.states.tolist(), strict=True)
        return {variable.name: variable.states[state] for variable, state in pairs}


def best_states(
    model: Model, evidence: Evidence, roles: Integers, job: Job
) -> tuple[Integers, float]:
    """The state of each variable, and ln P(states, evidence). Helpers are summed out first."""
    sums = model.has_helpers
    route = routing.for_explanation(_make_query((model, evidence, roles, 1, job)), sums)
    if isinstance(route, CompiledCircuit):
        states = np.empty(model.count, _INT64)
        inputs = route.log_maxima, evidence.observed, evidence.log_likelihoods, roles
        log_joint = run_circuit(circuit_mpe, route, inputs, states, job) + evidence.log_scale
    elif isinstance(route, Plan):
        states = np.maximum(evidence.observed, 0)
        with eliminate(model, route, evidence, job, not sums) as (arena, in_logs, log_joint):
            trace_best(route, arena, in_logs, states)
    elif len(route.states):
        states, log_joint = route.states[0], float(route.log_joints[0])
    else:
        raise ZeroTotalError
    if log_joint == -inf:
        raise ZeroTotalError
    return states, log_joint


def ranked_states(query: MapQuery, sums: bool, must_prove: bool = True) -> Ranked:
    """`sums` says that some variables, helpers included, are not maximised."""
    rank = _rank if must_prove else _rank_in_time
    size = _BYTES_PER_STATE * query.top * query.model.count
    if size < _WORTH_COUNTING:
        return rank(query, sums)
    with query.job.hold(size):
        return rank(query, sums)


def _rank_in_time(query: MapQuery, sums: bool) -> Ranked:
    """The proved answer, or else the best that is found while there is still time to send it."""
    best, left = BestSoFar(query), query.job.deadline - time.monotonic()
    margin = min(_LEAST_MARGIN + _MARGIN_SHARE * left, _MOST_MARGIN)
    margin = min(margin + _MARGIN_PER_VARIABLE * query.model.count, left / 3)
    try:
        with query.job.stopping_early(margin):
            return _rank(query, sums, best)
    except (DeadlineExceededError, QueryTooLargeError):
        query.job.check()
        if not len(best.found.states):
            raise
    return best.answer()


def _rank(query: MapQuery, sums: bool, best: BestSoFar | None = None) -> Ranked:
    ranked = routing.for_explanation(query, sums, best)
    if isinstance(ranked, CompiledCircuit):
        ranked = _rank_on_circuit(query, ranked)
    elif isinstance(ranked, Plan):
        # Sums are far quicker in plain numbers, and maxima no slower in logarithms.
        ranked = _rank_on_plan(query, ranked, in_logs=not sums)
    if not len(ranked.states):
        raise ZeroTotalError
    return ranked


def _rank_on_circuit(query: MapQuery, circuit: CompiledCircuit) -> Ranked:
    _, evidence, roles, _, job = query
    states, losses = query.blank()
    inputs = circuit.log_maxima, evidence.observed, evidence.log_likelihoods, roles
    count = int(run_circuit(rank_circuit, circuit, inputs, (states, losses, job.stop), job))
    job.check()
    return Ranked(states[:count], evidence.log_scale - losses[:count])


def _rank_on_plan(query: MapQuery, plan: Plan, in_logs: bool) -> Ranked:
    model, evidence, _, _, job = query
    states, losses = query.blank()
    with eliminate(model, plan, evidence, job, in_logs) as (arena, in_logs, log_joint):
        count = rank_plan(plan, arena, in_logs, states, losses, job.stop)
    ranked = Ranked(states[:count], log_joint - losses[:count])
    return ranked if in_logs or query.trusts(ranked) else _rank_on_plan(query, plan, True)
