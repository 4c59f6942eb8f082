"""Viterbi traceback and sampling: each step's states, from those before and its beta."""

import math

import numpy as np

from beliefd_server.engine.dense.traceback import assign, locate, trace_best
from beliefd_server.engine.sequence.step import pass_message, ran_in_logs
from beliefd_server.engine.sequence.sweep import Choices, Sweep, Workspace
from beliefd_server.jit.arrays import Floats, Pointer, Record
from beliefd_server.jit.compiler import inlined, inlined_copy, kernel
from beliefd_server.jit.intrinsics import is_stopped, pointer

_trace_best = inlined_copy(trace_best)


@kernel
def choose_states(
    sweep: Sweep, space: Workspace, begin: int, betas: Floats, choices: Choices
) -> bool:
    """Returns whether all steps are possible. The plan has the previous states sliced out."""
    for at in range(len(choices.states)):
        for member in range(len(choices.interface)):
            sweep.states[choices.previous[member]] = sweep.states[choices.interface[member]]
        beta = pointer(betas, at * sweep.received)
        choices.log_totals[at] = pass_message(sweep, space, begin + at, beta, beta)
        if choices.log_totals[at] == -np.inf or is_stopped(space.stop):
            return False
        if sweep.maximises:
            _trace_best(sweep.plan, space.arena, sweep.maximises, sweep.states)
        else:
            _trace_at_random(sweep, space, pointer(choices.uniforms[at], 0))
        for column in range(len(choices.variables)):
            choices.states[at, column] = sweep.states[choices.variables[column]]
    return True


@inlined
def _trace_at_random(sweep: Sweep, space: Workspace, uniforms: Pointer) -> None:
    """Draw what each of the plan's steps sums out, in proportion to the terms of that sum."""
    plan, in_logs = sweep.plan, ran_in_logs(space)
    for at in range(len(plan.steps) - 1, -1, -1):
        step = plan.steps[at]
        if step.summed_entries > 1:
            left, right = locate(plan, space.arena, step, sweep.states)
            lanes = plan.tensors[step.product].inner
            choice = _draw(step, lanes, left, right, in_logs, uniforms[at])
            assign(plan, step, choice, sweep.states)


@inlined
def _draw(
    step: Record, lanes: int, left: Pointer, right: Pointer, in_logs: bool, uniform: float
) -> int:
    largest, total = -np.inf, 0.0
    for at in range(step.summed_entries if in_logs else 0):
        largest = max(largest, left[at * lanes] + right[at * step.right_lanes])
    for at in range(step.summed_entries):
        total += _term(left[at * lanes], right[at * step.right_lanes], in_logs, largest)
    choice, remaining = 0, uniform * total
    for at in range(step.summed_entries):
        term = _term(left[at * lanes], right[at * step.right_lanes], in_logs, largest)
        if term > 0:  # so that rounding never picks an impossible state
            choice, remaining = at, remaining - term
            if remaining < 0:
                break
    return choice


@inlined
def _term(left: float, right: float, in_logs: bool, largest: float) -> float:
    return math.exp(left + right - largest) if in_logs else left * right
