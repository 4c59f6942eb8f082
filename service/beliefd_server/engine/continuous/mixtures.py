"""The posteriors of continuous variables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beliefd_server.engine.queries.marginals import Posterior
from beliefd_server.jit.arrays import Floats


class Mixture(NamedTuple):
    """Of normals. A variance of zero is a point mass."""

    weights: Floats
    means: Floats
    variances: Floats


class Mixtures(NamedTuple):
    """Of several variables, with the same weights."""

    variables: Sequence[int]
    weights: Floats
    means: Floats
    """(components, variables)"""
    variances: Floats


class MixedPosterior(Posterior):
    """As a mapping, it has a placeholder's one state for a continuous target."""

    __slots__ = ("mixtures",)

    def __init__(
        self,
        targets: Mapping[str, int],
        state_start: list[int],
        marginals: Floats,
        log_evidence: float,
        mixtures: Sequence[Mixtures],
    ) -> None:
        super().__init__(targets, state_start, marginals, log_evidence)
        self.mixtures = mixtures

    def mixture(self, variable: int) -> Mixture:
        found = next(each for each in self.mixtures if variable in each.variables)
        at = found.variables.index(variable)
        return Mixture(found.weights, found.means[:, at], found.variances[:, at])


def collapse(weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of mixtures whose components run along the first axis."""
    if len(means) == 1:
        return means[0], variances[0]
    # Measured from one component, so that a mean that all share stays exact.
    heaviest = np.take_along_axis(means, weights.argmax(axis=0, keepdims=True), axis=0)[0]
    mean = heaviest + (weights * (means - heaviest)).sum(axis=0)
    return mean, (weights * (variances + (means - mean) ** 2)).sum(axis=0)
