"""The Kullback-Leibler divergence of mixtures of normals, by Gauss-Legendre quadrature."""

import math

import numpy as np

from beliefd_server.engine.continuous.mixtures import Mixture
from beliefd_server.jit.arrays import Floats
from beliefd_server.resources.job import Cost, Job

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_STEPS = np.arange(-36, 37)  # of at least a quarter of a standard deviation
_BLOCK_ENTRIES = 2**18
_NS_PER_ENTRY = 10


def mixture_divergence(belief: Mixture, reference: Mixture, job: Job) -> float:
    """In nats. It is infinite where the belief has a point mass that the reference lacks."""
    masses, others = _point_masses(belief), _point_masses(reference)
    own, theirs = _normals(belief), _normals(reference)
    if masses.keys() - others.keys() or (len(own.weights) and not len(theirs.weights)):
        return math.inf
    nats = sum(mass * math.log(mass / others[at]) for at, mass in masses.items())
    if not len(own.weights):
        return nats
    centre = own.weights @ own.means / own.weights.sum()
    own, theirs = (each._replace(means=each.means - centre) for each in (own, theirs))
    cuts = np.union1d(_cuts(own), _cuts(theirs))
    halves = np.diff(cuts)[:, None] / 2
    points, widths = (cuts[:-1, None] + halves * (1 + _NODES)).ravel(), (halves * _WEIGHTS).ravel()
    components = len(own.weights) + len(theirs.weights)
    size = _BLOCK_ENTRIES // components + 1
    with job.lease(Cost(_NS_PER_ENTRY * components * len(points), 0)):
        for start in range(0, len(points), size):
            job.check()
            block = slice(start, start + size)
            log_own, log_theirs = (_log_density(each, points[block]) for each in (own, theirs))
            nats += float(widths[block] @ (np.exp(log_own) * (log_own - log_theirs)))
    return nats


def _point_masses(mixture: Mixture) -> dict[float, float]:
    is_point = mixture.variances == 0
    places, place_of = np.unique(mixture.means[is_point], return_inverse=True)
    masses = np.bincount(place_of, mixture.weights[is_point])
    return dict(zip(places.tolist(), masses.tolist(), strict=True))


def _normals(mixture: Mixture) -> Mixture:
    return Mixture(*(part[mixture.variances > 0] for part in mixture))


def _cuts(mixture: Mixture) -> Floats:
    """Around each component. Steps are powers of two, so that similar components share theirs."""
    steps = 2 ** np.floor(np.log2(mixture.variances) / 2 - 1)
    middles, steps = np.unique([np.round(mixture.means / steps), steps], axis=1)
    return np.unique((middles[:, None] + _STEPS) * steps[:, None])


def _log_density(mixture: Mixture, points: Floats) -> Floats:
    weights, means, variances = (part[:, None] for part in mixture)
    logs = np.log(weights) - (np.log(2 * np.pi * variances) + (points - means) ** 2 / variances) / 2
    largest = logs.max(axis=0)
    return np.asarray(largest + np.log(np.exp(logs - largest).sum(axis=0)))
