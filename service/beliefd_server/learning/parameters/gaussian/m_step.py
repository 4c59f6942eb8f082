"""EM's M-step for tables and regressions together."""

from itertools import accumulate
from math import prod

import numpy as np

from beliefd_server.engine.continuous.reversal import VARIANCE
from beliefd_server.learning.parameters.gaussian.parameters import GaussianParameters
from beliefd_server.learning.parameters.m_step import Array, MStep, Tables


class MixedMStep:
    """Its vectors hold the tables and then the blocks, or the counts and then the moments."""

    def __init__(self, tables: MStep, gaussians: GaussianParameters) -> None:
        self._tables, self._gaussians = tables, gaussians
        self._blocks = [blocks.shape for blocks in gaussians.given]
        self._moments = [(*shape, shape[-1]) for shape in self._blocks]
        marks = [np.broadcast_to(np.arange(shape[-1]) == VARIANCE, shape) for shape in self._blocks]
        self._is_positive = self.join([np.ones(tables.size), *marks]) > 0

    def estimate(self, counts: Array) -> Array:
        tables, moments = self._parts(counts, self._moments)
        return self.join([self._tables.estimate(tables), *self._gaussians.estimate(moments)])

    def normalise(self, weights: Array) -> Array:
        tables, blocks = self._parts(weights, self._blocks)
        return self.join([self._tables.normalise(tables), *self._gaussians.admissible(blocks)])

    def at_least(self, vector: Array, least: Array) -> Array:
        return np.where(self._is_positive, np.maximum(vector, least), vector)

    def log_prior(self, probabilities: Array) -> float:
        tables, blocks = self._parts(probabilities, self._blocks)
        return self._tables.log_prior(tables) + self._gaussians.log_prior(blocks)

    def join(self, tables: Tables) -> Array:
        return self._tables.join(tables)

    def split(self, vector: Array) -> list[Array]:
        tables, blocks = self._parts(vector, self._blocks)
        return [*self._tables.split(tables), *blocks]

    def split_counts(self, vector: Array) -> list[Array]:
        counts, moments = self._parts(vector, self._moments)
        return [*self._tables.split(counts), *moments]

    def _parts(self, vector: Array, shapes: list[tuple[int, ...]]) -> tuple[Array, list[Array]]:
        ends = list(accumulate(map(prod, shapes), initial=self._tables.size))
        first, *rest = np.split(vector, ends[:-1])
        return first, [part.reshape(shape) for part, shape in zip(rest, shapes, strict=True)]
