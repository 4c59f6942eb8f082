"""Marginal MAP beside pgmpy, the one peer that has it, and what nine runners-up add to an MPE."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from typer import Option

from benchmarks.harness import Sandbox, Table, best_seconds, corpus_network_names, progress, timed
from benchmarks.harness.report import Cell
from benchmarks.harness.timing import Clock
from benchmarks.peers import PlainNetwork, plain

MARGINAL_NETWORKS = "andes hepar2 pigs"
_SIZES = (10, 20, 40)
_TOP = 10
_SECONDS = 300


class Case(NamedTuple):
    over: list[str]
    evidence: dict[str, str]


class Answer(NamedTuple):
    seconds: float
    assignment: dict[str, str]


def main(
    network: Annotated[
        list[str] | None,
        Option(help=f"Default: {MARGINAL_NETWORKS} for marginal MAP, the corpus for runners-up."),
    ] = None,
    count: Annotated[int, Option(help="Queries of each kind.")] = 31,
    peer_seconds: Annotated[float, Option(help="For each of pgmpy's sets of queries.")] = 20,
    cpu_time: Annotated[bool, Option(help="For a machine that is busy.")] = False,
) -> Iterator[Table]:
    clock = time.process_time if cpu_time else time.perf_counter
    with Sandbox() as ours, Sandbox() as theirs:
        rows = [
            compare(ours, theirs, name, size, count, peer_seconds, clock)
            for name in network or MARGINAL_NETWORKS.split()
            for size in _SIZES
        ]
        note = (
            "Random variables, with evidence on leaves. The ratio is pgmpy's total time over "
            "beliefd's on the queries that it answered before it first ran out of time or memory."
        )
        yield Table("marginal-map", "Marginal MAP: milliseconds per query", rows, notes=[note])

        rows = []
        for name in network or corpus_network_names():
            progress(f"{name}, top {_TOP}")
            outcome = ours.run(time_runners_up, name, count, clock, seconds=_SECONDS)
            rows.append({"network": name} | (outcome.value or {"failure": outcome.failure}))
        yield Table("runners-up", f"The MPE and the top {_TOP}: mean milliseconds per query", rows)


def compare(
    ours: Sandbox, theirs: Sandbox, name: str, size: int, count: int, seconds: float, clock: Clock
) -> dict[str, Cell]:
    from benchmarks import workload

    progress(f"{name}, over {size}")
    network, random = workload.load(name), np.random.default_rng(size)
    cases = []
    for _, evidence in workload.queries(network, count, "leaves"):
        unobserved = [variable for variable in network.index if variable not in evidence]
        cases.append(Case(random.permutation(unobserved)[:size].tolist(), evidence))

    row: dict[str, Cell] = {"network": name, "variables": len(cases[0].over)}
    peer = theirs.run(ask_pgmpy, plain(network), cases, clock, seconds=seconds)
    own = ours.run(ask_engine, name, cases, peer.values, clock, seconds=_SECONDS)
    if own.failure:
        return row | {"failure": own.failure}
    row |= {"median": 1e3 * statistics.median(own.values), "slowest": 1e3 * max(own.values)}
    if not peer.values:
        return row | {"pgmpy's median": peer.failure, "answered": 0, "ratio": None}
    peer_times = [answer.seconds for answer in peer.values]
    return row | {
        "pgmpy's median": 1e3 * statistics.median(peer_times),
        "answered": len(peer_times),
        "ratio": sum(peer_times) / sum(own.values[: len(peer_times)]),
    }


def ask_pgmpy(network: PlainNetwork, cases: list[Case], clock: Clock) -> Iterator[Answer]:
    from pgmpy.inference import VariableElimination

    from benchmarks.peers import pgm

    inference = VariableElimination(pgm.build(network))
    for case in cases:
        yield Answer(*timed(partial(inference.map_query, *case, show_progress=False), clock))


def ask_engine(name: str, cases: list[Case], peer: list[Answer], clock: Clock) -> Iterator[float]:
    """Ties may go either way, so the peer's answers are checked by their probability."""
    engine = _engine(name)
    for index, (over, evidence) in enumerate(cases):
        seconds, (best,) = timed(partial(engine.explanations, evidence, over), clock)
        if index < len(peer):
            difference = engine.log_evidence(evidence | peer[index].assignment) - best.log_joint
            if abs(difference) > 1e-5:
                raise ValueError(f"pgmpy's answer to query {index} differs by {difference:.3g}")
        yield seconds


def time_runners_up(name: str, count: int, clock: Clock) -> dict[str, Cell]:
    from benchmarks import workload

    engine, best, top = _engine(name), 0.0, 0.0
    for _, evidence in workload.queries(engine.network, count):
        best += best_seconds(partial(engine.mpe, evidence), clock=clock)
        top += best_seconds(partial(engine.explanations, evidence, top=_TOP), clock=clock)
    return {"MPE": 1e3 * best / count, f"top {_TOP}": 1e3 * top / count, "in MPEs": top / best}


def _engine(name: str):
    """Imported here, so that the peer's process stays clear of it."""
    from beliefd_server.engine import Engine
    from beliefd_server.warming import warm_up
    from benchmarks import workload

    warm_up("single queries", "searches", "order search")
    return Engine(workload.load(name))
