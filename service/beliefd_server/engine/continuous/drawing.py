"""Drawing the continuous variables, given drawn states of the discrete ones."""

from collections.abc import Collection, Mapping, Sequence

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

    `read` variables have readings in some rows. `do` has set the `forced` ones.
    """

    def __init__(
        self,
        model: Regressions,
        targets: Sequence[int],
        read: Collection[int],
        forced: Mapping[int, float],
        seed: int,
    ) -> None:
        self._model, self._forced, self._targets = model, forced, targets
        discrete = {switch for switches in model.switches for switch in switches}
        groups = find_groups(model, discrete | forced.keys(), set(read), targets)
        self._groups = [
            group._replace(task=group.task._replace(pairs=np.empty((0, 2), np.int64)))
            for group in groups
            if group.asked
        ]
        members = {member for group in self._groups for member in group.task.members.tolist()}
        self.switches = sorted({switch for each in members for switch in model.switches[each]})
        """The discrete variables that `draw` needs."""
        self._streams = {each: np.random.default_rng([seed, each]) for each in sorted(members)}
        self._line_of = np.full(len(model.lengths), -1)
        for variables in ([*self._streams, *forced], self.switches):
            self._line_of[variables] = np.arange(len(variables))

    def draw(
        self, states: NDArray[np.integer], readings: Mapping[int, Floats | float], job: Job
    ) -> Floats:
        """The next draws, with a line for each target. `states` has one for each of `switches`."""
        count = states.shape[1]
        values = np.empty((len(self._targets), count))
        size = _PART_ENTRIES // (len(self._streams) + len(self._forced) + 1) + 1
        for start in range(0, count, size):
            part = slice(start, start + size)
            given = {at: np.broadcast_to(line, count)[part] for at, line in readings.items()}
            values[:, part] = self._draw_part(states[:, part], given, job)
        return values

    def _draw_part(
        self, states: NDArray[np.integer], readings: Mapping[int, Floats], job: Job
    ) -> list[Floats]:
        lines = np.full((len(self._streams) + len(self._forced), states.shape[1]), np.nan)
        noise = np.empty(lines.shape)
        for variable, stream in self._streams.items():
            stream.standard_normal(out=noise[self._line_of[variable]])
        for variable, line in {**readings, **self._forced}.items():
            if self._line_of[variable] >= 0:
                lines[self._line_of[variable]] = line
        cases = Cases(self._line_of, lines, np.array(states, np.int32, order="C"), noise)
        drawn = {variable: lines[self._line_of[variable]] for variable in self._forced}
        for group in self._groups:
            means = moments_of(self._model, group, cases, job).means
            drawn.update(zip(group.asked, means[0], strict=True))
        return [drawn[target] for target in self._targets]
