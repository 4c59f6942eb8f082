"""One step of a sequence: its evidence and a message go in, and the next message comes out."""

import math

import numpy as np

from beliefd_server.engine.dense.passes import forward
from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED, fill
from beliefd_server.engine.factors.tables import AT_START, IN_LOGS
from beliefd_server.engine.planning.plan import NO_TENSOR
from beliefd_server.engine.sequence.messages import (
    LOG_SMALLEST_TRUSTED,
    any_between,
    has_logs,
    log_of,
    normalise,
    normalise_logs,
    subtract_largest,
)
from beliefd_server.engine.sequence.sweep import (
    BLANK,
    UNCERTAIN,
    Sweep,
    Workspace,
)
from beliefd_server.jit.arrays import Pointer
from beliefd_server.jit.compiler import inlined, inlined_copy
from beliefd_server.jit.intrinsics import pointer

_forward = inlined_copy(forward)


@inlined
def pass_message(
    sweep: Sweep, space: Workspace, step: int, message: Pointer, into: Pointer
) -> float:
    """Run the plan, and return the logarithm of the scale that was taken out of its result.

    That is minus infinity if the step is impossible.
    """
    _slice_tables(sweep, space, step)
    in_logs = sweep.maximises or has_logs(message, sweep.received)
    while True:
        log_roots = _run(sweep, space, step, message, in_logs)
        if in_logs or (log_roots > -np.inf and _lost_nothing(sweep, space, message)):
            break
        in_logs = True
    if log_roots == -np.inf:
        return log_roots
    if sweep.plan.result == NO_TENSOR:
        fill(into, certain(sweep), sweep.sent)
        return log_roots
    result = result_values(sweep, space)
    if sweep.maximises:
        return log_roots + subtract_largest(result, into, sweep.sent)
    if in_logs:
        return log_roots + normalise_logs(result, into, sweep.sent, LOG_SMALLEST_TRUSTED)
    return log_roots + math.log(normalise(result, into, sweep.sent))


@inlined
def certain(sweep: Sweep) -> float:
    """The entry of a message that rules nothing out."""
    return 0.0 if sweep.maximises else 1.0


@inlined
def ran_in_logs(space: Workspace) -> bool:
    return bool(space.loaded[0] & IN_LOGS)


@inlined
def result_values(sweep: Sweep, space: Workspace) -> Pointer:
    return pointer(space.arena, sweep.plan.tensors[sweep.plan.result].values)


@inlined
def _slice_tables(sweep: Sweep, space: Workspace, step: int) -> None:
    for line in sweep.lines:
        if sweep.is_sliced[line.variable] and step >= line.lag:
            sweep.states[line.variable] = sweep.codes[line.row, step - line.lag]
    for shift in sweep.shifts:
        space.shifts[shift.tensor] = 0
    for shift in sweep.shifts:
        space.shifts[shift.tensor] += sweep.states[shift.variable] * shift.stride


@inlined
def _run(sweep: Sweep, space: Workspace, step: int, message: Pointer, in_logs: bool) -> float:
    likelihoods = space.likelihoods[in_logs * IN_LOGS]
    _set_likelihoods(sweep, step, pointer(likelihoods, 0), in_logs)
    received = pointer(likelihoods, len(likelihoods) - sweep.received)
    if in_logs and not sweep.maximises:
        for at in range(sweep.received):
            received[at] = log_of(message[at])
    else:
        for at in range(sweep.received):
            received[at] = message[at]
    line = in_logs * IN_LOGS + sweep.starts[step] * AT_START
    again, space.loaded[0] = space.loaded[0] == line, line
    tables = sweep.tables[line]
    return _forward(
        sweep.plan, space.arena, tables, likelihoods, in_logs, again, space.stop, space.shifts
    )


@inlined
def _set_likelihoods(sweep: Sweep, step: int, likelihoods: Pointer, in_logs: bool) -> None:
    allowed, ruled_out = (0.0, -np.inf) if in_logs else (1.0, 0.0)
    for line in sweep.lines:
        if sweep.is_sliced[line.variable]:
            continue
        into, code = pointer(likelihoods, line.first_likelihood), sweep.codes[line.row, step]
        if code <= UNCERTAIN:
            given = pointer(sweep.likelihoods[in_logs * IN_LOGS], UNCERTAIN - code)
            for state in range(line.length):
                into[state] = given[state]
        else:
            fill(into, allowed if code == BLANK else ruled_out, line.length)
            into[max(code, 0)] = allowed


@inlined
def _lost_nothing(sweep: Sweep, space: Workspace, message: Pointer) -> bool:
    """Whether every entry of a plain result can be trusted, and not only their sum."""
    return (
        sweep.plan.result == NO_TENSOR
        or not any_between(result_values(sweep, space), sweep.sent, -1.0, SMALLEST_TRUSTED)
        or not any_between(message, sweep.received, 0.0, sweep.safe_entry)
    )
