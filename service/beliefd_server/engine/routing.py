"""The one place that chooses an algorithm, and the costs by which it does.

Queries call the `for_*` functions through this module, so a test can put another choice there.
"""

import heapq
from collections.abc import Iterable
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.circuits.circuit import count_work
from beliefd_server.engine.circuits.compiled import CompiledCircuit
from beliefd_server.engine.dense.rows import Rows
from beliefd_server.engine.factors.lowering import Factors, lower
from beliefd_server.engine.factors.two_slices import lower_two_slices
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.engine.model.findings import observing
from beliefd_server.engine.ordering.orders import quick_order
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.cost import cost_of
from beliefd_server.engine.planning.plan import Plan
from beliefd_server.engine.planning.planner import build_plan
from beliefd_server.engine.planning.problem import (
    NOTHING_KEPT,
    SOFT,
    SUM_STAGE,
    Problem,
    prune_and_slice,
    whole_problem,
)
from beliefd_server.engine.search.map_query import Attempt, MapQuery, Ranked
from beliefd_server.jit.arrays import Integers
from beliefd_server.network import Network
from beliefd_server.network.proposals import with_proposals
from beliefd_server.resources.job import Cost, Job, format_bytes

# Noisy variables.
LARGEST_NOISY_TABLE = 2**16  # entries; an MPE uses a noisy variable's full table up to this
_FEW_VARIABLES, _FEW_ENTRIES = 1_000, 20_000

# Circuits and plans, in nanoseconds. Evidence lets about half of a circuit's rows be skipped.
_PER_CIRCUIT_ROW = 0.45
_ANY_PLAN, _PLAN_PER_VARIABLE = 25_000, 60
_ROWS_OF_ANY_PLAN = _ANY_PLAN / _PER_CIRCUIT_ROW

# Searches, in nanoseconds.
_ANY_SEARCH, _SEARCH_PER_AXIS = 100_000.0, 600.0
LONGEST_ATTEMPT_NS = 4e9  # budgets grow so fast that all earlier attempts together take less
_PLAN_SHARE = 0.7  # a plan takes longer than its guess, and most attempts end well within theirs
_REPLAN = 8  # look for a better order again once an attempt's budget has grown by this factor

# Batches.
_LANES, _FEWER_LANES = 128, 32
_CACHE_ENTRIES = 2**22  # a larger arena runs at the speed of main memory
_LANE_DISCOUNT = 0.45  # rows are always innermost, so a plan over them never has to scatter
_ROWS_SAMPLED = 4
_PLANNING_PER_TENSOR, _PLANNING_PER_STEP, _WORTH_AN_ORDER = 40, 200, 300_000  # nanoseconds


class Purpose(IntEnum):
    """What a compiled model is for. They differ only where a network has noisy variables."""

    SUMS = 0
    MAXIMA = 1
    COUNTS = 2
    PARAMETERS = 3


class BatchRoute(NamedTuple):
    plan: Plan
    lanes: int
    """The rows that the plan takes at once. With 1, each row gets a plan of its own instead."""
    cost: Cost
    estimated_ns: float


def for_lowering(network: Network, purpose: Purpose) -> Factors:
    """Whether noisy variables become chains of helpers, or full tables.

    Chains keep a large network narrow. In a small one they are only more to do, maxima must sum
    them out first, and counts need the tables. Every worker chooses alike, as seeds depend on it.
    """
    if purpose == Purpose.PARAMETERS:
        return for_lowering(with_proposals(network), Purpose.SUMS)
    largest = (0, LARGEST_NOISY_TABLE, np.inf)[purpose]
    if network.is_dynamic:
        return lower_two_slices(network, largest)
    factors = lower(network, largest)
    is_small = len(factors.graph.cardinality) < _FEW_VARIABLES
    if purpose == Purpose.SUMS and len(factors.helpers.owners) and is_small:
        tabulated = lower(network, _FEW_ENTRIES / 10)
        if quick_order(whole_problem(tabulated.graph)).size < _FEW_ENTRIES:
            return tabulated
    return factors


def for_marginals(
    model: Model, observed: Integers, roles: Integers, job: Job
) -> CompiledCircuit | Plan:
    """The model's arithmetic circuit, or variable elimination where that is quicker."""
    circuit = model.circuit
    if circuit is None or circuit.cost.bytes > job.memory.limit:
        return plan_for(model, observed, roles, job)
    if circuit.cost.operations < _ROWS_OF_ANY_PLAN:
        return circuit
    planning_ns = _ANY_PLAN + _PLAN_PER_VARIABLE * model.count
    circuit_ns = count_work(circuit.arrays, observed, roles) * _PER_CIRCUIT_ROW
    if circuit_ns < 1.5 * planning_ns:
        return circuit
    plan = plan_for(model, observed, roles, job, circuit_ns)
    is_quicker = plan.estimated_ns + planning_ns / 2 < circuit_ns
    return plan if is_quicker and job.fits(cost_of(plan)) else circuit


def for_explanation(
    model: Model, evidence: Evidence, roles: Integers, top: int, job: Job, sums: bool
) -> CompiledCircuit | Plan | Ranked:
    """A circuit or a plan to run, or the finished answer of a branch and bound search.

    `sums` says that some variables are summed out (marginal MAP), which a circuit cannot do.
    """
    if not sums and model.circuit and model.circuit.cost.bytes <= job.memory.limit:
        return for_marginals(model, evidence.observed, roles, job)
    return _search_or_plan(MapQuery(model, evidence, roles, top, job))


def for_batch(model: Model, rows: Rows, roles: Integers, job: Job) -> BatchRoute | None:
    """One plan over many rows, or a plan for each. None makes each row a query of its own."""
    sliced = rows_sliced(model, rows, roles, job)
    together = rows_together(model, rows, roles, job, sliced.estimated_ns)
    if together.estimated_ns <= sliced.estimated_ns and job.fits(together.cost):
        return together
    return sliced if sliced.estimated_ns <= _WORTH_AN_ORDER * len(rows.weights) else None


def plan_for(
    model: Model, observed: Integers, roles: Integers, job: Job, fallback: float = np.inf
) -> Plan:
    problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
    return find_plan(problem, model.orders, job, fallback)


def rows_together(
    model: Model, rows: Rows, roles: Integers, job: Job, fallback: float = np.inf
) -> BatchRoute:
    """One plan with the row as its innermost axis, and the findings as likelihoods."""
    observed, states = model.blank.observed.copy(), model.state_start[-1]
    observed[rows.variables] = SOFT
    for lanes in (_LANES, _FEWER_LANES):
        runs = -(-len(rows.weights) // lanes)
        problem = prune_and_slice(model.graph, observed, roles, np.array([model.count]), lanes)
        plan = find_plan(problem, model.orders, job, fallback / runs, runs)
        if max(plan.entries, states * lanes) < _CACHE_ENTRIES:
            break
    cost = Cost(plan.operations * runs, cost_of(plan, 2 * states * lanes).bytes)
    return BatchRoute(plan, lanes, cost, _LANE_DISCOUNT * plan.estimated_ns * runs)


def rows_sliced(model: Model, rows: Rows, roles: Integers, job: Job) -> BatchRoute:
    """A plan for each row, with its evidence sliced out. A few rows give the estimated cost."""
    count, states, plans = len(rows.weights), model.state_start[-1], []
    for row in range(0, count, count // _ROWS_SAMPLED + 1):
        observed = observing(model, model.blank, rows.variables, rows.states[:, row]).observed
        problem = prune_and_slice(model.graph, observed, roles, NOTHING_KEPT, 0)
        plans.append(build_plan(problem, model.orders.whole.variables, False))
    estimated_ns = count * float(np.median(list(map(_ns_with_planning, plans))))
    room = 8 * np.median([plan.entries for plan in plans]) + 2**16
    size = max(min(8.0 * (room + 2 * states), job.memory.limit), 16.0 * states)
    return BatchRoute(plans[0], 1, Cost(estimated_ns, size), estimated_ns)


def _ns_with_planning(plan: Plan) -> float:
    planning = _PLANNING_PER_TENSOR * len(plan.tensors) + _PLANNING_PER_STEP * len(plan.steps)
    return plan.estimated_ns + planning


def _search_or_plan(query: MapQuery) -> Ranked | Plan:
    """A plan's cost is known beforehand, and a search's is not.

    So searches are tried with rising budgets, while the plan would take longer than the next.
    """
    model, evidence, roles, _, job = query

    def beats(plan: Plan, nanoseconds: float) -> bool:
        return plan.estimated_ns <= nanoseconds and job.fits(cost_of(plan))

    problem = prune_and_slice(model.graph, evidence.observed, roles, NOTHING_KEPT, 0)
    stakes = _ANY_SEARCH + _SEARCH_PER_AXIS * len(problem.axes)
    plan = find_plan(problem, model.orders, job, stakes)
    if beats(plan, stakes):
        return plan

    for attempt in _attempts(query, problem):
        if attempt.budget_ns > LONGEST_ATTEMPT_NS:
            break
        if attempt.budget_ns > _REPLAN * stakes:
            stakes = attempt.budget_ns
            plan = find_plan(problem, model.orders, job, stakes)
        if beats(plan, _PLAN_SHARE * attempt.budget_ns):
            break
        if ranked := attempt.run():
            return ranked

    if not beats(plan, 2 * stakes):
        plan = find_plan(problem, model.orders, job)
    if not job.fits(cost := cost_of(plan)):
        raise QueryTooLargeError(
            f"the exact explanation needs about {format_bytes(cost.bytes)} of memory and "
            f"{cost.operations:.1e} operations, the limit is {format_bytes(job.memory.limit)}, "
            "and a search with bounds could not prove any the best; explain fewer variables, "
            "observe more, or raise the server's --query-memory"
        )
    return plan


def _attempts(query: MapQuery, problem: Problem) -> Iterable[Attempt]:
    """By rising budget. Few queries get here, so start-up does not pay for these imports."""
    from beliefd_server.engine.search.and_or import and_or_attempts
    from beliefd_server.engine.search.conditioning import conditioning_attempts

    kinds = [and_or_attempts(query, problem)]
    if (problem.stage[problem.axes["variable"]] == SUM_STAGE).any():
        kinds.append(conditioning_attempts(query, problem))
    return heapq.merge(*kinds, key=attrgetter("budget_ns"))
