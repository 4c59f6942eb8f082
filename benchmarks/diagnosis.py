"""Ranking every test that could be taken next, beside the same loop over pyAgrum."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from typer import Option

import beliefd
from beliefd_server.analysis.information import value_of_information
from beliefd_server.engine import Engine
from beliefd_server.network import Network
from beliefd_server.resources.job import Job
from benchmarks import workload
from benchmarks.harness import Table, corpus_network, isolated, progress, timed
from benchmarks.harness.report import Cell
from benchmarks.peers import plain
from benchmarks.peers.plain import PlainNetwork
from tests.servers import Server

TARGETS = {"alarm": "HYPOVOLEMIA", "hepar2": "Cirrhosis", "pathfinder": "Fault"}
PEER_ENGINES = ("LazyPropagation", "ShaferShenoyInference")

Case = dict[str, str]


def main(
    cases: Annotated[int, Option(help="For each network.")] = 30,
    seed: int = 0,
) -> Iterator[Table]:
    rows = []
    with Server() as server, server.client() as client:
        for name, target in TARGETS.items():
            network, model = workload.load(name), client.register(name, corpus_network(name))
            queries = workload.queries(network, cases, "leaves", seed)
            findings = [query.evidence for query in queries]
            rows.append({"network": name, **_compare(network, model, target, findings)})
            progress(f"{name}: done")
    method = (
        f"Median milliseconds over {cases} cases, each with other leaves observed and every "
        "remaining variable as a candidate. Both make one pass for each possible state of the "
        "target, and their bits must agree. pyAgrum runs in process, with its faster engine."
    )
    yield Table("diagnosis", "Which test next", rows, notes=[method])


def _compare(
    network: Network, model: beliefd.Model, target: str, cases: list[Case]
) -> dict[str, Cell]:
    engine, job = Engine(network), Job()

    def in_process(case: Case) -> object:
        return value_of_information(engine, [target], case, job=job)

    def through_server(case: Case) -> beliefd.NextTests:
        return model.value_of_information(target, case)

    in_process(cases[0])
    ours = _median_ms([timed(lambda case=case: in_process(case)) for case in cases])
    served = [timed(lambda case=case: through_server(case)) for case in cases]
    peers = []
    for peer_engine in PEER_ENGINES:
        outcome = isolated(_agrum_loop, plain(network), peer_engine, target, cases, seconds=20)
        if not outcome.values:
            raise RuntimeError(f"pyAgrum's {peer_engine} failed: {outcome.failure}")
        for (_, tests), (_, bits) in zip(served, outcome.values, strict=False):
            expected = [bits[test.variable] for test in tests]
            np.testing.assert_allclose([test.bits for test in tests], expected, rtol=0, atol=1e-9)
        peers.append(_median_ms(outcome.values))
    return {
        "candidates": len(served[0][1]),
        "pyAgrum": min(peers),
        "in process": ours,
        "× in process": min(peers) / ours,
        "through a server": _median_ms(served),
        "× through a server": min(peers) / _median_ms(served),
    }


def _median_ms(timings: list[tuple[float, object]]) -> float:
    return 1e3 * float(np.median([seconds for seconds, _ in timings]))


def _agrum_loop(
    network: PlainNetwork, engine: str, target: str, cases: list[Case]
) -> Iterator[tuple[float, dict[str, float]]]:
    from benchmarks.peers import agrum

    inference = getattr(agrum.pyagrum, engine)(agrum.build(network))

    def posteriors(names: list[str], evidence: Case) -> list[np.ndarray]:
        inference.setEvidence(evidence)
        return [inference.posterior(name).toarray() for name in names]

    def rank(case: Case) -> dict[str, float]:
        tests = [name for name in network.names if name != target and name not in case]
        (belief,) = posteriors([target], case)
        states = np.compress(belief > 0, network.states[network.names.index(target)]).tolist()
        passes = [posteriors(tests, case | {target: state}) for state in states]
        likelihoods, belief = (
            np.array([np.concatenate(each) for each in passes]),
            belief[belief > 0],
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = belief @ np.nan_to_num(
                likelihoods * np.log2(likelihoods / (belief @ likelihoods))
            )
        starts = np.cumsum([0, *map(len, passes[0][:-1])])
        return dict(zip(tests, np.add.reduceat(terms, starts).tolist(), strict=True))

    for case in cases:
        yield timed(lambda case=case: rank(case))
