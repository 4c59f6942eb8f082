"""Solving influence diagrams, beside pyAgrum."""

import json
from collections.abc import Callable, Iterator
from math import isclose
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter, process_time
from typing import Annotated, Any, NamedTuple

import numpy as np
from typer import Option

import beliefd_server
from beliefd_server.analysis.diagrams.strategy import solve
from beliefd_server.engine import Engine
from beliefd_server.engine.decisions.solver import Solver
from beliefd_server.formats import read_network
from beliefd_server.network import Decision, Network, Utility
from beliefd_server.network.tables import full_table
from beliefd_server.resources.job import Job
from benchmarks.harness import Sandbox, Table, best_seconds, corpus_path, timed
from benchmarks.harness.report import Cell
from benchmarks.harness.timing import Clock

_REPEATS = 7
_PEER_FORBIDDEN = -1e6  # pyAgrum takes no infinite utility


class Times(NamedTuple):
    first: float
    """From a model in memory to its best expected utility."""
    again: float
    """The part that is repeated for other evidence on the same variables."""
    expected_utility: float


def main(
    seconds: Annotated[float, Option(help="For pyAgrum, on each file.")] = 10,
    cpu_time: Annotated[bool, Option(help="Count CPU time, for a busy machine.")] = False,
) -> Iterator[Table]:
    clock = process_time if cpu_time else perf_counter
    expected = json.loads(corpus_path("decisions", "expected.json").read_text())
    with Sandbox() as own, Sandbox() as peer:
        rows = [
            _race(own, peer, corpus_path("decisions", name), verdict, clock, seconds)
            for name, verdict in expected.items()
            if verdict["verdict"] == "solve"
        ]
    notes = [
        f"The best of {_REPEATS}, on one thread, and from the same tables. A first solution "
        "includes planning: beliefd's schedule, and pyAgrum's junction tree. A call goes through "
        "`local_client`, and brings back every policy."
    ]
    for column in "ratio", "ratio, first":
        if ratios := [ratio for row in rows if isinstance(ratio := row.get(column), float)]:
            notes.append(
                f"`{column}`, on the {len(ratios)} files that pyAgrum gets right: geometric mean "
                f"{geometric_mean(ratios):.3g}, lowest {min(ratios):.3g}."
            )
    yield Table("decisions", "Microseconds to solve an influence diagram", rows, notes=notes)


def _race(
    own: Sandbox, peer: Sandbox, path: Path, verdict: dict[str, Any], clock: Clock, seconds: float
) -> dict[str, Cell]:
    outcome = own.run(time_beliefd, path, clock, seconds=300)
    if outcome.failure or not _is_right(outcome.value[0], verdict):
        raise SystemExit(f"beliefd fails on {path.name}: {outcome.failure or outcome.value}")
    ours, call = outcome.value
    row: dict[str, Cell] = {"file": path.name.rpartition("__")[2][-32:]}
    row |= {"beliefd": ours.again * 1e6, "first": ours.first * 1e6, "call": call * 1e6}
    theirs = peer.run(time_pyagrum, path, verdict["order"], clock, seconds=seconds)
    if not theirs.values or not _is_right(theirs.value, verdict):
        return row | {"pyAgrum": "wrong" if theirs.values else (theirs.failure or "")[:20]}
    first, again, _ = map(min, zip(*theirs.values, strict=True))
    row |= {"pyAgrum": again * 1e6, "pyAgrum, first": first * 1e6}
    return row | {"ratio": again / ours.again, "ratio, first": first / ours.first}


def _is_right(times: Times, verdict: dict[str, Any]) -> bool:
    return isclose(times.expected_utility, verdict["meu"], rel_tol=1e-6, abs_tol=1e-6)


def time_beliefd(path: Path, clock: Clock) -> tuple[Times, float]:
    engine, job = Engine(read_network(path)), Job()
    model, worth = engine.discrete_part(), solve(engine, {}, job=job).expected_utility

    def best(call: Callable[[], object]) -> float:
        return best_seconds(call, _REPEATS, clock)

    first = best(lambda: Solver(model).solve(model.blank, job))
    again = best(lambda: solve(engine, {}, job=job))
    with beliefd_server.local_client() as client:
        return Times(first, again, worth), best(client.register("diagram", path).solve)


def time_pyagrum(path: Path, order: list[str], clock: Clock) -> Iterator[Times]:
    from pyagrum.influence_diagram import ShaferShenoyLIMIDInference

    diagram = _to_pyagrum(read_network(path))

    def plan() -> Any:
        inference = ShaferShenoyLIMIDInference(diagram)
        inference.addNoForgettingAssumption(order)
        return inference

    for _ in range(_REPEATS):
        planning, inference = timed(plan, clock)
        solving, _ = timed(inference.makeInference, clock)
        yield Times(planning + solving, solving, inference.MEU()["mean"])


def _to_pyagrum(network: Network) -> Any:
    from pyagrum import RangeVariable
    from pyagrum.influence_diagram import InfluenceDiagram

    diagram = InfluenceDiagram()
    adders = {Decision: diagram.addDecisionNode, Utility: diagram.addUtilityNode}
    for variable in network.variables:
        add = adders.get(type(variable.distribution), diagram.addChanceNode)
        add(RangeVariable(variable.name, "", 0, max(len(variable.states) - 1, 0)))
    for index, variable in enumerate(network.variables):
        for parent in reversed(variable.parents):  # its first parent changes fastest
            diagram.addArc(parent, variable.name)
        if isinstance(variable.distribution, Utility):
            values = np.nan_to_num(variable.distribution.values, neginf=_PEER_FORBIDDEN)
            diagram.utility(variable.name).fillWith(values.ravel().tolist())
        elif not isinstance(variable.distribution, Decision):
            diagram.cpt(variable.name).fillWith(full_table(network, index).ravel().tolist())
    return diagram
