"""Smoothing, the most likely path and Baum-Welch, beside hmmlearn and pyAgrum."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import beliefd
from beliefd_server import local_client
from benchmarks.harness import Outcome, Sandbox, Table, best_seconds, progress, timed
from benchmarks.peers import sequences as peers
from tests.servers import Server

COUPLED_TARGET = 20.0
_SYMBOLS = 16
_CHAINS, _CHAIN_STATES = 6, 2
_LENGTH, _ITERATIONS = 1_000, 4
_REPEATS = 3
_SECONDS = 60
_TOLERANCE = 1e-9


def main(
    steps: Annotated[int, Option(help="Of the hidden Markov models.")] = 1_000_000,
    coupled_steps: Annotated[int, Option(help="Of the model with 12 variables.")] = 1_000,
    states: Annotated[list[int] | None, Option(help="Default: 2, 4, 8 and 32.")] = None,
) -> Iterator[Table]:
    with Server() as server, server.client() as client, Sandbox() as sandbox:
        clients, counts = (
            {"local_client": local_client(), "server": client},
            states or (2, 4, 8, 32),
        )
        rows = [row for n in counts for row in race_hidden_markov(clients, sandbox, n, steps)]
        notes = [
            f"{_SYMBOLS} symbols, given as a categorical column. beliefd: the best of {_REPEATS} "
            "calls, in process and through a server. hmmlearn: in process, the best "
            "of a few calls in the faster of its two modes.",
            "beliefd's path also gives ln P(evidence), from a pass on a second core.",
        ]
        yield Table("sequences", f"Milliseconds for {steps:,} steps", rows, notes)

        rows = [race_learning(clients, sandbox, count, steps) for count in counts]
        note = f"Sequences of {_LENGTH} steps; the whole call, over its {_ITERATIONS} iterations."
        title = f"Milliseconds for an iteration of Baum-Welch on {steps:,} steps"
        yield Table("sequences-learning", title, rows, [note])

        note = (
            f"{_CHAINS} hidden variables of {_CHAIN_STATES} states, each depending on itself and "
            "its neighbour in the step before, and one sensor for each. pyAgrum's time is the "
            "faster of its junction trees on the unrolled network, not counting the unrolling; "
            "its sensors' tables are scaled up, since it otherwise calls the evidence impossible."
        )
        row = race_coupled(client, sandbox, coupled_steps)
        title = f"Milliseconds to smooth {coupled_steps:,} steps of 12 variables"
        yield Table("sequences-coupled", title, [row], [note])


def race_hidden_markov(clients: dict, sandbox: Sandbox, states: int, steps: int) -> Iterator[dict]:
    progress(f"{states} states")
    models = {}
    for name, client in clients.items():
        tables, models[name] = _hidden_markov(client, states)
    model = models["local_client"]
    symbols = model.sample_sequences(1, steps, seed=1)[0]["O"].to_pandas()
    frame = pd.DataFrame({"O": symbols})

    def smooth(model=model):
        return model.smooth(["X"], frame)

    def path(model=model):
        return model.most_likely_path(frame)

    def smoothing_gap(log_evidence, posteriors):
        found = smooth()
        return max(abs(found.log_evidence / log_evidence - 1), abs(found["X"] - posteriors).max())

    def path_gap(log_joint, _states):
        """Paths can tie, so ours is judged by its probability, worked out anew."""
        found = path()
        recomputed = tables.log_joint(found["X"].codes - 1, symbols.codes)
        return max(abs(each / log_joint - 1) for each in (found.log_joint, recomputed))

    for job, ask, gap in (("smooth", smooth, smoothing_gap), ("path", path, path_gap)):
        seconds = {
            name: best_seconds(partial(ask, each), _REPEATS) for name, each in models.items()
        }
        peer = sandbox.run(peers.time_hmmlearn, tables, symbols.codes, job, seconds=_SECONDS)
        theirs, *answer = peer.value
        yield {"job": job, "states": states, **_ratios(seconds, theirs), "difference": gap(*answer)}


def _ratios(seconds: dict[str, float], theirs: float) -> dict:
    ours = {name: 1e3 * each for name, each in seconds.items()}
    return (
        ours
        | {"hmmlearn": 1e3 * theirs}
        | {f"× {name}": theirs / it for name, it in seconds.items()}
    )


def race_learning(clients: dict, sandbox: Sandbox, states: int, steps: int) -> dict:
    tables, model = _hidden_markov(clients["local_client"], states)
    drawn = model.sample_sequences(max(steps // _LENGTH, 1), _LENGTH, seed=1)
    frame = drawn.to_pandas()[["sequence", "O"]]
    options = {"restarts": 0, "tolerance": 0, "max_iterations": _ITERATIONS}

    def seconds_of(client) -> float:
        like = _hidden_markov(client, states)[1]
        learn = partial(client.learn_sequences, "fit", frame, like=like, by="sequence", **options)
        return min(taken / fit.iterations for taken, fit in (timed(learn) for _ in range(2)))

    seconds = {name: seconds_of(client) for name, client in clients.items()}
    symbols = frame["O"].cat.codes.to_numpy().reshape(-1, _LENGTH)
    peer = sandbox.run(peers.time_baum_welch, tables, symbols, _ITERATIONS, seconds=_SECONDS)
    return {"states": states, **_ratios(seconds, peer.value / _ITERATIONS)}


def _hidden_markov(client, states: int):
    rng = np.random.default_rng(states)
    shapes = (states,), (states, states), (states, _SYMBOLS)
    tables = peers.HiddenMarkov(*(_random_rows(rng, shape) for shape in shapes))
    network = beliefd.Network().add("X", range(states), table=tables.start)
    network.add("O", range(_SYMBOLS), ["X"], tables.emission)
    return tables, client.register("hmm", network.add_transition("X", ["X"], tables.transition))


def race_coupled(client, sandbox: Sandbox, steps: int) -> dict:
    progress("coupled chains")
    rng, size = np.random.default_rng(0), _CHAIN_STATES
    tables = peers.CoupledChains(
        *(_random_rows(rng, (_CHAINS, *[size] * axes)) for axes in (1, 3, 2))
    )
    network, hidden = beliefd.Network(), [f"H{chain}" for chain in range(_CHAINS)]
    for chain, name in enumerate(hidden):
        network.add(name, range(size), table=tables.start[chain])
        network.add_transition(name, [hidden[chain - 1], name], tables.transition[chain])
        network.add(f"O{chain}", range(size), [name], tables.emission[chain])
    model = client.register("coupled", network)
    frame = model.sample_sequences(1, steps, seed=1).to_pandas().filter(regex="^O")
    symbols = np.array([frame[name].cat.codes for name in frame])

    def gap(posteriors):
        found = model.smooth(hidden, frame)
        return abs(np.array([found[name] for name in hidden]) - posteriors).max()

    seconds = best_seconds(lambda: model.smooth(hidden, frame), _REPEATS)
    log_evidence = model.smooth(hidden, frame).log_evidence
    peer = sandbox.run(peers.time_pyagrum, tables, symbols, log_evidence, seconds=_SECONDS)
    return _compare(seconds, "pyAgrum", peer, gap, COUPLED_TARGET)


def _compare(seconds: float, name: str, peer: Outcome, gap: Callable, target: float | None) -> dict:
    """The peer has yielded its best seconds so far, each time with its answer."""
    if not peer.values:
        return {"beliefd": 1e3 * seconds, name: peer.failure}
    peer_seconds, *answer = peer.value
    ratio, difference = peer_seconds / seconds, float(gap(*answer))
    verdict = "" if target is None else "met" if ratio >= target else "missed"
    return {
        "beliefd": 1e3 * seconds,
        name: 1e3 * peer_seconds,
        "times as fast": ratio,
        "target": target,
        "largest difference": difference,
        "verdict": verdict if difference <= _TOLERANCE else "answers differ",
    }


def _random_rows(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.dirichlet(np.ones(shape[-1]), shape[:-1])
