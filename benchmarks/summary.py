"""What a user gets: a lone call, concurrent calls, in process and batches, beside the best peer.

compiled-knowledge needs Python 3.12; COMPILED_KNOWLEDGE_PYTHON may name an interpreter for it.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from statistics import fmean, geometric_mean
from typing import Annotated

from typer import Option

import beliefd
from benchmarks import batch, workload
from benchmarks.harness import Table, corpus_network, progress
from benchmarks.harness.report import Cell
from benchmarks.peers import plain
from benchmarks.race.contenders import JOBS, LOCAL, LOCAL_READ_OUT
from benchmarks.race.results import TOLERANCE, Result, largest_difference, ratio
from benchmarks.race.tables import JOB_TITLES, Results, failure_notes
from benchmarks.race.track import Heat, Rules, Track
from benchmarks.serving import callers, empty, load
from tests.servers import Server

NETWORKS = "child alarm insurance hailfinder hepar2 win95pts"
_QUERIES, _BATCH_ROWS, _BATCH_COLUMNS = 500, 200_000, 20
_PEER_SECONDS = 0.3
_EMPTY_THREADS = (1, 4)
_ROUNDS = 3


def main(
    network: Annotated[list[str] | None, Option(help=f"Default: {NETWORKS}.")] = None,
    seconds: Annotated[float, Option(help="The length of each spell of calls.")] = 0.4,
    seed: int = 0,
) -> Iterator[Table]:
    names = network or NETWORKS.split()
    with Server(*map(corpus_network, {*names, "alarm"})) as server, server.client() as client:
        ratios: dict[str, dict[str, float]] = {}
        races: Results = {}
        with Track(Rules(_PEER_SECONDS, ours=LOCAL)) as track:
            for name in names:
                progress(name)
                races[name] = {}
                ratios[name] = _beside_peers(
                    track, server, client.model(name), races, seconds, seed
                )
        notes = [
            "The peers run in process, with their input ready by position. None has a server or a "
            "batch call, so every row but those in process is set against their single queries.",
            f"A batch is one target for {_BATCH_ROWS:,} rows of up to {_BATCH_COLUMNS} columns.",
            *failure_notes(races),
        ]
        yield Table("summary", "Times as fast as the best peer", _rows(ratios), notes)
        yield _beside_grpcio(server, client.model("alarm"), seconds, seed)


def _beside_peers(
    track: Track, server: Server, model: beliefd.Model, races: Results, seconds: float, seed: int
) -> dict[str, float]:
    network = workload.load(name := model.id)
    tables, queries = plain(network), workload.queries(network, _QUERIES, seed=seed)
    cases = batch.Cases.draw(network, _BATCH_ROWS, _BATCH_COLUMNS, seed)
    rows = track.run(Heat(name, tables, "target", cases.queries(_QUERIES)))

    in_process, read_out = {}, {}
    for job in JOBS:
        heat = Heat(name, tables, job, [tables.query(*query) for query in queries])
        race = races[name][job] = track.run(heat)
        in_process[f"In process, {JOB_TITLES[job]}"] = race.speed_up()
        if job != "target":
            read_out[f"In process, {JOB_TITLES[job]}, with every name read"] = _read_out(
                track, heat, race
            )

    peer_seconds = fmean(races[name]["target"].best_peer().warm_seconds())
    model.posterior()
    lone = callers.client_threads(model, queries, 1, seconds)
    concurrent = callers.client_tasks(server.address, name, queries, seconds)
    return {
        "A lone call to a server": lone * peer_seconds,
        f"{callers.TASKS} concurrent calls to a server": concurrent * peer_seconds,
        **in_process,
        **read_out,
        "A batch, through a server": batch.compare(model, cases, rows)["× best"],
    }


def _read_out(track: Track, heat: Heat, race: Result) -> float:
    run = track.turn(LOCAL_READ_OUT, heat, heat.queries)
    difference = largest_difference(heat.network, heat.job, run, race.ours)
    if not run.counts or difference > TOLERANCE[heat.job]:
        raise RuntimeError(f"reading the answers gave others: {run.failure}")
    return ratio(race.best_peer(), run)


def _rows(ratios: dict[str, dict[str, float]]) -> list[dict[str, Cell]]:
    rows = []
    for way in next(iter(ratios.values())):
        cells = {name: each[way] for name, each in ratios.items()}
        overall = {"geometric mean": geometric_mean(cells.values()), "lowest": min(cells.values())}
        rows.append({"how it is asked": way, **overall, **cells})
    return rows


def _beside_grpcio(server: Server, model: beliefd.Model, seconds: float, seed: int) -> Table:
    progress("beside empty calls")
    queries, address = workload.queries(workload.load("alarm"), _QUERIES, seed=seed), server.address
    figures = {
        "`Client`, one call at a time": (
            lambda: callers.client_threads(model, queries, 1, seconds),
            lambda other: callers.empty_threads(other, 1, seconds),
        ),
        f"`Client`, {callers.THREADS} threads": (
            lambda: callers.client_threads(model, queries, callers.THREADS, seconds),
            lambda other: callers.empty_threads(other, callers.THREADS, seconds),
        ),
        f"`AsyncClient`, {callers.TASKS} in flight": (
            lambda: callers.client_tasks(address, "alarm", queries, seconds),
            lambda other: callers.empty_tasks(other, seconds),
        ),
        f"stubs, {callers.IN_A_MESSAGE} in a message": (
            lambda: callers.stubs(address, "alarm", queries, seconds),
            lambda other: load.h2load(other, empty.PATH, b"", seconds, streams=16),
        ),
    }
    rows = []
    with ExitStack() as stack:
        others = [stack.enter_context(empty.empty_server(count)) for count in _EMPTY_THREADS]
        for caller, (ours, theirs) in figures.items():
            rounds = [(ours(), max(map(theirs, others))) for _ in range(_ROUNDS)]
            rate, baseline = map(max, zip(*rounds, strict=True))
            rows.append(
                {"caller": caller, "beliefd": rate, "empty grpcio": baseline, "×": rate / baseline}
            )
    notes = [
        f"One target on alarm, from one worker. Each figure is the best of {_ROUNDS} spells, and "
        f"the empty server's also of {_EMPTY_THREADS} threads. Its callers are grpcio's own, "
        "blocking or asyncio, and for the last row h2load."
    ]
    return Table("summary-calls", "Answers a second, beside empty calls", rows, notes)
