"""A classifier's pseudo-counts, against two kinds of overconfidence: few cases, and features that
repeat each other. Tables have axes (*parents, variable), and the target may be the first.
"""

import numpy as np
from scipy.special import gammaln

from beliefd_server.jit.arrays import Floats

_STRENGTHS = 2.0 ** np.arange(1, 11)  # in cases


def pseudo_counts(counts: Floats, given_target: bool) -> Floats:
    """A hierarchical Dirichlet prior: a row leans on the table given the target alone.

    It is as strong as makes the counts likeliest (empirical Bayes).
    """
    if not (others := tuple(range(given_target, counts.ndim - 1))):
        return np.ones_like(counts)
    pooled = counts.sum(axis=others, keepdims=True) + 1
    shares = np.broadcast_to(pooled / pooled.sum(axis=-1, keepdims=True), counts.shape)
    is_seen, totals = counts > 0, counts.sum(axis=-1)
    priors, strengths = np.outer(_STRENGTHS, shares[is_seen]), _STRENGTHS[:, None]
    evidence = (gammaln(priors + counts[is_seen]) - gammaln(priors)).sum(axis=1)
    evidence -= (gammaln(strengths + totals[totals > 0]) - gammaln(strengths)).sum(axis=1)
    return np.asarray(_STRENGTHS[evidence.argmax()] * shares)


def shrunk(counts: Floats, shrinkage: float) -> Floats:
    """Counts given the target, with this share of each row spread as in all classes together.

    Each feature then says less about the target.
    """
    pooled = counts.sum(axis=0)
    totals = pooled.sum(axis=-1, keepdims=True)
    shares = pooled / np.where(totals, totals, 1)
    return np.asarray(counts + shrinkage / (1 - shrinkage) * counts.sum(-1, keepdims=True) * shares)
