"""What the loops over steps are given."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.planning.plan import Plan
from beliefd_server.jit.arrays import Floats, Integers, Records, Stop, record

# A finding's code is its state, BLANK, or UNCERTAIN minus its offset in `Sweep.likelihoods`.
BLANK, UNCERTAIN = -1, -2

LINE = record(
    variable=np.int64,
    row=np.int64,  # of the codes
    lag=np.int64,  # 1 if the variable stands for another in the step before
    first_likelihood=np.int64,
    length=np.int64,
)
"""The evidence on one variable."""

SHIFT = record(tensor=np.int64, variable=np.int64, stride=np.int64)
"""Slicing by evidence: the tensor's offset grows by the variable's state times the stride."""

TARGET_PLACE = record(
    variable=np.int64,
    length=np.int64,
    stride=np.int64,  # in the belief; 0 if it is not there
    first_likelihood=np.int64,
)
"""Where a target's posterior is to be found."""


class Sweep(NamedTuple):
    """One step's plan, and the evidence of all the steps that it is run on."""

    plan: Plan
    tables: Floats
    """As `Tables.by_step`."""
    codes: NDArray[np.int32]
    """(observed variables, steps)"""
    likelihoods: Floats
    """(plain or in logs, the states of every uncertain finding)"""
    starts: NDArray[np.bool_]
    """Whether each step is the first of a sequence."""
    lines: Records
    shifts: Records
    is_sliced: NDArray[np.bool_]
    """For each variable, whether the plan takes a state of it, rather than a likelihood."""
    states: Integers
    """Each sliced or chosen variable's state in the current step."""
    received: int
    """The entries of the message that a step takes."""
    sent: int
    maximises: bool
    """If so, messages are logarithms."""
    safe_entry: float
    """No product in a step underflows if the message's non-zero entries are at least this."""


class Workspace(NamedTuple):
    arena: Floats
    likelihoods: Floats
    """(plain or in logs, a likelihood for every state and then the message received)"""
    shifts: Integers
    """For each tensor, how far the current step's observed states move it."""
    loaded: Integers
    """One number: the row of `Sweep.tables` whose constant products the arena holds."""
    stop: Stop


class Answers(NamedTuple):
    """What the forward pass fills in."""

    log_totals: Floats
    """ln P(step | earlier steps), for likelihoods that are scaled to at most one."""
    targets: Records
    probabilities: Floats
    """(steps, the targets' states)"""
    counts: Floats
    """(later steps or first ones, the tables' entries), added to; or empty."""
    weights: Floats
    """How much each step adds to the counts; or empty, for 1 each."""
    scratch: Floats
    """Room for the interface's posterior, and then for every variable's."""


class Choices(NamedTuple):
    """What a loop that chooses states needs, and fills in."""

    interface: Integers
    previous: Integers
    """The variable that stands for each of `interface` in the step before."""
    uniforms: Floats
    """(steps, the plan's steps) to draw with, or empty to take the best states."""
    variables: Integers
    states: NDArray[np.int32]
    """(steps, `variables`)"""
    log_totals: Floats
