"""The two algorithms on their own, against exhaustive answers."""

from functools import cache, partial
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from beliefd_server.learning.progress import keep_quiet
from beliefd_server.learning.statistics.cases import arrange
from beliefd_server.learning.structure.pc import Pc, find_pdag
from beliefd_server.learning.structure.pdag import cpdag_of
from beliefd_server.learning.structure.search import Search, search
from beliefd_server.resources.job import Job
from tests.learning.samples import contingency, draw, family_bdeu, family_bic, free_rules
from tests.oracle import random_network


def random_dag(rng, size, density):
    order = rng.permutation(size)
    return np.tril(rng.random((size, size)) < density, -1)[order][:, order]


def colliders(edges):
    adjacent = edges | edges.T
    return {
        (x, middle, y)
        for middle, line in enumerate(edges)
        for x, y in combinations(np.flatnonzero(line), 2)
        if not adjacent[x, y]
    }


def compelled_edges(edges, rules):
    """Those that every allowed graph with the same skeleton and colliders shares."""
    shared, wanted = edges.copy(), colliders(edges)
    for rank in map(np.array, permutations(range(len(edges)))):
        other = (edges | edges.T) & (rank[:, None] > rank)
        if (other <= rules.allowed).all() and (other >= rules.required).all():
            shared &= other | (colliders(other) != wanted)
    return shared


def as_matrix(parents):
    return np.array([[at in family for at in range(len(parents))] for family in parents])


def coded(network, rows, seed):
    columns = draw(network, rows, seed).values()
    codes = np.array([[int(state[1:]) + 1 for state in each] for each in columns], np.uint16)
    return codes, np.array([len(variable.states) for variable in network.variables])


def oracle(edges):
    graph = nx.from_numpy_array(edges.T, create_using=nx.DiGraph)
    return lambda tests: np.array(
        [nx.is_d_separator(graph, x, y, set(given)) for *given, y, x in tests.tolist()], float
    )


@pytest.mark.parametrize("seed", range(60))
def test_pc_with_a_d_separation_oracle_finds_the_equivalence_class(seed):
    rng = np.random.default_rng(seed)
    edges = random_dag(rng, 6, rng.uniform(0.3, 0.8))
    known = (rng.random((6, 6)) < 0.15) & bool(seed % 2)
    rules = free_rules(
        6,
        required=[(str(parent), str(child)) for child, parent in np.argwhere(edges & known)],
        forbidden=[(str(parent), str(child)) for child, parent in np.argwhere(~edges & known)],
    )
    skeleton, pdag = find_pdag(oracle(edges), rules, Pc(), keep_quiet)
    assert (skeleton.adjacent == edges | edges.T).all()
    compelled = compelled_edges(edges, rules)
    assert (as_matrix(pdag.parents) == compelled).all()
    assert (as_matrix(cpdag_of(edges, rules).parents) == compelled).all()
    assert colliders(as_matrix(pdag.extension())) == colliders(edges)


def test_pc_with_an_oracle_on_a_larger_graph():
    edges, rules = random_dag(np.random.default_rng(1), 25, 0.1), free_rules(25)
    skeleton, pdag = find_pdag(oracle(edges), rules, Pc(), keep_quiet)
    found = as_matrix(pdag.extension())
    assert (found | found.T == edges | edges.T).all()
    assert colliders(found) == colliders(edges)
    tests = [[*given, *pair] for pair, given in skeleton.separators.items()]
    assert tests and all(oracle(edges)(np.array([test]))[0] for test in tests)


@pytest.mark.parametrize("seed", range(30))
def test_pc_keeps_to_the_rules_however_the_tests_contradict_each_other(seed):
    rng = np.random.default_rng(seed)
    required = random_dag(rng, 8, 0.1)
    forbidden = (rng.random((8, 8)) < 0.25) & ~required
    rules = free_rules(
        8,
        required=[(str(parent), str(child)) for child, parent in np.argwhere(required)],
        forbidden=[(str(parent), str(child)) for child, parent in np.argwhere(forbidden)],
    )
    _, pdag = find_pdag(lambda tests: rng.random(len(tests)) ** 500, rules, Pc(), keep_quiet)
    found = as_matrix(pdag.extension())
    assert nx.is_directed_acyclic_graph(nx.from_numpy_array(found, create_using=nx.DiGraph))
    assert (found >= required).all() and not (found & forbidden).any()


def test_pc_stops_where_the_sets_are_too_many(monkeypatch):
    monkeypatch.setattr("beliefd_server.learning.structure.skeleton.MAX_TESTS_PER_LEVEL", 10)

    def never(tests):
        return np.zeros(len(tests))

    skeleton, _ = find_pdag(never, free_rules(7), Pc(), keep_quiet)
    assert (skeleton.largest_given, skeleton.is_exhaustive) == (2, False)
    skeleton, _ = find_pdag(never, free_rules(7), Pc(max_given=4), keep_quiet)
    assert (skeleton.largest_given, skeleton.is_exhaustive) == (4, True)


@pytest.mark.parametrize("score", ["bic", "bdeu"])
@pytest.mark.parametrize("seed", range(8))
def test_enough_restarts_find_the_best_graph_on_five_variables(score, seed):
    network = random_network(np.random.default_rng(seed), variables=5, kinds=False)
    codes, sizes = coded(network, 400, seed)
    of_counts = family_bic if score == "bic" else partial(family_bdeu, weight=5.0)

    @cache
    def family(child, parents):
        return of_counts(contingency(codes, sizes, [*parents, child]))

    @cache
    def best_family(child, earlier):
        sets = (each for size in range(5) for each in combinations(sorted(earlier), size))
        return max(family(child, parents) for parents in sets)

    best = max(
        sum(best_family(child, frozenset(order[:at])) for at, child in enumerate(order))
        for order in permutations(range(5))
    )
    edges = search(
        arrange(codes, sizes),
        free_rules(5),
        Search(score, 5.0, restarts=1_000),
        0,
        Job(),
        keep_quiet,
    )
    found = sum(family(child, tuple(np.flatnonzero(line))) for child, line in enumerate(edges))
    assert found == pytest.approx(best)


@pytest.mark.parametrize("score", ["bic", "bdeu"])
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.slow
def test_the_search_ends_with_a_graph_where_blanks_make_its_gains_disagree(score, seed):
    rng = np.random.default_rng(seed)
    codes, sizes = coded(random_network(rng, variables=30, zeros=0.5, kinds=False), 500, seed)
    codes *= rng.random(codes.shape) > rng.random((30, 1)) ** 3
    options = Search(score, restarts=0)
    assert search(arrange(codes, sizes), free_rules(30), options, 0, Job(), keep_quiet).sum() > 10


def test_restarts_improve_a_graph_large_enough_to_be_narrowed():
    network = random_network(np.random.default_rng(0), variables=70, kinds=False)
    codes, sizes = coded(network, 2_000, seed=0)

    def bic(parents):
        return sum(
            family_bic(contingency(codes, sizes, [*each, at])) for at, each in enumerate(parents)
        )

    plain, restarted = (
        bic(
            map(
                np.flatnonzero,
                search(arrange(codes, sizes), free_rules(70), options, 0, Job(), keep_quiet),
            )
        )
        for options in (Search(restarts=0), Search())
    )
    assert plain < restarted
    assert bic(network.parents) < restarted
