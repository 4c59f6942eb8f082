"""Orders: their search, and their way through a cache."""

import numpy as np
import pytest

from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.greedy import greedy_order
from beliefd_server.engine.ordering.orders import NEVER_STOP
from beliefd_server.engine.ordering.refinement import refine_order
from beliefd_server.engine.planning.problem import whole_problem
from tests.oracle import random_network


class Cache(dict):
    saves = 0

    def load(self, key):
        return self.get(key, (None,))[0]

    def save(self, key, order, cost):
        self.saves += 1
        if key not in self or cost < self[key][1]:
            self[key] = order, cost


def tangled(seed, variables=60):
    return random_network(np.random.default_rng(seed), variables, most_parents=4, kinds=False)


def clique_total(network, order):
    """The size of the maximal cliques, by playing the elimination through on sets."""
    scopes = [{index, *parents} for index, parents in enumerate(network.parents)]
    cliques = []
    for variable in order:
        clique = set().union(*(scope for scope in scopes if variable in scope))
        scopes = [scope for scope in scopes if variable not in scope] + [clique - {variable}]
        if not any(clique <= earlier for earlier in cliques):
            cliques.append(clique)
    return sum(np.prod([len(network.variables[v].states) for v in clique]) for clique in cliques)


@pytest.mark.parametrize("seed", range(8))
def test_searches_give_permutations_and_their_true_sizes(seed):
    network = tangled(seed)
    problem = whole_problem(Engine(network, Cache()).static_model().graph)
    order, size = greedy_order(problem, seed, np.inf, NEVER_STOP)
    refined, refined_size = refine_order(problem, order, 0, 30, NEVER_STOP)
    assert sorted(order) == sorted(refined) == list(range(60))
    assert 0.999 < size / clique_total(network, order) < 2
    assert refined_size == pytest.approx(clique_total(network, refined))
    assert refined_size <= size * (1 + 1e-9)


def test_a_better_order_reaches_another_engine():
    cache, network = Cache(), tangled(1, variables=90)
    first, second = Engine(network, cache), Engine(network, cache)
    assert cache.saves == 1
    quick = first.order_size
    first.improve_order(0.2)
    second.improve_order(0.2)
    assert cache.saves == 2
    assert second.order_size == first.order_size < quick


@pytest.mark.parametrize(
    "damage",
    [lambda good: b"", lambda good: good[:-1], lambda good: good[:13] + good[9:13] + good[17:]],
)
def test_a_damaged_entry_costs_only_a_search(damage):
    cache, network = Cache(), tangled(2, variables=20)
    expected = Engine(network, cache).posterior(None, {}).probabilities
    for key, (order, cost) in cache.items():
        cache[key] = damage(order), cost
    engine = Engine(network, cache)
    assert cache.saves == 2
    np.testing.assert_allclose(engine.posterior(None, {}).probabilities, expected)
