"""The queries that benchmarks ask, and networks of any size to ask them of. All are seeded."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefd_server.formats import read_network
from beliefd_server.network import Network, NoisyMax, Table, Variable
from beliefd_server.network.tables import full_table
from benchmarks.harness import corpus_network

Pattern = Literal["sparse", "leaves", "half"]
"""What is observed: min(n/5, 20) of the n variables, as many of the leaves, or half of all."""


class Query(NamedTuple):
    target: str
    """Never one of the observed variables."""
    evidence: dict[str, str]


def queries(
    network: Network, count: int, pattern: Pattern = "sparse", seed: int = 0
) -> list[Query]:
    """Each query draws its observed variables afresh, and their states from a forward sample.

    No set of observed variables comes twice until the network has run out of them.
    """
    random = np.random.default_rng(seed)
    variables = network.variables
    candidates, size = _observable(network, pattern)
    used: set[frozenset[int]] = set()
    result = []
    for sample in forward_sample(network, count, seed).T:
        observed = _fresh_subset(candidates, size, used, random)
        target = random.choice(np.setdiff1d(np.arange(len(variables)), observed))
        evidence = {variables[i].name: variables[i].states[sample[i]] for i in observed}
        result.append(Query(variables[target].name, evidence))
    return result


def forward_sample(network: Network, rows: int, seed: int = 0) -> NDArray[np.int16]:
    """The position of each variable's state in each draw, with axes (variable, row)."""
    random = np.random.default_rng([seed, 1])
    states = np.empty((len(network.variables), rows), np.int16)
    for index in network.topological_order:
        cumulative = full_table(network, index).cumsum(axis=-1)
        cumulative /= cumulative[..., -1:]
        thresholds = cumulative[tuple(states[parent] for parent in network.parents[index])]
        states[index] = (thresholds <= random.random((rows, 1))).sum(axis=1)
    return states


def _observable(network: Network, pattern: Pattern) -> tuple[NDArray[np.int64], int]:
    """The variables that may be observed, and how many of them are."""
    everything = np.arange(len(network.variables))
    few = max(1, min(len(everything) // 5, 20))
    if pattern == "leaves":
        leaves = np.setdiff1d(everything, [p for parents in network.parents for p in parents])
        return leaves, max(1, min(few, len(leaves) * 2 // 3))  # all of them would be one pattern
    return everything, len(everything) // 2 if pattern == "half" else few


def _fresh_subset(
    candidates: NDArray[np.int64], size: int, used: set[frozenset[int]], random: np.random.Generator
) -> NDArray[np.int64]:
    if len(used) == math.comb(len(candidates), size):
        used.clear()
    while frozenset(subset := random.choice(candidates, size, replace=False)) in used:
        pass
    used.add(frozenset(subset))
    return subset


def diagnosis(diseases: int, findings: int, causes: int = 4, seed: int = 0) -> Network:
    """Rare diseases, and findings that are each a noisy-OR of two to `causes` of them."""
    random = np.random.default_rng(seed)
    priors = random.uniform(0.01, 0.1, diseases)
    return _two_layers(priors, (random.integers(2, causes + 1) for _ in range(findings)), random)


def noisy_layers(diseases: int, causes: Sequence[int], seed: int = 0) -> Network:
    """The same with far rarer diseases, and so many causes for each finding."""
    random = np.random.default_rng(seed)
    return _two_layers(10 ** random.uniform(-3.5, -1.7, diseases), causes, random)


def _two_layers(
    priors: NDArray[np.float64], causes: Iterable[int], random: np.random.Generator
) -> Network:
    states = ("absent", "present")
    variables = [
        Variable(f"disease{i}", states, (), Table(np.array([1 - prior, prior])))
        for i, prior in enumerate(priors)
    ]
    for i, count in enumerate(causes):
        parents = random.choice(len(priors), count, replace=False)
        strengths = random.uniform(0.2, 0.9, len(parents))
        effects = tuple(np.array([[1, 0], [1 - strength, strength]]) for strength in strengths)
        names = tuple(f"disease{parent}" for parent in parents)
        noisy_or = NoisyMax(effects, leak=np.array([0.99, 0.01]))
        variables.append(Variable(f"finding{i}", states, names, noisy_or))
    return Network(variables)


def pedigree(generations: int, width: int, seed: int = 0) -> Network:
    """One gene through generations of related couples, with a noisy trait for each person."""
    random = np.random.default_rng(seed)
    transmitted = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    mendel = np.array([[np.convolve(a, b) for b in transmitted] for a in transmitted])
    founder = np.array([0.49, 0.42, 0.09])
    penetrance = Table(np.array([[0.98, 0.02], [0.9, 0.1], [0.2, 0.8]]))
    variables = []
    couples: list[tuple[str, ...]] = []
    for generation in range(generations):
        genes = [f"gene{generation}_{person}" for person in range(width)]
        for gene in genes:
            is_founder = not couples or random.random() < 0.25
            parents = () if is_founder else couples[random.integers(len(couples))]
            inheritance = Table(founder if is_founder else mendel)
            variables.append(Variable(gene, ("AA", "Aa", "aa"), parents, inheritance))
            variables.append(Variable(f"trait_{gene}", ("well", "ill"), (gene,), penetrance))
        couples = list(zip(genes[::2], genes[1::2], strict=False))
    return Network(variables)


def grid(side: int, states: int = 2, seed: int = 0) -> Network:
    """A square in which each variable depends on its neighbours above and to the left."""
    random = np.random.default_rng(seed)
    variables = []
    for row, column in np.ndindex(side, side):
        neighbours = [(row - 1, column), (row, column - 1)]
        parents = [f"x{r}_{c}" for r, c in neighbours if r >= 0 and c >= 0]
        variables.append(_random_variable(f"x{row}_{column}", states, parents, random))
    return Network(variables)


def chain(length: int, states: int = 3, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    return Network(
        _random_variable(f"x{i}", states, [f"x{i - 1}"] if i else [], random) for i in range(length)
    )


def _random_variable(
    name: str, states: int, parents: Sequence[str], random: np.random.Generator
) -> Variable:
    table = random.dirichlet(np.ones(states), size=(states,) * len(parents))
    return Variable(name, tuple(f"s{i}" for i in range(states)), tuple(parents), Table(table))


GENERATED: dict[str, Callable[[], Network]] = {
    "diagnosis-small": partial(diagnosis, 15, 60),
    "diagnosis-large": partial(diagnosis, 60, 60),
    "pedigree-small": partial(pedigree, 4, 10),
    "pedigree-large": partial(pedigree, 10, 24),
    "grid-small": partial(grid, 7),
    "grid-large": partial(grid, 14),
    "chain": partial(chain, 1000),
}


def load(name: str) -> Network:
    """A generated network, or one from the corpus."""
    return GENERATED[name]() if name in GENERATED else read_network(corpus_network(name))
