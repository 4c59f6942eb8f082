"""A MAP query (an MPE or a marginal MAP), and what each algorithm for it returns."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.dense.semiring import SMALLEST_TRUSTED
from beliefd_server.engine.model.compiled import Model
from beliefd_server.engine.model.evidence import Evidence
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job


class Ranked(NamedTuple):
    """Explanations, the best first. There are none if the evidence is impossible."""

    states: Integers
    """A line for each, with a state for every variable; a summed one's means nothing."""
    log_joints: Floats
    """ln P(states, evidence)."""
    log_bound: float | None = None
    """None if they are proved the best. Else no explanation's log joint is above this."""


class MapQuery(NamedTuple):
    model: Model
    evidence: Evidence
    roles: Integers
    top: int
    job: Job

    def blank(self) -> tuple[Integers, Floats]:
        """Room for states and losses, as the ranking kernels take it."""
        states = np.empty((self.top, self.model.count), np.int64)
        np.maximum(self.evidence.observed, 0, out=states[0])
        return states, np.empty(self.top)

    def nothing(self) -> Ranked:
        return Ranked(np.empty((0, self.model.count), np.int64), np.empty(0))

    def trusts(self, ranked: Ranked) -> bool:
        """Whether no explanation can have been lost or misranked by underflow."""
        smallest = math.log(SMALLEST_TRUSTED) + self.evidence.log_scale
        return len(ranked.states) == self.top and bool(ranked.log_joints[-1] >= smallest)


class Attempt(NamedTuple):
    """A search that gives up, and returns None, after about so many nanoseconds."""

    budget_ns: float
    run: Callable[[], Ranked | None]
