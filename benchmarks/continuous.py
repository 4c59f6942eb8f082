"""Continuous variables through `local_client`, beside pgmpy, hmmlearn and R's bnlearn."""

import json
from collections.abc import Iterator
from statistics import median
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import beliefd
from beliefd_server import local_client
from benchmarks.harness import Sandbox, Table, best_seconds, progress, timed
from benchmarks.harness.corpus import corpus_path
from benchmarks.peers import gaussian as peers

NETWORKS = ("ecoli70", "magic-niab", "magic-irri", "arth150")
TARGETS = {"marginals": 10.0, "batch": 100.0, "search": 10.0, "sequences": 1.5}
_OBSERVED = 0.2
_QUERIES = 30
_ITERATIONS = 10
_SECONDS = 180
_TOLERANCE = 1e-4  # pgmpy rounds its covariances


def main(
    part: Annotated[
        list[str] | None, Option(help="queries, search or sequences. Default: all.")
    ] = None,
    rows: Annotated[int, Option(help="Of a batch, and to learn from.")] = 20_000,
    steps: Annotated[int, Option(help="Of the hidden Markov models.")] = 100_000,
    states: Annotated[list[int] | None, Option(help="Default: 4, 16 and 64.")] = None,
) -> Iterator[Table]:
    parts = part or ["queries", "search", "sequences"]
    with local_client() as client, Sandbox() as sandbox:
        if "queries" in parts:
            found = [row for name in NETWORKS for row in race_queries(client, sandbox, name, rows)]
            notes = [
                f"Each case observes a random {_OBSERVED:.0%} of the variables, and asks for the "
                f"mean and variance of the rest. Marginals: the median of {_QUERIES} cases, each "
                "with every answer read.",
                f"A batch has {rows:,} rows. pgmpy takes no blanks, so where each row has its own "
                "it gets one call a row. Where all rows show the same columns it gets one call.",
            ]
            yield Table("continuous-queries", "Microseconds for a case", found, notes)
        if "search" in parts:
            has_peer = peers.has_bnlearn()
            found = [race_search(client, sandbox, name, rows, has_peer) for name in NETWORKS]
            notes = [
                "beliefd: the whole call, with the data's transfer, the fit and its registration. "
                "bnlearn: `hc` alone. beliefd scores both graphs; a higher BIC is better.",
                *["No `Rscript` with bnlearn is on the PATH."] * (not has_peer),
            ]
            yield Table("continuous-search", f"Seconds to search on {rows:,} rows", found, notes)
        if "sequences" in parts:
            found = [
                row
                for count in states or (4, 16, 64)
                for readings in (1, 4)
                for row in race_chain(client, sandbox, count, readings, steps)
            ]
            note = (
                "The readings of a step are independent given the state. hmmlearn runs in the "
                f"faster of its two modes. Learning: the whole call, over {_ITERATIONS} iterations."
            )
            yield Table("continuous-sequences", f"Milliseconds for {steps:,} steps", found, [note])


def race_queries(client, sandbox: Sandbox, name: str, rows: int) -> Iterator[dict]:
    progress(name)
    nodes, model = _network(client, name)
    random, data = np.random.default_rng(0), model.sample(rows, seed=1).to_pandas()
    is_seen = random.random(data.shape).argsort(axis=1) < round(_OBSERVED * len(nodes))
    gappy, alike = data.where(is_seen), data.loc[:, is_seen[0]]
    singles = [gappy[row : row + 1].dropna(axis=1) for row in range(_QUERIES)]
    cases = [frame.to_dict("records")[0] for frame in singles]

    def ask(case: dict) -> dict:
        posterior = model.posterior([each for each in names if each not in case], case)
        return {variable: (each.mean, each.variance) for variable, each in posterior.items()}

    def in_row(batch, row: int) -> dict:
        return {each: (batch[each].mean[row], batch[each].variance[row]) for each in batch}

    def batch(frame, targets=None):
        seconds = best_seconds(lambda: model.posterior_batch(targets, frame), 3)
        return seconds / rows, model.posterior_batch(targets, frame)

    names = list(data)
    one = median(best_seconds(lambda case=case: ask(case), 2) for case in cases)
    (own, by_row), (same, together) = batch(gappy), batch(alike, list(data.drop(columns=alike)))
    jobs = [
        ("marginals", one, ask(cases[-1]), singles, TARGETS["marginals"]),
        ("batch, own blanks", own, in_row(by_row, _QUERIES - 1), singles, TARGETS["batch"]),
        ("batch, same columns", same, in_row(together, -1), [alike], TARGETS["batch"]),
    ]
    for job, seconds, ours, frames, target in jobs:
        peer = sandbox.run(peers.time_pgmpy, nodes, frames, seconds=_SECONDS)
        row = {"network": name, "job": job, "beliefd": 1e6 * seconds}
        if peer.failure:
            yield row | {"pgmpy": peer.failure}
            continue
        theirs, answers = median(peer.value[0]) / len(frames[0]), peer.value[1]
        agrees = all(
            np.allclose(ours[each], moments, _TOLERANCE, _TOLERANCE)
            for each, moments in answers.items()
        )
        yield row | {"pgmpy": 1e6 * theirs} | _judge(theirs / seconds, target, agrees)


def race_search(client, sandbox: Sandbox, name: str, rows: int, has_peer: bool) -> dict:
    progress(name)
    data = _network(client, name)[1].sample(rows, seed=1).to_pandas()
    runs = [timed(lambda: client.learn_structure("found", data, continuous=True)) for _ in range(2)]
    seconds, found = min(runs, key=lambda run: run[0])
    row = {"network": name, "beliefd": seconds, "BIC": round(found.bic)}
    if not has_peer:
        return row
    peer = sandbox.run(peers.time_bnlearn, data, _SECONDS, seconds=_SECONDS + 30)
    if peer.failure:
        return row | {"bnlearn": peer.failure}
    theirs, edges = peer.value
    lead = found.bic - client.learn_parameters("theirs", data, edges=edges, continuous=True).bic
    row |= {"bnlearn": theirs, "BIC above bnlearn's": lead}
    return row | _judge(theirs / seconds, TARGETS["search"], lead > -1e-3, "lower BIC")


def race_chain(client, sandbox: Sandbox, states: int, readings: int, steps: int) -> Iterator[dict]:
    progress(f"{states} states")
    random, shape = np.random.default_rng(states), (states, readings)
    chances = random.dirichlet(np.ones(states), states + 1)
    chain = peers.GaussianChain(
        chances[0], chances[1:], random.normal(0, 3, shape), random.uniform(0.5, 2, shape)
    )
    network = beliefd.Network().add("S", range(states), table=chain.start)
    for at in range(readings):
        network.add_gaussian(f"X{at}", "S", chain.means[:, at], variance=chain.variances[:, at])
    model = client.register("chain", network.add_transition("S", ["S"], chain.transition))
    frame = pd.DataFrame(model.sample_sequences(1, steps, seed=1).to_pandas().filter(regex="^X"))
    numbers = np.ascontiguousarray(frame)

    def learn():
        options = {"restarts": 0, "tolerance": 0, "max_iterations": _ITERATIONS}
        seconds, fit = timed(lambda: client.learn_sequences("fit", frame, like=model, **options))
        return seconds / fit.iterations

    asks = {
        "smooth": lambda: model.smooth("S", frame).log_evidence,
        "path": lambda: model.most_likely_path(frame).log_joint,
    }
    for job in (*asks, "learn"):
        if job in asks:
            seconds = best_seconds(asks[job], 3)
            peer = sandbox.run(peers.time_hmmlearn, chain, numbers, job, seconds=_SECONDS)
        else:
            seconds = min(learn(), learn())
            peer = sandbox.run(peers.time_baum_welch, chain, numbers, _ITERATIONS, seconds=_SECONDS)
        row = {"job": job, "states": states, "readings": readings, "beliefd": 1e3 * seconds}
        if peer.failure:
            yield row | {"hmmlearn": peer.failure}
            continue
        theirs = peer.value[0] if job in asks else peer.value
        agrees = job not in asks or np.isclose(asks[job](), peer.value[1], rtol=1e-9)
        yield (
            row
            | {"hmmlearn": 1e3 * theirs}
            | _judge(theirs / seconds, TARGETS["sequences"], agrees)
        )


def _network(client, name: str):
    nodes = json.loads(corpus_path("continuous", "json", f"{name}.json").read_text())["nodes"]
    network = beliefd.Network()
    for node in nodes:
        parameters = (node[part][0] for part in ("intercept", "weights", "variance"))
        network.add_gaussian(node["name"], node["continuous_parents"], *parameters)
    return nodes, client.register(name, network)


def _judge(ratio: float, target: float, is_sound: bool, fault: str = "answers differ") -> dict:
    verdict = "met" if ratio >= target else "missed"
    return {"times as fast": ratio, "target": target, "verdict": verdict if is_sound else fault}
