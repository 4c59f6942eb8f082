"""Mini-buckets bound sums and maxima from above, and are exact when nothing is split."""

import math

import numpy as np
import pytest

from beliefd_server.engine import Engine
from beliefd_server.engine.dense.sources import Sources
from beliefd_server.engine.minibuckets.bounds import fill_buckets
from beliefd_server.engine.minibuckets.layout import lay_out_buckets
from beliefd_server.engine.model.findings import read_findings
from beliefd_server.engine.ordering.orders import NEVER_STOP
from beliefd_server.engine.planning.problem import MAXIMISED, NOTHING_KEPT, TARGET, prune_and_slice
from tests.oracle import full_joint, marginalise, random_evidence, random_network

GUARD = 12345.0


@pytest.mark.parametrize("maximised", [0, 4, 9])
def test_bounds_hold_and_stay_within_their_arena(maximised):
    loose = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        network = random_network(rng, variables=9, most_parents=4, zeros=0.1, kinds=seed % 2)
        evidence = random_evidence(rng, network, share=0.25)
        value = marginalise(full_joint(network, evidence), range(maximised)).max()
        expected = math.log(value) if value else -math.inf

        model = Engine(network).static_model()
        known = read_findings(model, evidence)
        roles = model.roles(slice(maximised), MAXIMISED) | TARGET  # so that nothing is pruned
        problem = prune_and_slice(model.graph, known.observed, roles, NOTHING_KEPT, 0)
        for most_entries in (1, 30, 10**9):
            layout = lay_out_buckets(
                problem, model.orders.whole.variables, most_entries, True, NEVER_STOP
            )
            arena = np.full(layout.entries + 100, GUARD)
            numbers = Sources(model.tables.logs, known.log_likelihoods, arena, True)
            bound = fill_buckets(layout, numbers, NEVER_STOP) + known.log_scale
            assert (arena[layout.entries :] == GUARD).all()
            assert bound >= expected - 1e-10
            if layout.is_exact or most_entries == 10**9:
                assert bound == pytest.approx(expected, abs=1e-10)
            loose += bound > expected + 1e-6
    assert loose > 5
