"""Planning the step that a loop repeats."""

import math
from enum import Enum, auto

import numpy as np

from beliefd.errors import QueryTooLargeError
from beliefd_server.engine.factors.graph import family_of
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.ordering.policy import find_plan
from beliefd_server.engine.planning.problem import (
    ALL_ONES,
    AXIS,
    FREE,
    FROM_LIKELIHOODS,
    FROM_TABLES,
    MAXIMISED,
    NOTHING_KEPT,
    SOFT,
    TENSOR,
    Problem,
    prune_and_slice,
)
from beliefd_server.engine.sequence.messages import LOG_SMALLEST_TRUSTED
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.engine.sequence.sweep import BLANK, LINE, SHIFT, Sweep
from beliefd_server.jit.arrays import Integers, Records
from beliefd_server.resources.job import Cost, Job, format_bytes

NEEDED = 8
"""A role that only keeps a variable from being pruned."""

_MESSAGES_AT_ONCE = 6  # two in the workspace, and those that the caller keeps


class PassKind(Enum):
    """What a step receives, and what it makes of it."""

    FORWARD = auto()
    """From the belief before it, the belief after it."""
    BACKWARD = auto()
    """From the backward message after it, the backward message before it."""
    TRACEBACK = auto()
    """From the backward message after it and the states before it, its own states."""
    ANCESTRAL = auto()
    """The same, where there is no evidence and so no backward message."""


def plan_sweep(
    model: Model,
    steps: Steps,
    kind: PassKind,
    roles: Integers,
    known: Integers,
    sliced: Integers,
    job: Job,
) -> Sweep:
    """`known` is the interface before the first step: BLANK, or a state if every step has one.

    The plan is for steps where all of `sliced` have states. It reads only those parts of tables.
    """
    graph, is_open = model.graph, known == BLANK
    before, after = model.interface.previous[is_open], model.interface.variables[is_open]
    size = math.prod(model.interface.lengths[is_open].tolist()) if kind != PassKind.ANCESTRAL else 0
    _require_room(model, after, _MESSAGES_AT_ONCE * size, job)

    observed = np.full(len(graph.cardinality), FREE)
    observed[steps.variables] = SOFT
    observed[sliced] = 0
    observed[after[observed[after] == 0]] = SOFT  # the message has an axis for it
    chooses = kind in (PassKind.TRACEBACK, PassKind.ANCESTRAL)
    observed[model.interface.previous if chooses else model.interface.previous[~is_open]] = 0
    roles = roles.copy()
    roles[model.interface.variables] |= NEEDED
    kept = NOTHING_KEPT if chooses else after if kind == PassKind.FORWARD else before
    problem = prune_and_slice(graph, observed, roles, kept, 0)
    tensors = np.flatnonzero(problem.tensors["source"] == FROM_TABLES)
    owners = graph.table_start.searchsorted(problem.tensors["source_start"][tensors])
    shifts = _list_shifts(model, tensors, owners, observed)
    problem.tensors["varies"][shifts["tensor"]] = True
    if size:
        sender = before if kind == PassKind.FORWARD else after
        problem = _with_input(problem, model, sender, FROM_LIKELIHOODS)
    for variable in sorted(set(kept.tolist()) - set(problem.axes["variable"].tolist())):
        problem = _with_input(problem, model, np.array([variable]), ALL_ONES)

    plan = find_plan(problem, None, job, runs=len(steps))
    _require_room(model, after, _MESSAGES_AT_ONCE * size + plan.entries, job)
    states = np.zeros(len(observed) + 1, np.int64)
    states[model.interface.previous] = known.clip(0)
    log_floor = steps.log_floor + model.log_floors[owners].sum()
    return Sweep(
        plan=plan,
        tables=model.tables.by_step,
        codes=steps.codes,
        likelihoods=steps.likelihoods,
        starts=steps.starts,
        lines=_list_lines(model, steps, known),
        shifts=shifts,
        is_sliced=observed >= 0,
        states=states,
        received=size,
        sent=0 if chooses else size,
        maximises=bool((roles & MAXIMISED).any()),
        safe_entry=math.exp(min(LOG_SMALLEST_TRUSTED - log_floor, 1)),
    )


def known_throughout(model: Model, steps: Steps, known: Integers | int = 0) -> Integers:
    """Of the interface's states before the steps, those of variables that stay in sight."""
    is_seen = np.zeros(len(model.graph.cardinality), np.bool_)
    is_seen[steps.always_seen] = True
    return np.where(is_seen[model.interface.variables], known, BLANK)


def strides_of(lengths: Integers) -> Integers:
    """Of a row-major table."""
    return np.cumprod(lengths[::-1])[::-1] // lengths


def _require_room(model: Model, carried: Integers, entries: int, job: Job) -> None:
    if entries > job.memory.limit or not job.fits(Cost(0, 8.0 * entries)):
        digits = np.log10(model.graph.cardinality[carried]).sum()
        raise QueryTooLargeError(
            f"one step needs at least {format_bytes(8 * min(entries, 2**60))} of memory, and the "
            f"limit is {format_bytes(job.memory.limit)}. Steps are linked by {len(carried):,} "
            f"hidden variables with about 10^{digits:.1f} joint states; observe more variables "
            "at every step, or raise the server's --query-memory"
        )


def _with_input(problem: Problem, model: Model, variables: Integers, source: int) -> Problem:
    """The problem with one more factor. Its numbers, if it has any, follow the likelihoods."""
    variables = variables[model.graph.cardinality[variables] > 1]
    axes, tensor = np.zeros(len(variables), AXIS), np.zeros(1, TENSOR)
    axes["variable"], axes["length"] = variables, model.graph.cardinality[variables]
    axes["stride"] = strides_of(axes["length"])
    tensor["first_axis"], tensor["end_axis"] = len(problem.axes), len(problem.axes) + len(axes)
    tensor["entries"], tensor["varies"] = axes["length"].prod(), source == FROM_LIKELIHOODS
    tensor["source"], tensor["source_start"] = source, model.graph.state_start[-1]
    return problem._replace(
        tensors=np.concatenate([problem.tensors, tensor], dtype=TENSOR),
        axes=np.concatenate([problem.axes, axes], dtype=AXIS),
    )


def _list_shifts(model: Model, tensors: Integers, owners: Integers, observed: Integers) -> Records:
    shifts = []
    lengths, is_sliced = model.graph.cardinality.tolist(), (observed >= 0).tolist()
    for tensor, owner in zip(tensors.tolist(), owners.tolist(), strict=True):
        stride = 1
        for member in reversed(family_of(model.graph, owner)):
            if is_sliced[member]:
                shifts.append((tensor, member, stride))
            stride *= lengths[member]
    return np.array(shifts, SHIFT)


def _list_lines(model: Model, steps: Steps, known: Integers) -> Records:
    row_of = np.zeros(len(model.graph.cardinality), np.int64)
    row_of[steps.variables] = np.arange(len(steps.variables))
    lags = (known != BLANK) & (not len(steps.owners))  # with owners, the steps have lines for them
    variables = np.append(steps.variables, model.interface.previous[lags])
    lines = np.zeros(len(variables), LINE)
    lines["variable"] = variables
    lines["row"] = row_of[np.append(steps.variables, model.interface.variables[lags])]
    lines["lag"][len(steps.variables) :] = 1
    lines["first_likelihood"] = model.graph.state_start[variables]
    lines["length"] = model.graph.cardinality[variables]
    return lines
