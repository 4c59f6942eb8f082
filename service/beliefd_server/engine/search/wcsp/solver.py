"""From a query's problem to a cost function network in a leased arena, and back."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from beliefd.errors import DeadlineExceededError
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, Problem
from beliefd_server.engine.search.map_query import MapQuery, Ranked
from beliefd_server.engine.search.ranking import DEVIATION
from beliefd_server.engine.search.wcsp.branching import OUT_OF_ROOM, OUT_OF_WORK, explore
from beliefd_server.engine.search.wcsp.simplifying import MOST_AXES
from beliefd_server.engine.search.wcsp.solutions import Found
from beliefd_server.engine.search.wcsp.stack import (
    ARC,
    FUNCTION,
    MEMBER,
    NODE,
    NONE,
    VARIABLE,
    Stack,
)
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Cost

_LARGEST_MESSAGE = 8  # entries; larger ones slow the sweeps by more than they tighten them
_PER_WORK = 2.0  # nanoseconds
_NS_PER_COPY = 75  # for each axis: the longer a search may take, the deeper it can go
_FEWEST_COPIES, _MOST_COPIES = 16, 4096


class Outcome(NamedTuple):
    status: int
    """How `explore` ended."""
    found: Ranked
    log_bound: float
    """No assignment that is missing from `found`, and would belong there, is above this."""


def minimise_costs(query: MapQuery, problem: Problem, known: Ranked, budget_ns: float) -> Outcome:
    """Maximise over all the problem's variables, whatever their stage, improving on `known`."""
    model, evidence, _, top, job = query
    variables = np.unique(problem.axes["variable"])
    variables = variables[np.argsort(model.orders.arrivals[variables])]
    logs = model.tables.logs, evidence.log_likelihoods
    longest = int(problem.axes["length"].max(initial=1))
    largest = max(int(problem.tensors["entries"].max(initial=1)), _LARGEST_MESSAGE * longest)

    # The bytes of the functions, arcs, members and costs: for each copy of the problem, and once.
    counts = len(problem.tensors), len(problem.axes), len(variables)
    widths = np.array([FUNCTION.itemsize, ARC.itemsize, MEMBER.itemsize, 8])
    each = widths * [*counts, problem.tensors["entries"].sum() + 1]
    once = each + widths * [2, 4 * MOST_AXES, 0, sum(map(len, logs)) + 2 * largest]
    wanted = np.clip(budget_ns / _NS_PER_COPY / (counts[1] + 1), _FEWEST_COPIES, _MOST_COPIES)
    copies = min(int(wanted), (job.room() // 2 - once.sum() - 8 * largest) // each.sum())
    if copies < 1:
        return Outcome(OUT_OF_ROOM, known, evidence.log_scale)

    ends = np.cumsum(once + copies * each) // 8
    found = _open_found(known, variables, top, evidence.log_scale)
    status, least = OUT_OF_WORK, 0.0
    # What a search has found before it was stopped is still worth having.
    with (
        suppress(DeadlineExceededError),
        job.lease(Cost(budget_ns, 8.0 * (ends[-1] + largest), largest)) as arena,
    ):
        stack = _open_stack(problem, variables, logs, np.split(arena, [*ends, ends[-1] + largest]))
        room = np.bincount(problem.axes["variable"], problem.axes["length"]).max(initial=0)
        scratch, work = np.empty(int(room) + 2 * longest), int(budget_ns / _PER_WORK)
        status, least = explore(stack, found, scratch, _LARGEST_MESSAGE, work, job.stop)

    best = np.argsort(found.costs, kind="stable")[: np.isfinite(found.costs).sum()]
    states = np.tile(np.maximum(evidence.observed, 0), (len(best), 1))
    states[:, variables] = found.states[best]
    ranked = Ranked(states, evidence.log_scale - found.costs[best])
    return Outcome(status, ranked, evidence.log_scale - least)


def _open_found(known: Ranked, variables: Integers, top: int, log_scale: float) -> Found:
    states, costs = np.zeros((top, len(variables)), np.int64), np.full(top, np.inf)
    states[: len(known.states)] = known.states[:, variables]
    costs[: len(known.states)] = log_scale - known.log_joints
    return Found(states, costs, np.zeros(top, DEVIATION), np.empty_like(states))


def _open_stack(
    problem: Problem, variables: Integers, logs: tuple[Floats, Floats], parts: list[Floats]
) -> Stack:
    """Node 0 reads the model's tables and the likelihoods as they lie, one after the other."""
    tensors, axes, count = problem.tensors, problem.axes, len(variables)
    stack = Stack(
        nodes=np.zeros(count + 3, NODE),
        functions=parts[0].view(FUNCTION),
        arcs=parts[1].view(ARC),
        members=parts[2].view(MEMBER),
        costs=parts[3],
        trail=np.empty(count, np.int64),
        variables=np.zeros(count, VARIABLE),
        states=np.zeros(count, np.int64),
        offsets=parts[4].view(np.int64),
    )
    tables, end_cost = len(logs[0]), sum(map(len, logs))
    np.negative(logs[0], out=stack.costs[:tables])
    np.negative(logs[1], out=stack.costs[tables:end_cost])

    functions, arcs = stack.functions[: len(tensors)], stack.arcs[: len(axes)]
    for field in ("first_axis", "end_axis", "entries"):
        functions[field] = tensors[field]
    functions["start"] = tensors["source_start"] + tables * (tensors["source"] == FROM_LIKELIHOODS)
    functions["is_live"] = True
    numbers = np.empty(len(problem.stage), np.int64)
    numbers[variables] = np.arange(count)
    arcs["variable"], arcs["stride"] = numbers[axes["variable"]], axes["stride"]
    stack.variables["length"][arcs["variable"]] = axes["length"]
    stack.members[:count] = 0
    stack.members["variable"][:count] = np.arange(count)

    root = stack.nodes[0]
    root["end_function"], root["end_arc"], root["end_member"] = len(tensors), len(axes), count
    root["end_cost"], root["branch"] = end_cost, NONE
    return stack
