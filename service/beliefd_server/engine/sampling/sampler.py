"""Running a sampling plan, a bounded part at a time."""

import math
from collections.abc import Iterator

import numpy as np

from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.sampling import drawing
from beliefd_server.engine.sampling.drawing import STEP, UNTABULATED, Program, States
from beliefd_server.engine.sampling.plans import SamplingPlan
from beliefd_server.jit.arrays import Floats, Integers, Records
from beliefd_server.resources.job import Job

MOST_ROOM = 2**21
"""Entries for tabulated rows. More would save little, as they would miss the processor's cache."""

_PART_CELLS = 1_000_000
_MOST_PART_DRAWS = 100_000
_FEWEST_ALTERNATIVES = 10  # keeps the floor well below the likeliest state


class Sampler:
    """Draws by a plan. The `given` variables get the first lines, for the caller to fill."""

    def __init__(
        self,
        plan: SamplingPlan,
        given: Integers,
        cardinality: Integers,
        sources: Sources,
        job: Job,
    ) -> None:
        self._job = job
        self.variables = np.concatenate([given, plan.order])
        """The variable of each line."""
        self.line_of = np.zeros(len(cardinality), np.int64)
        self.line_of[self.variables] = np.arange(len(self.variables))

        factor_lines = self.line_of[plan.factors["consumer"]]
        by_line = np.argsort(factor_lines, kind="stable")
        factors, axes = plan.factors.take(by_line), plan.axes.copy()
        axes["variable"] = self.line_of[axes["variable"]]
        steps = _steps(plan, self.line_of, cardinality, factor_lines[by_line])
        scopes = drawing.find_scopes(steps, factors, axes, len(self.variables))
        self._program = Program(steps, factors, axes, scopes, sources, np.empty(0))

    def tabulate(self, draws: int, room: Floats) -> None:
        """Work rows out ahead where they are fewer than the draws. It changes no draw."""
        steps = self._program.steps
        worthwhile = np.flatnonzero(steps["entries"] < draws * steps["width"])
        smallest_first = worthwhile[np.argsort(steps["entries"][worthwhile], kind="stable")]
        entries = steps["entries"][smallest_first]
        ends = entries.cumsum()
        steps["table"] = UNTABULATED
        steps["table"][smallest_first] = np.where(ends <= len(room), ends - entries, UNTABULATED)
        self._program = self._program._replace(room=room)
        if len(worthwhile):
            drawing.tabulate(self._program, len(self.variables), self._job.stop)
            self._job.check()

    def draw(self, seed: int, first_draw: int, states: States) -> Floats:
        """Fill in `states`, which must be contiguous, and return ln of each draw's weight."""
        log_weights = np.zeros(states.shape[1])
        signed_seed = int(np.uint64(seed).view(np.int64))
        drawing.draw(self._program, signed_seed, first_draw, states, log_weights, self._job.stop)
        self._job.check()
        return log_weights

    def weigh(self, states: States) -> Floats:
        """ln of the weight that `draw` would have given each of these, if it is possible."""
        log_weights = np.zeros(states.shape[1])
        drawing.weigh(self._program, states, log_weights, self._job.stop)
        self._job.check()
        return log_weights

    def parts(self, draws: range) -> Iterator[tuple[int, States]]:
        """Each part's first draw, and states to fill that start at zero."""
        lines = len(self.variables)
        size = min(max(_PART_CELLS // (lines or 1), 1), _MOST_PART_DRAWS)
        for first in draws[::size]:
            yield first, np.zeros((lines, min(size, draws.stop - first)), np.uint16)


def _steps(
    plan: SamplingPlan, line_of: Integers, cardinality: Integers, factor_lines: Integers
) -> Records:
    steps, lines = np.zeros(len(plan.order), STEP), line_of[plan.order]
    steps["variable"], steps["line"] = plan.order, lines
    steps["length"], steps["table"] = cardinality[plan.order], UNTABULATED
    guessed = steps[: plan.weighted]
    guessed["weighs"] = True
    steps["width"] = steps["length"] * (1 + steps["weighs"])
    alternatives = int(guessed["length"].sum()) - len(guessed) + _FEWEST_ALTERNATIVES
    steps["log_floor"] = (
        math.log(plan.defensive_mass / alternatives) if plan.defensive_mass else -math.inf
    )
    steps["first_factor"] = np.searchsorted(factor_lines, lines, "left")
    steps["end_factor"] = np.searchsorted(factor_lines, lines, "right")
    return steps
