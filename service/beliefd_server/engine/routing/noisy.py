"""Noisy variables: chains of helpers, or full tables."""

from enum import IntEnum
from math import prod

import numpy as np

from beliefd_server.engine.factors.lowering import Factors, lower
from beliefd_server.engine.factors.two_slices import lower_two_slices
from beliefd_server.engine.ordering.orders import quick_order
from beliefd_server.engine.planning.problem import (
    whole_problem,
)
from beliefd_server.network import Network, NoisyMax
from beliefd_server.network.proposals import with_proposals

LARGEST_NOISY_TABLE = 2**16  # entries; an MPE uses a noisy variable's full table up to this
_MOST_NOISY_ENTRIES = 2**24  # in all such tables together
_FEW_VARIABLES, _FEW_ENTRIES = 1_000, 20_000


class Purpose(IntEnum):
    """What a compiled model is for. They differ only where a network has noisy variables."""

    SUMS = 0
    MAXIMA = 1
    COUNTS = 2
    PARAMETERS = 3


def for_lowering(network: Network, purpose: Purpose) -> Factors:
    """Whether noisy variables become chains of helpers, or full tables.

    Chains keep a large network narrow. In a small one they are only more to do, maxima must sum
    them out first, and counts need the tables. Every worker chooses alike, as seeds depend on it.
    """
    if purpose == Purpose.PARAMETERS:
        return for_lowering(with_proposals(network), Purpose.SUMS)
    largest = np.inf if purpose == Purpose.COUNTS else 0
    if purpose == Purpose.MAXIMA:
        largest = _largest_for_maxima(network)
    if network.is_dynamic:
        return lower_two_slices(network, largest)
    factors = lower(network, largest)
    is_small = len(factors.graph.cardinality) < _FEW_VARIABLES
    if purpose == Purpose.SUMS and len(factors.helpers.owners) and is_small:
        tabulated = lower(network, _FEW_ENTRIES / 10)
        if quick_order(whole_problem(tabulated.graph)).size < _FEW_ENTRIES:
            return tabulated
    return factors


def keeps_every_chain(network: Network) -> bool:
    """Whether no noisy variable is small enough to become a table, even for maxima."""
    return network.smallest_noisy_table > LARGEST_NOISY_TABLE


def _largest_for_maxima(network: Network) -> float:
    sizes = sorted(
        size
        for variable in network.variables
        if isinstance(noisy := variable.distribution, NoisyMax)
        and (size := prod(noisy.stacked.sizes) * len(noisy.leak)) <= LARGEST_NOISY_TABLE
    )
    affordable = int(np.searchsorted(np.cumsum(sizes), _MOST_NOISY_ENTRIES, "right"))
    return LARGEST_NOISY_TABLE if affordable == len(sizes) else sizes[affordable] - 1
