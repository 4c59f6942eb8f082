"""Drawing from several proposals in turn, and weighing each draw as if from their mixture.

A proposal that neglects part of the posterior gives a wrong estimate with a small standard error.
In a mixture, it is enough that one of them goes there (the balance heuristic of Veach and Guibas).
"""

import numpy as np

from beliefd_server.engine.factors.graph import FactorGraph
from beliefd_server.engine.sampling.drawing import States
from beliefd_server.engine.sampling.proposals import Proposal
from beliefd_server.engine.sampling.sampler import Sampler
from beliefd_server.engine.sampling.tally import Tally
from beliefd_server.jit.arrays import Floats, Integers
from beliefd_server.resources.job import Job

_NONE_GIVEN = np.empty(0, np.int64)


class Mixture:
    """Of proposals for the same variables, in equal shares."""

    def __init__(self, proposals: list[Proposal], graph: FactorGraph, job: Job) -> None:
        self._state_start = graph.state_start
        self._log_scales = np.array([[proposal.log_scale] for proposal in proposals])
        self._samplers = [
            Sampler(plan, _NONE_GIVEN, graph.cardinality, sources, job)
            for plan, sources, _ in proposals
        ]

    def tally(self, targets: Integers, count: int, seed: int, room: Floats) -> Tally:
        tally, shares = Tally(self._state_start, targets), len(self._samplers)
        for sampler, own_room in zip(self._samplers, np.array_split(room, shares), strict=True):
            sampler.tabulate(count, own_room)
        ends = [count * share // shares for share in range(shares + 1)]
        offsets = np.log(np.diff(ends) / count)[:, None] - self._log_scales
        for sampler, draws in zip(self._samplers, map(range, ends, ends[1:]), strict=True):
            for first, states in sampler.parts(draws):
                log_weights = self._draw(sampler, seed, first, states)
                tally.add(states, sampler.variables, -np.logaddexp.reduce(offsets - log_weights))
        return tally

    def weigh(self, variables: Integers, states: States) -> Floats:
        """ln of the weight that each of these would have had, with a line for each variable."""
        log_weights = []
        for sampler in self._samplers:
            lines = np.zeros((len(sampler.variables), states.shape[1]), np.uint16)
            lines[sampler.line_of[variables]] = states
            log_weights.append(sampler.weigh(lines))
        inverses = -self._log_scales - log_weights - np.log(len(self._samplers))
        harmonic_means: Floats = -np.logaddexp.reduce(inverses)
        return harmonic_means

    def _draw(self, sampler: Sampler, seed: int, first: int, states: States) -> Floats:
        """ln of each draw's weight under each proposal. The mixture's is their harmonic mean."""
        own = sampler.draw(seed, first, states)
        return np.array(
            [
                own if other is sampler else other.weigh(states[sampler.line_of[other.variables]])
                for other in self._samplers
            ]
        )
