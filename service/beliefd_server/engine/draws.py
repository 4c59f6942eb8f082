"""Exact draws from a static network, whatever the types of its variables."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.continuous.drawing import Drawer
from beliefd_server.engine.engine import Engine
from beliefd_server.engine.mixed import MixedEngine
from beliefd_server.engine.model.findings import Findings
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.engine.sampling.exact import sample
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Job

_NO_VALUES = np.empty((0, 0))


class Draws(NamedTuple):
    """Each array has a line for each variable of its type, in the order asked."""

    states: States
    values: Floats


def draw(
    engine: Engine, variables: Sequence[int], evidence: Findings, count: int, seed: int, job: Job
) -> Generator[Draws, None, None]:
    """In parts. The discrete variables come first, and the continuous ones are drawn given them."""
    if not isinstance(engine, MixedEngine):
        parts = sample(engine.static_model(), np.array(variables), evidence, count, seed, job)
        with closing(parts):
            yield from (Draws(states, _NO_VALUES) for states in parts)
        return
    discrete = [index for index in variables if index not in engine.regressions.rank]
    continuous = [index for index in variables if index in engine.regressions.rank]
    with engine.given(evidence, (), job) as (weighed, findings, case):
        read = {index: value for index, value in case.values.items() if index not in engine.forced}
        drawer = Drawer(engine.regressions, continuous, read, engine.forced, seed)
        # The placeholders are drawn too, so that the parts are as small as the values need.
        drawn = np.array([*discrete, *drawer.switches, *continuous], np.int64)
        with closing(sample(weighed.static_model(), drawn, findings, count, seed, job)) as parts:
            for states in parts:
                switches = states[len(discrete) :][: len(drawer.switches)]
                yield Draws(states[: len(discrete)], drawer.draw(switches, job))
