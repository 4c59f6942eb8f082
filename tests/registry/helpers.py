"""Small networks, and ways to watch a registry."""

import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from beliefd_server.network import Network, Table, Variable
from beliefd_server.registry import Observer


def coin(heads: float = 0.5) -> Network:
    table = Table(np.array([heads, 1 - heads]))
    return Network([Variable("Coin", ("heads", "tails"), (), table)])


def grid(side: int, seed: int = 0) -> Network:
    """Every seed gives the same graph, with other numbers."""
    random = np.random.default_rng(seed)
    variables = []
    for row, column in np.ndindex(side, side):
        parents = tuple(
            f"{r},{c}" for r, c in ((row - 1, column), (row, column - 1)) if r >= 0 <= c
        )
        table = Table(random.dirichlet([1, 1], size=(2,) * len(parents)))
        variables.append(Variable(f"{row},{column}", ("no", "yes"), parents, table))
    return Network(variables)


def wide(parents: int, seed: int = 0) -> Network:
    """One table of 16 * 2**parents bytes."""
    causes = [Variable(f"C{n}", ("no", "yes"), (), Table(np.full(2, 0.5))) for n in range(parents)]
    table = Table(np.random.default_rng(seed).dirichlet([1, 1], size=(2,) * parents))
    names = tuple(cause.name for cause in causes)
    return Network([*causes, Variable("Effect", ("no", "yes"), names, table)])


class Recorder(Observer):
    def __init__(self) -> None:
        self.events: Counter[str] = Counter()
        self.cached_bytes = 0

    def order_lookup(self, tier):
        self.events[tier] += 1

    def order_search_failed(self, error):
        self.events["search failed"] += 1

    def store_error(self, operation, message):
        self.events[f"{operation} error"] += 1

    def store_reachable(self, reachable):
        self.events["up" if reachable else "down"] += 1

    def store_went_back(self, model_id):
        self.events["went back"] += 1

    def stale_answer(self):
        self.events["stale"] += 1

    def model_loaded(self):
        self.events["load"] += 1

    def model_evicted(self):
        self.events["eviction"] += 1

    def model_cache_size(self, models, size):
        self.cached_bytes = size


def numbers(registry, model_id):
    return [each.version for each in registry.versions(model_id, 0, 1_000)]


def eventually(condition: Callable[[], object], seconds: float = 30.0) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)
