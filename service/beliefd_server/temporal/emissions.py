"""Baum-Welch's E-step for continuous readings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from beliefd_server.engine.continuous.rows import LoweredRows, bytes_per_row
from beliefd_server.engine.sequence.forward import Posteriors
from beliefd_server.engine.sequence.steps import Steps
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.parameters.gaussian.expectation import expected_moments, with_families
from beliefd_server.learning.parameters.gaussian.parameters import GaussianParameters
from beliefd_server.network import Network
from beliefd_server.resources.job import Job
from beliefd_server.temporal.lowering import evidence_of, groups_of


class Emissions:
    def __init__(self, network: Network, steps: Steps, fixed: Collection[int]) -> None:
        self._weights = steps.weights if len(steps.weights) else None
        self.parameters = GaussianParameters(network, steps.readings, self._weights, fixed)
        model = self.parameters.model
        self._rows = evidence_of(replace(steps, readings=self.parameters.readings)).forcing({}, {})
        groups = groups_of(model, self._rows, model.variables)
        self._groups = [with_families(model, group) for group in groups]
        self.nbytes = len(steps) * bytes_per_row(self._groups)

    def lower(self, blocks: Sequence[Floats], job: Job) -> LoweredRows:
        return LoweredRows(self.parameters.model.with_blocks(blocks), self._groups, self._rows, job)

    def moments(self, rows: LoweredRows, posteriors: Iterable[Posteriors]) -> list[Floats]:
        """From the smoothed posteriors of the rows' carriers."""
        model, done = self.parameters.model, 0
        totals = [np.zeros((*each.shape, each.shape[-1])) for each in self.parameters.given]
        for probabilities, _ in posteriors:
            own = slice(done, done := done + len(probabilities))
            weights = None if self._weights is None else self._weights[own]
            found = expected_moments(model, rows, probabilities, weights, own.start)
            for total, index in zip(totals, self.parameters.variables, strict=True):
                total += found[index]
        return totals
