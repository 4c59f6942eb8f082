"""hmmlearn and pyAgrum on sequences. Each task yields its best seconds so far, and its answer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.harness import best_seconds, timed
from benchmarks.peers.plain import PlainNetwork

_REPEATS = 2
_TRIAL_STEPS = 2_000


class HiddenMarkov(NamedTuple):
    start: np.ndarray
    transition: np.ndarray
    emission: np.ndarray

    def log_joint(self, states: np.ndarray, symbols: np.ndarray) -> float:
        moves, seen = self.transition[states[:-1], states[1:]], self.emission[states, symbols]
        return np.log(self.start[states[0]]) + np.log(moves).sum() + np.log(seen).sum()


class CoupledChains(NamedTuple):
    """The first axis is the chain. A transition's next two are its neighbour and itself."""

    start: np.ndarray
    transition: np.ndarray
    emission: np.ndarray


def time_hmmlearn(tables: HiddenMarkov, symbols: np.ndarray, job: str) -> Iterator[tuple]:
    from hmmlearn.hmm import CategoricalHMM

    column = symbols.astype(np.int64)[:, None]

    def asker(mode: str):
        states, features = tables.emission.shape
        model = CategoricalHMM(states, n_features=features, implementation=mode)
        model.startprob_, model.transmat_, model.emissionprob_ = tables
        return model.score_samples if job == "smooth" else model.decode

    askers = map(asker, ("scaling", "log"))
    ask = min(askers, key=lambda each: best_seconds(lambda: each(column[:_TRIAL_STEPS])))
    best = np.inf
    for _ in range(_REPEATS):
        seconds, answer = timed(lambda: ask(column))
        best = min(best, seconds)
    yield best, *answer


def time_baum_welch(tables: HiddenMarkov, symbols: np.ndarray, iterations: int) -> float:
    """`symbols` has a row for each sequence."""
    from hmmlearn.hmm import CategoricalHMM

    def fit():
        states, features = tables.emission.shape
        model = CategoricalHMM(states, n_features=features, implementation="scaling")
        model.set_params(n_iter=iterations, tol=-np.inf, init_params="")
        model.startprob_, model.transmat_, model.emissionprob_ = tables
        model.fit(symbols.reshape(-1, 1).astype(np.int64), [symbols.shape[1]] * len(symbols))

    return best_seconds(fit, 1)


def time_pyagrum(
    tables: CoupledChains, symbols: np.ndarray, log_evidence: float
) -> Iterator[tuple]:
    """P(evidence) underflows in pyAgrum, so the sensors' tables are scaled to make it one."""
    import pyagrum

    from benchmarks.peers import agrum

    chains, steps = symbols.shape
    scaled = tables.emission * np.exp(-log_evidence / symbols.size)
    model = agrum.build(_unrolled(tables._replace(emission=scaled), steps))
    evidence = {f"O{c}_{t}": int(symbols[c, t]) for c in range(chains) for t in range(steps)}

    def smooth(engine):
        inference = engine(model)
        inference.setEvidence(evidence)
        inference.makeInference()
        return [[inference.posterior(f"H{c}_{t}") for t in range(steps)] for c in range(chains)]

    best = np.inf
    for engine in (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference):
        seconds, posteriors = timed(lambda engine=engine: smooth(engine))
        best = min(best, seconds)
        yield best, np.array([[each.toarray() for each in chain] for chain in posteriors])


def _unrolled(tables: CoupledChains, steps: int) -> PlainNetwork:
    chains, size = tables.start.shape
    names, parents, numbers = [], [], []
    for step in range(steps):
        first, before = 2 * chains * step, 2 * chains * (step - 1)
        for chain in range(chains):
            names += [f"H{chain}_{step}", f"O{chain}_{step}"]
            earlier = (before + 2 * ((chain - 1) % chains), before + 2 * chain)
            parents += [earlier if step else (), (first + 2 * chain,)]
            numbers += [
                (tables.transition if step else tables.start)[chain],
                tables.emission[chain],
            ]
    states = (tuple(map(str, range(size))),) * len(names)
    return PlainNetwork(tuple(names), states, tuple(parents), tuple(numbers))
