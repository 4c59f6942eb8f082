"""A regression's sufficient statistics, and its least-squares fit from them.

For each joint state of the discrete parents, the moments are the weighted sums of products of
(1, the continuous parents..., the variable). A block is (intercept, variance, weights...).
"""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np

from beliefd_server.engine.continuous.reversal import INTERCEPT, VARIANCE, WEIGHTS
from beliefd_server.jit.arrays import Floats, Integers

_COLLINEAR = 1e-11  # a parent that the others explain this far gets no weight


def sum_moments(
    terms: Sequence[Floats],
    covariances: Mapping[tuple[int, int], Floats],
    weights: Floats,
    cells: Integers,
    cases: int,
) -> Floats:
    """Arrays broadcast to (components, rows). `cells` are the joint states, of which are `cases`.

    `covariances` are between terms that are only expected, by their positions counted from 1.
    """
    if not covariances and cells.shape[1] == 1 and all(term.ndim == 1 for term in terms):
        return _sum_by_component([np.ones(weights.shape[1]), *terms], weights, cells, cases)
    weighted = [weights, *(weights * term for term in terms)]
    moments = np.empty((cases, len(weighted), len(weighted)))
    is_by_row = cells.shape[1] > 1
    for one, other in combinations_with_replacement(range(len(weighted)), 2):
        products = weighted[other] * terms[one - 1] if one else weighted[other]
        if (one, other) in covariances:
            products = products + weights * covariances[one, other]
        products = products.ravel() if is_by_row else products.sum(axis=1)
        moments[:, one, other] = moments[:, other, one] = np.bincount(
            cells.ravel(), products, cases
        )
    return moments


def _sum_by_component(
    terms: Sequence[Floats], weights: Floats, cells: Integers, cases: int
) -> Floats:
    """All components share the terms, so each pair's sums are one matrix product."""
    moments = np.empty((cases, len(terms), len(terms)))
    for one, other in combinations_with_replacement(range(len(terms)), 2):
        sums = np.einsum("cr,r->c", weights, terms[one] * terms[other] if one else terms[other])
        moments[:, one, other] = moments[:, other, one] = np.bincount(cells.ravel(), sums, cases)
    return moments


def regress(moments: Floats, floor: float) -> Floats:
    """Blocks of maximum likelihood, by Gauss-Jordan elimination in all cases at once."""
    swept = moments.copy()
    for at in range(moments.shape[1] - 1):
        pivots = swept[:, at, at, None]
        is_usable = pivots > _COLLINEAR * moments[:, at, at, None]
        line = np.divide(swept[:, at], pivots, out=np.zeros(swept[:, at].shape), where=is_usable)
        swept -= swept[:, :, at, None] * line[:, None]
        swept[:, at] = line
    blocks = np.empty(moments.shape[:2])
    blocks[:, INTERCEPT], blocks[:, WEIGHTS:] = swept[:, 0, -1], swept[:, 1:-1, -1]
    blocks[:, VARIANCE] = np.maximum(swept[:, -1, -1] / moments[:, 0, 0], floor)
    return blocks


def topped_up(moments: Floats, typical: Floats, case_weight: float) -> Floats:
    """A case with fewer rows than parameters gets what it lacks in `typical` ones, of weight 1."""
    lacking = np.maximum(case_weight * moments.shape[1] - moments[:, :1, :1], 0)
    return np.asarray(moments + lacking * typical)


def log_density(moments: Floats, blocks: Floats) -> float:
    """Of the rows that the moments sum."""
    residual = np.column_stack([blocks[:, INTERCEPT], blocks[:, WEIGHTS:], -np.ones(len(blocks))])
    squares = np.einsum("ci,cij,cj->c", residual, moments, residual).clip(0)
    variances = blocks[:, VARIANCE]
    return (
        -float(np.sum(moments[:, 0, 0] * np.log(2 * np.pi * variances) + squares / variances)) / 2
    )
