"""One job in the words of each interface, and the inputs that jobs share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import beliefd
from beliefd_server.engine import Engine
from beliefd_server.formats import write_network
from beliefd_server.network import Network, Table, Transition, Variable
from beliefd_server.registry import Registry
from beliefd_server.resources.job import Job
from benchmarks import workload

JOB = Job()
"""One for all, so that the engine reuses its working memory as a server does."""

_SYMBOLS = 16


@dataclass(frozen=True)
class Task:
    input: str
    engine: Callable[[], Any]
    call: Callable[[Any], Any]
    """Takes either client. The two have the same methods."""
    command: Callable[[], Iterable[object]] | None
    same: str | None = None
    """An attribute that the engine's answer and the clients' must agree on."""
    has_async: bool = True


@dataclass
class Inputs:
    client: beliefd.Client
    registry: Registry
    """On the server's own store, so that the two sides use the same elimination orders."""
    folder: Path
    seed: int
    _engines: dict[str, Engine] = field(default_factory=dict)

    def engine(self, name: str) -> Engine:
        """Of a network that the server then has too, under this name."""
        if name not in self._engines:
            network, path = self._network(name), self.folder / "model.json"
            path.write_bytes(write_network(network, "json"))
            self.client.register(name, path)
            self._engines[name] = self.registry.resolve(name).engine
        return self._engines[name]

    def _network(self, name: str) -> Network:
        """One from the corpus, or KIND-SIZE."""
        kind, _, size = name.partition("-")
        if not size:
            return workload.load(name)
        generate = {"grid": workload.grid, "chain": workload.chain, "hmm": _hidden_markov}[kind]
        return generate(int(size), seed=self.seed)


def _hidden_markov(states: int, seed: int) -> Network:
    random = np.random.default_rng(seed)
    start, *moves = random.dirichlet(np.ones(states), states + 1)
    emission = random.dirichlet(np.ones(_SYMBOLS), states)
    hidden, symbols = (tuple(f"s{i}" for i in range(count)) for count in (states, _SYMBOLS))
    transition = Transition(("X",), np.array(moves))
    return Network(
        [
            Variable("X", hidden, (), Table(start), transition=transition),
            Variable("O", symbols, ("X",), Table(emission)),
        ]
    )
