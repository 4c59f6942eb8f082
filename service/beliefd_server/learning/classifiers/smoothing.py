"""A hierarchical Dirichlet prior: rows with few cases lean on the table given the target alone."""

import numpy as np
from scipy.special import gammaln

from beliefd_server.jit.arrays import Floats

_STRENGTHS = 2.0 ** np.arange(1, 11)  # in cases


def pseudo_counts(counts: Floats, given_target: bool) -> Floats:
    """For a table with axes (*parents, variable), whose first is the target if `given_target`.

    The prior is as strong as makes the counts likeliest (empirical Bayes).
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
