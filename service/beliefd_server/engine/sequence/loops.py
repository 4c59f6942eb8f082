"""The compiled loops that pass messages from step to step, counting steps from `begin`."""

import math

import numpy as np

from beliefd_server.engine.dense.passes import backward, collect
from beliefd_server.engine.dense.semiring import fill
from beliefd_server.engine.planning.plan import NO_TENSOR
from beliefd_server.engine.planning.problem import FROM_LIKELIHOODS, FROM_TABLES
from beliefd_server.engine.sequence.messages import combine, normalise
from beliefd_server.engine.sequence.step import (
    certain,
    pass_message,
    ran_in_logs,
    result_values,
)
from beliefd_server.engine.sequence.sweep import Answers, Sweep, Workspace
from beliefd_server.jit.arrays import Floats, Integers, Pointer, Record
from beliefd_server.jit.compiler import inlined, inlined_copy, kernel
from beliefd_server.jit.intrinsics import is_stopped, pointer

_backward, _collect = inlined_copy(backward), inlined_copy(collect)


@kernel
def carry_backward(
    sweep: Sweep, space: Workspace, begin: int, betas: Floats, log_scales: Floats
) -> bool:
    """Fill `betas` backwards; row i + 1 is what follows step i. False if that is impossible."""
    for at in range(len(log_scales) - 1, -1, -1):
        into = pointer(betas, at * sweep.sent)
        if sweep.starts[begin + at]:
            fill(into, certain(sweep), sweep.sent)
            log_scales[at] = 0.0
            continue
        log_scales[at] = pass_message(sweep, space, begin + at, pointer(into, sweep.sent), into)
        if log_scales[at] == -np.inf or is_stopped(space.stop):
            return False
    return True


@kernel
def carry_forward(
    sweep: Sweep,
    space: Workspace,
    begin: int,
    beliefs: Floats,
    owners: Integers,
    betas: Floats,
    answers: Answers,
) -> int:
    """Advance `beliefs` in place, and return by how many steps: an impossible one ends the loop.

    `owners` has the row of `beliefs` for each step, or is empty for the first row.
    `betas` has a row for each step, or one row for all.
    """
    marginals, joint = pointer(answers.scratch, sweep.sent), pointer(answers.scratch, 0)
    now, counts = pointer(beliefs, 0), answers.counts.size > 0
    differentiates = counts
    for target in answers.targets:
        differentiates |= not (target.stride or sweep.is_sliced[target.variable])
    for at in range(len(answers.log_totals)):
        if len(owners):
            now = pointer(beliefs, owners[begin + at] * sweep.sent)
        answers.log_totals[at] = pass_message(sweep, space, begin + at, now, now)
        if answers.log_totals[at] == -np.inf or is_stopped(space.stop):
            return at
        if not (counts or len(answers.targets)):
            continue
        beta = pointer(betas, min(at, len(betas) - 1) * sweep.sent)
        if not combine(now, beta, joint, sweep.sent):
            return at
        if differentiates:
            _differentiate(sweep, space, joint, answers, begin + at)
        into = pointer(answers.probabilities, at * answers.probabilities.shape[1])
        for target in answers.targets:
            _read_target(sweep, target, joint, marginals, into)
            into = pointer(into, target.length)
    return len(answers.log_totals)


@inlined
def _differentiate(
    sweep: Sweep, space: Workspace, joint: Pointer, answers: Answers, step: int
) -> None:
    """From the interface's posterior, find that of the other targets, or of the tables."""
    plan, in_logs = sweep.plan, ran_in_logs(space)
    weight = answers.weights[step] if len(answers.weights) else 1.0
    if plan.result != NO_TENSOR and plan.tensors[plan.result].needs_gradient:
        values = result_values(sweep, space)
        seeds = pointer(space.arena, plan.tensors[plan.result].gradient)
        for at in range(sweep.sent):
            share = weight * joint[at]
            if share == 0:
                seeds[at] = -np.inf if in_logs else 0.0
            else:
                seeds[at] = math.log(share) - values[at] if in_logs else share / values[at]
    _backward(plan, space.arena, in_logs, weight, space.stop)
    if answers.counts.size:
        source, into = FROM_TABLES, answers.counts[int(sweep.starts[step])]
    else:
        source, into = FROM_LIKELIHOODS, answers.scratch[sweep.sent :]
        fill(pointer(into, 0), 0.0, len(into))
    _collect(plan, space.arena, source, into, in_logs, space.stop, space.shifts)


@inlined
def _read_target(
    sweep: Sweep, target: Record, joint: Pointer, marginals: Pointer, into: Pointer
) -> None:
    if sweep.is_sliced[target.variable]:
        fill(into, 0.0, target.length)
        into[sweep.states[target.variable]] = 1.0
    elif not target.stride:
        normalise(pointer(marginals, target.first_likelihood), into, target.length)
    elif target.length == sweep.sent:
        for state in range(target.length):
            into[state] = joint[state]
    else:
        fill(into, 0.0, target.length)
        for _ in range(sweep.sent // (target.length * target.stride)):
            for state in range(target.length):
                for at in range(target.stride):
                    into[state] += joint[at]
                joint = pointer(joint, target.stride)
        normalise(into, into, target.length)
