"""Drawing the continuous variables, given drawn states of the discrete ones."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefd_server.engine.continuous.conditioning import moments_of
from beliefd_server.engine.continuous.groups import find_groups
from beliefd_server.engine.continuous.regressions import Regressions
from beliefd_server.engine.continuous.reversal import Cases
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job

_PART_ENTRIES = 2**20


class Drawer:
    """Each variable has a random stream of its own, so its draws do not depend on the others asked.

    A reading is one number for all draws, or a line of them that repeats. `do` set the `forced`.
    """

    def __init__(
        self,
        model: Regressions,
        targets: Sequence[int],
        readings: Mapping[int, Floats | float],
        forced: Mapping[int, float],
        seed: int,
    ) -> None:
        self._model, self._forced, self._targets = model, forced, targets
        discrete = {switch for switches in model.switches for switch in switches}
        self._given = {at: np.atleast_1d(line) for at, line in {**readings, **forced}.items()}
        self._drawn = 0
        known = discrete | {at for at, line in self._given.items() if not np.isnan(line).any()}
        groups = find_groups(model, known, set(readings), targets)
        self._groups = [
            group._replace(task=group.task._replace(pairs=np.empty((0, 2), np.int64)))
            for group in groups
            if group.asked
        ]
        members = {member for group in self._groups for member in group.task.members.tolist()}
        self.switches = sorted({switch for each in members for switch in model.switches[each]})
        """The discrete variables that `draw` needs."""
        # A key that ends in 0 would repeat the stream of the seed alone.
        self._streams = {each: np.random.default_rng([seed, each + 1]) for each in members - known}
        self._lines = list({*self._streams, *self._given})
        self._line_of = np.full(len(model.lengths), -1)
        for variables in (self._lines, self.switches):
            self._line_of[variables] = np.arange(len(variables))

    def draw(self, states: NDArray[np.integer], job: Job) -> Floats:
        """The next draws, with a line for each target. `states` has one for each of `switches`."""
        values = np.empty((len(self._targets), states.shape[1]))
        size = _PART_ENTRIES // (len(self._lines) + 1) + 1
        for start in range(0, states.shape[1] if self._targets else 0, size):
            values[:, start : start + size] = self._draw_part(states[:, start : start + size], job)
        return values

    def _draw_part(self, states: NDArray[np.integer], job: Job) -> list[Floats]:
        draws = np.arange(self._drawn, self._drawn + states.shape[1])
        self._drawn += len(draws)
        lines = np.full((len(self._lines), len(draws)), np.nan)
        noise = np.empty(lines.shape)
        for variable, stream in self._streams.items():
            stream.standard_normal(out=noise[self._line_of[variable]])
        for variable, line in self._given.items():
            lines[self._line_of[variable]] = line[draws % len(line)] if len(line) > 1 else line
        cases = Cases(self._line_of, lines, np.array(states, np.int32, order="C"), noise)
        drawn = {variable: lines[self._line_of[variable]] for variable in self._forced}
        for group in self._groups:
            means = moments_of(self._model, group, cases, job).means
            drawn.update(zip(group.asked, means[0], strict=True))
        return [drawn[target] for target in self._targets]
