"""The UAI 2014 competition's networks beside toulbar2 and pyAgrum; noisy findings; memory; cores.

The corpus's hard/ holds the instances as JSON, and expected.json their evidence and answers.
"""

import json
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import numpy as np
from typer import Option

import beliefd
from benchmarks.harness import (
    Outcome,
    Sandbox,
    Stopwatch,
    Table,
    best_seconds,
    corpus_path,
    progress,
    timed,
)
from benchmarks.harness.report import Cell
from benchmarks.peers import PlainNetwork, plain
from benchmarks.peers.plain import Job

Row = dict[str, Cell]
Case = dict[str, Any]

_MIB = 2**20
_LONG_SECONDS = 600
_HEAVY = ("link", "munin1", "grid18")


class Part(StrEnum):
    EXPLANATIONS = "explanations"
    MARGINALS = "marginals"
    NOISY = "noisy"
    RESOURCES = "resources"


def main(
    part: Annotated[list[Part] | None, Option(help="Default: all.")] = None,
    peer_seconds: Annotated[float, Option(help="For each peer and instance; 0 for none.")] = 20,
    unsolved: Annotated[bool, Option(help="Also the instances without a known answer.")] = True,
    timeout: Annotated[float, Option(help="For each explanation of the noisy findings.")] = 5,
) -> Iterator[Table]:
    tables: dict[Part, Callable[[], Table]] = {
        Part.EXPLANATIONS: partial(_explanations, peer_seconds),
        Part.MARGINALS: partial(_marginals, peer_seconds, unsolved),
        Part.NOISY: partial(_noisy, timeout),
        Part.RESOURCES: _resources,
    }
    for name in part or Part:
        yield tables[name]()


def _cases() -> dict[str, Case]:
    return json.loads(corpus_path("hard", "expected.json").read_text())


def _explanations(peer_seconds: float) -> Table:
    from tests.servers import Server

    cases = {file: case for file, case in _cases().items() if "mpe_log_joint" in case}
    rows: list[Row] = []
    with Server() as server, server.client() as client, Sandbox() as sandbox:
        client.register("warm", corpus_path("hard", next(iter(cases)))).mpe(top=2)
        for file, case in cases.items():
            model, network = _register(client, file)
            seconds, best = timed(partial(model.mpe, case["evidence"]))
            row: Row = {"instance": model.id, "variables": len(network.names), "beliefd": seconds}
            found = [best.log_joint]
            for peer in ("toulbar2", "pyAgrum") if peer_seconds else ():
                asked = peer, network, "mpe", case["evidence"]
                outcome = sandbox.run(ask_peer, *asked, seconds=peer_seconds)
                row[peer] = _seconds_or_failure(outcome)
                found += [network.log_joint(states) for _, states in outcome.values]
            np.testing.assert_allclose(found, case["mpe_log_joint"], rtol=0, atol=1e-3)
            rows.append(row)
    totals = {name: _total(rows, name) for name in rows[0] if name not in ("instance", "variables")}
    rows.append({"instance": "total", **totals})
    for row in rows:
        if isinstance(theirs := row.get("toulbar2"), float):
            row["× toulbar2"] = theirs / row["beliefd"]
    note = "The first MPE on each model, through a server. toulbar2's time is for solving alone."
    return Table("hard-explanations", "Promedas explanations: seconds", rows, notes=[note])


def _marginals(peer_seconds: float, unsolved: bool) -> Table:
    from tests.servers import Server

    cases = {
        file: case
        for file, case in _cases().items()
        if "marginals" in case or (unsolved and "mpe_log_joint" not in case)
    }
    rows: dict[str, Row] = {file: {"instance": file.split(".")[0]} for file in cases}
    for memory in ("2GiB", "64MiB"):
        with Server("--query-memory", memory) as server, server.client() as client:
            _warm_schedules(client)
            for file, case in cases.items():
                if "marginals" in case or memory == "2GiB":
                    rows[file][f"in {memory}"] = _time_marginals(client, file, case)
    with Sandbox() as sandbox:
        for file, case in cases.items() if peer_seconds else ():
            asked = "pyAgrum", _read(file), "marginals", case["evidence"]
            outcome = sandbox.run(ask_peer, *asked, seconds=peer_seconds)
            rows[file]["pyAgrum"] = theirs = _seconds_or_failure(outcome)
            if isinstance(theirs, float):
                rows[file]["× pyAgrum"] = theirs / rows[file]["in 2GiB"]
    note = (
        "The first query on each model, through a server with that --query-memory, and checked "
        "against the published marginals where those are confirmed."
    )
    return Table("hard-marginals", "All marginals: seconds", list(rows.values()), notes=[note])


def _time_marginals(client: beliefd.Client, file: str, case: Case) -> float:
    model, network = _register(client, file)
    targets = [name for name in network.names if name.startswith("v")]
    ask = partial(model.posterior, targets, case["evidence"], timeout=_LONG_SECONDS)
    seconds, posterior = timed(ask)
    for name, expected in case.get("marginals", {}).items():
        np.testing.assert_allclose(list(posterior[name].values()), expected, rtol=0, atol=2e-6)
    return seconds


def _noisy(timeout: float) -> Table:
    from beliefd_server.formats.message import to_message
    from benchmarks.workload import noisy_layers
    from tests.servers import Server

    diseases = [f"disease{at}" for at in range(600)]
    evidence = {f"finding{at}": "present" if at < 15 else "absent" for at in range(65)}
    rows: list[Row] = []
    with Server() as server, server.client() as client:
        _warm_schedules(client)
        for causes in (10, 40):
            layers = noisy_layers(600, [120] * 15 + [causes] * 3_985)
            network = beliefd.Network.from_message(to_message(layers))
            registering, model = timed(partial(client.register, f"noisy{causes}", network))
            row: Row = {"causes of the other findings": causes, "register": registering}
            row["posteriors"], _ = timed(partial(model.posterior, diseases, evidence))
            for name, ask in (("MAP", partial(model.marginal_map, diseases)), ("MPE", model.mpe)):
                best = ask(evidence, method="auto", timeout=timeout)
                row |= {f"{name}, ln P": best.log_joint, f"{name}, bound": best.log_upper_bound}
            rows.append(row)
    note = (
        "600 diseases and 4,000 noisy-OR findings, of which 15 with 120 causes each are present, "
        f'and 50 absent. Seconds through a server. Explanations have "auto" and {timeout:g} s.'
    )
    return Table("hard-noisy", "Wide noisy findings", rows, notes=[note])


def _resources() -> Table:
    from beliefd_server.engine import Engine
    from beliefd_server.resources.job import DEFAULT_QUERY_MEMORY, Job, MemoryBudget
    from benchmarks import workload

    def quickest(engine: Engine, memory: float, cores: int) -> float:
        job = Job(MemoryBudget(int(memory), cores=cores))
        return best_seconds(partial(engine.posterior, None, {}, job=job), repeats=7)

    rows: list[Row] = []
    for name in _HEAVY:
        progress(name)
        engine = Engine(workload.grid(18) if name == "grid18" else workload.load(name))
        wanted = engine.cost().bytes
        one, two = (quickest(engine, DEFAULT_QUERY_MEMORY, cores) for cores in (1, 2))
        rows.append(
            {
                "network": name,
                "MiB wanted": wanted / _MIB,
                "one core, ms": 1e3 * one,
                "× on two": one / two,
                "time in an eighth": quickest(engine, wanted / 8, 2) / two,
            }
        )
    note = "All marginals without evidence, in the engine. The last column is on two cores."
    return Table("hard-resources", "Cores and memory", rows, notes=[note])


def ask_peer(peer: str, network: PlainNetwork, job: Job, evidence: Case) -> tuple[float, Any]:
    if peer == "toulbar2":
        from benchmarks.peers import toulbar

        ask = toulbar.branch_and_bound(toulbar.build(network), network, job)
    else:
        from benchmarks.peers import agrum

        ask = agrum.lazy_propagation(agrum.build(network), network, job)
    stopwatch = Stopwatch()
    answer = ask(network.query(network.names[0], evidence), stopwatch)
    return stopwatch.seconds, answer


def _read(file: str) -> PlainNetwork:
    from beliefd_server.formats.files import read_network

    return plain(read_network(corpus_path("hard", file)))


def _register(client: beliefd.Client, file: str) -> tuple[beliefd.Model, PlainNetwork]:
    progress(name := file.split(".")[0])
    return client.register(name, corpus_path("hard", file)), _read(file)


def _warm_schedules(client: beliefd.Client) -> None:
    from beliefd_server.formats.files import write_network
    from benchmarks.workload import grid

    client.register("warm", write_network(grid(18), "json")).posterior(timeout=_LONG_SECONDS)


def _seconds_or_failure(outcome: Outcome) -> Cell:
    return outcome.failure or outcome.value[0]


def _total(rows: list[Row], column: str) -> float | None:
    cells = [row[column] for row in rows]
    return sum(cells) if all(isinstance(cell, float) for cell in cells) else None
