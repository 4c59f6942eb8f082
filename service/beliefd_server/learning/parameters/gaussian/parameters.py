"""The regressions that a learner fits, in standard units: their M-step, and the way back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import log

import numpy as np

from beliefd_server.engine.continuous.regressions import blocks_of, compile_regressions, gaussian_of
from beliefd_server.engine.continuous.reversal import INTERCEPT, VARIANCE, WEIGHTS
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.dataset.scales import Scale, does_not_vary, scale_of
from beliefd_server.learning.parameters.em import Estimate
from beliefd_server.learning.parameters.gaussian.moments import log_density, regress, topped_up
from beliefd_server.network import Gaussian, Network, Variable

Blocks = Sequence[Floats]
"""For each continuous variable in declared order, a block for each case. Likewise its moments."""


class GaussianParameters:
    """Of the network's continuous variables. `has_prior` lets data be too little to vary."""

    def __init__(
        self,
        network: Network,
        readings: Mapping[int, Floats],
        weights: Floats | None,
        fixed: Collection[int],
        *,
        has_prior: bool = False,
    ) -> None:
        self.model, self.fixed = compile_regressions(network), fixed
        given = {
            index: variable.distribution
            for index, variable in enumerate(network.variables)
            if isinstance(variable.distribution, Gaussian)
        }
        self.variables = list(given)
        self._shapes = {index: gaussian.variance.shape for index, gaussian in given.items()}
        self._scales: dict[int, Scale] = {}
        self.log_jacobian = 0.0
        """What turns the data's log density in standard units into that in its own."""
        for index, gaussian in given.items():
            is_seen = ~np.isnan(readings[index]) if index in readings else np.zeros(0, np.bool_)
            scale = scale_of(readings[index], weights) if is_seen.any() else None
            if not (scale or has_prior or index in fixed) and is_seen.any():
                raise does_not_vary(network.variables[index].name)
            self._scales[index] = scale = scale or _own_scale(gaussian)
            seen = (
                weights[is_seen].sum() if weights is not None and is_seen.any() else is_seen.sum()
            )
            self.log_jacobian -= float(seen) * log(scale.spread)
        self.readings = {at: self._scales[at].standardise(line) for at, line in readings.items()}
        self.given = [self._standardised(index, gaussian) for index, gaussian in given.items()]
        self.prior: Blocks | None = None
        """The moments of imaginary rows."""
        self._case_weight = 1.0 if weights is None else min(1.0, float(weights[weights > 0].mean()))

    def estimate(self, moments: Blocks) -> list[Floats]:
        blocks = list(self.given)
        for at, index in enumerate(self.variables):
            if index not in self.fixed:
                own = moments[at] + self.prior[at] if self.prior else moments[at]
                own = topped_up(own, self._typical(at, own), self._case_weight)
                blocks[at] = regress(own, self._scales[index].floor)
        return blocks

    def admissible(self, blocks: Blocks) -> list[Floats]:
        """With the fixed ones as given, and no other's variance below its floor."""
        admitted = list(self.given)
        for at, index in enumerate(self.variables):
            if index not in self.fixed:
                admitted[at] = own = blocks[at].copy()
                own[:, VARIANCE] = own[:, VARIANCE].clip(self._scales[index].floor)
        return admitted

    def log_prior(self, blocks: Blocks) -> float:
        pairs = zip(self.variables, self.prior or (), blocks, strict=False)
        return sum(log_density(*both) for index, *both in pairs if index not in self.fixed)

    def by_variable(self, arrays: Sequence[Floats]) -> list[Floats]:
        """Tables and then blocks, with each variable's blocks moved to its place among the tables.

        There they have its discrete parents as axes. Of moments, only the cases are kept.
        """
        tables, rest = list(arrays[: -len(self.variables)]), arrays[-len(self.variables) :]
        for index, own in zip(self.variables, rest, strict=True):
            tables[index] = (own if own.ndim == 2 else own[:, 0, 0]).reshape(
                *self._shapes[index], -1
            )
        return tables

    def rearranged(self, estimate: Estimate) -> Estimate:
        tables, counts = map(self.by_variable, (estimate.tables, estimate.counts))
        return replace(estimate, tables=tables, counts=counts)

    def learned(self, variables: Sequence[Variable], tables: Sequence[Floats]) -> list[Variable]:
        """The variables, with the regressions of `by_variable` in the data's own units."""
        variables = list(variables)
        for index in self.variables:
            if index not in self.fixed:
                gaussian = self._raw(index, tables[index])
                variables[index] = replace(variables[index], distribution=gaussian)
        return variables

    def _typical(self, at: int, moments: Floats) -> Floats:
        """The moments of one row: by the prior for that case, or else the average of all rows."""
        pooled = moments.sum(axis=0)
        typical = pooled / pooled[0, 0] if pooled[0, 0] > 0 else np.eye(len(pooled))
        if not self.prior:
            return typical
        prior, cases = self.prior[at], self.prior[at][:, :1, :1]
        return np.divide(prior, cases, out=np.tile(typical, (len(prior), 1, 1)), where=cases > 0)

    def _units(self, index: int) -> tuple[float, float, Floats, Floats]:
        """The centre and spread of the variable, and those of its parents."""
        above = np.reshape([self._scales[parent] for parent in self.model.parents[index]], (-1, 3))
        return *self._scales[index][:2], above[:, 0], above[:, 1]

    def _standardised(self, index: int, gaussian: Gaussian) -> Floats:
        centre, spread, centres, spreads = self._units(index)
        blocks = blocks_of(gaussian).reshape(gaussian.variance.size, -1)
        blocks[:, INTERCEPT] += blocks[:, WEIGHTS:] @ centres - centre
        return np.asarray(blocks * np.array([1, 1 / spread, *spreads]) / spread)

    def _raw(self, index: int, blocks: Floats) -> Gaussian:
        centre, spread, centres, spreads = self._units(index)
        blocks = blocks * spread / np.array([1, 1 / spread, *spreads])
        blocks[..., INTERCEPT] += centre - blocks[..., WEIGHTS:] @ centres
        return gaussian_of(blocks)


def _own_scale(gaussian: Gaussian) -> Scale:
    return Scale(float(gaussian.intercept.mean()), float(gaussian.variance.mean()) ** 0.5 or 1.0)
