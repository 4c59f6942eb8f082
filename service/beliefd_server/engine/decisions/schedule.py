"""A schedule: every step of a diagram's backward induction, in arrays that one kernel runs.

A stage solves one decision. It adds up terms, each the expectation of one utility given the option
and the situation (what is known by then), and keeps the best sum in each situation. That table is
a utility for the stages before (Shachter's value function).

A term is a variable elimination plan. Its utility has one more axis, the channel, which the plan
keeps: the result pairs the probability of each situation with the utility weighted by it.
"""

from typing import NamedTuple

import numpy as np

from beliefd_server.jit.arrays import Floats, Integers, Records, record

# The channels. The first two do for plain, finite numbers, and then GAINS has both signs.
PROBABILITY, GAINS, LOSSES, RISK = range(4)
PLAIN_CHANNELS, ALL_CHANNELS = 2, 4

# Places are counted in entries from the start of the workspace, which begins with the query's
# likelihoods and the diagram's utilities. Each `first_` and `end_` bounds a run of another array.
STAGE = record(
    options=np.int64,
    situations=np.int64,
    sums=np.int64,  # the place of the expected utilities, [option, situation]
    best=np.int64,  # of their maxima, [situation]
    flags=np.int64,  # of a byte for each sum
    channels=np.int64,  # of the current term's utility, [channel, *parents]
    first_term=np.int64,
    end_term=np.int64,
    first_known=np.int64,  # the axes of a situation
    end_known=np.int64,
    first_choice=np.int64,
)

TERM = record(
    utility=np.int64,  # its place
    utility_entries=np.int64,
    arena=np.int64,  # the place of the plan's own
    result=np.int64,  # of the plan's result, [channel, *some of the stage's axes]
    result_entries=np.int64,  # in one channel
    first_tensor=np.int64,
    end_tensor=np.int64,
    first_step=np.int64,
    end_step=np.int64,
    first_axis=np.int64,
    end_axis=np.int64,
    first_run=np.int64,
    end_run=np.int64,
)

RUN = record(length=np.int64, stride=np.int64)
"""Neighbouring axes of a stage's sums, and their stride in a term's result: 0 if it lacks them."""

SLICE = record(tensor=np.int64, variable=np.int64, stride=np.int64)
"""An observed variable of an input, whose state moves that tensor within its source."""


class Schedule(NamedTuple):
    """It depends on which variables are observed, and not on their states."""

    stages: Records
    terms: Records
    runs: Records
    slices: Records
    known: Integers
    """The length of each axis of each stage's situations."""
    tensors: Records
    steps: Records
    axes: Records
    outputs: Integers
    """The places of: what no open decision changes, the best of the rest, and each option's."""
    worths: Floats
    channels: int
    tie: float
    """Expected utilities this close tie, however near to zero they are."""
