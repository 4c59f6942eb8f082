"""The distance between two beliefs, in bits."""

import numpy as np

from beliefd_server.jit.arrays import Floats

_ROUNDING = 1e-14


def divergence_terms(belief: Floats, reference: Floats) -> Floats:
    """The terms of the Kullback-Leibler divergence. A state that either rules out adds nothing."""
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = belief * (np.log2(belief) - np.log2(reference))
    return np.where(np.isfinite(terms), terms, 0.0)


def without_rounding(bits: Floats) -> Floats:
    """What differs only by rounding, from zero or another, is made equal: so workers rank alike."""
    rising = np.unique(np.maximum(bits, 0.0))
    levels = np.append(0.0, rising[np.diff(rising, prepend=0.0) >= _ROUNDING])
    return levels[np.searchsorted(levels[1:], bits, "right")]
