"""Where EM starts for the readings of hidden variables: at the clusters that k-means finds.

Random responsibilities would give every case the same mean, which is a saddle point.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from beliefd_server.engine.continuous.reversal import INTERCEPT, VARIANCE
from beliefd_server.jit.arrays import Floats
from beliefd_server.learning.parameters.gaussian.parameters import Blocks, GaussianParameters
from beliefd_server.learning.parameters.m_step import Tables

_ROWS_CLUSTERED = 2_000
_MOST_CLUSTERS = 256
_ROUNDS = 5
_LEAST_VARIANCE = 1e-3


def with_gaussians(
    starts: Iterable[Tables],
    gaussians: GaussianParameters,
    first: Blocks,
    hidden: Collection[int],
    seed: int,
) -> Iterator[list[Floats]]:
    """Each start with blocks added. The first has `first`, unless that tells no states apart."""
    model, random = gaussians.model, np.random.default_rng(seed)
    children = defaultdict(list)
    for at, index in enumerate(gaussians.variables):
        switches = tuple(sorted(each for each in model.switches[index] if each in hidden))
        if switches and index not in gaussians.fixed:
            children[switches].append(at)
    for attempt, tables in enumerate(starts):
        blocks = list(first)
        for switches, places in children.items():
            if not attempt and any(np.ptp(first[at], axis=0).any() for at in places):
                continue
            variables = [gaussians.variables[at] for at in places]
            lengths = [model.lengths[switch] for switch in switches]
            points = _sample(gaussians, variables, random)
            centres, variances = _k_means(points, int(np.prod(lengths)), random)
            for at, index, own, variance in zip(places, variables, centres, variances, strict=True):
                shape = [model.lengths[switch] for switch in model.switches[index]]
                states = dict(zip(model.switches[index], np.indices(shape), strict=True))
                clusters = np.ravel_multi_index([states[switch] for switch in switches], lengths)
                blocks[at] = np.zeros(first[at].shape)
                blocks[at][:, INTERCEPT], blocks[at][:, VARIANCE] = own[clusters.ravel()], variance
        yield [*tables, *blocks]


def _sample(
    gaussians: GaussianParameters, variables: list[int], random: np.random.Generator
) -> Floats:
    """(variables, rows), with NaN for a blank. A variable that no row shows is noise."""
    rows = max(map(len, gaussians.readings.values()), default=_ROWS_CLUSTERED)
    chosen = random.choice(rows, min(rows, _ROWS_CLUSTERED), replace=False)
    points = random.standard_normal((len(variables), len(chosen)))
    for line, index in zip(points, variables, strict=True):
        if index in gaussians.readings and not np.isnan(gaussians.readings[index][chosen]).all():
            line[:] = gaussians.readings[index][chosen]
    return points


def _k_means(points: Floats, clusters: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Centres with axes (variables, clusters), seeded by k-means++; and the variances left."""
    is_seen, filled = ~np.isnan(points), np.nan_to_num(points)
    if clusters > _MOST_CLUSTERS:
        return filled[:, random.integers(points.shape[1], size=clusters)], np.ones(len(points))

    def distances(centre: Floats) -> Floats:
        return np.asarray((is_seen * (filled - centre[:, None]) ** 2).sum(axis=0))

    centres, nearest = np.empty((clusters, len(points))), np.full(points.shape[1], 1e100)
    for centre in centres:
        chances = nearest + 1e-100
        tried = filled.T[random.choice(len(chances), 3, p=chances / chances.sum())]
        centre[:] = min(tried, key=lambda each: np.minimum(nearest, distances(each)).sum())
        nearest = np.minimum(nearest, distances(centre))
    for _ in range(_ROUNDS):
        members = np.argmin([distances(centre) for centre in centres], axis=0)
        for own, line, seen in zip(centres.T, filled, is_seen, strict=True):
            sizes = np.bincount(members, seen, clusters)
            np.divide(np.bincount(members, line, clusters), sizes, out=own, where=sizes > 0)
    squares = is_seen * (filled - centres.T[:, members]) ** 2
    return centres.T, np.maximum(squares.sum(axis=1) / is_seen.sum(axis=1), _LEAST_VARIANCE)
