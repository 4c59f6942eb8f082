"""Every feature through the client, the async client and the command line, beside the engine."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import numpy as np
import psutil
from typer import BadParameter, Option

import beliefd
from beliefd_server.registry import Registry, open_store
from benchmarks.features import FEATURES
from benchmarks.features.task import Inputs, Task
from benchmarks.harness import Table, progress, timed
from benchmarks.harness.report import Cell
from tests.servers import Server

MOST_RATIO = 1.5
MOST_START_SECONDS = 0.4
_LARGE_SECONDS = 0.2
_CALL_SECONDS = 300
_QUICK_REPEATS = 5
_INTERFACES = ("client", "async client", "command")


class Time(NamedTuple):
    wall: float
    cpu: float
    """Of this process, the server and the command together."""


def main(
    feature: Annotated[list[str] | None, Option(help=f"Default: {', '.join(FEATURES)}.")] = None,
    repeats: Annotated[int, Option(min=1, help="Of each large job and each command.")] = 2,
    seed: int = 0,
) -> Iterator[Table]:
    if unknown := set(feature or ()) - set(FEATURES):
        raise BadParameter(f"no such feature: {', '.join(unknown)}")
    small, large, cpu = [], [], []
    with (
        TemporaryDirectory() as folder,
        Server("--data-dir", folder, "--order-search-seconds", 0) as server,
        Registry(open_store(data_dir=Path(folder))) as registry,
        server.client(timeout=_CALL_SECONDS) as client,
        asyncio.Runner() as loop,
    ):
        async_client = beliefd.AsyncClient(server.address, timeout=_CALL_SECONDS)
        bench = Bench(server, client, async_client, loop, repeats)
        inputs = Inputs(client, registry, Path(folder), seed)
        start = bench.start_up()
        for name in feature or FEATURES:
            make, small_input, large_input = FEATURES[name]
            times = bench.time(task := make(inputs, *small_input), _QUICK_REPEATS)
            small.append(_label(name, task) | {key: 1e3 * each.wall for key, each in times.items()})
            times = bench.time(task := make(inputs, *large_input), repeats)
            large.append(_label(name, task) | _judged(_ratios(times, "wall")))
            cpu.append(_label(name, task) | _ratios(times, "cpu"))
            progress(f"{name}: {large[-1]['verdict']}")
        loop.run(async_client.close())
    yield from _tables(start, small, large, cpu)


@dataclass
class Bench:
    server: Server
    client: beliefd.Client
    async_client: beliefd.AsyncClient
    loop: asyncio.Runner
    repeats: int

    def time(self, task: Task, calls: int) -> dict[str, Time]:
        """The best of `calls` in this process, and of `repeats` for the command."""
        ways = {"engine": task.engine, "client": lambda: task.call(self.client)}
        if task.has_async:
            ways["async client"] = lambda: self._await(task)
        times, answers = {}, {}
        for name, way in ways.items():
            times[name], answers[name] = self._best(way, calls)
            if task.same:
                _check(*(getattr(answers[each], task.same) for each in (name, "engine")))
        if command := task.command:
            times["command"], _ = self._best(lambda: self._run(*command()), self.repeats)
        return times

    def start_up(self) -> float:
        return self._best(lambda: self._run("models"), _QUICK_REPEATS)[0].wall

    def _await(self, task: Task) -> object:
        """Not as the runner's own result, of which Python 3.11 may format a repr."""
        answers = []

        async def ask() -> None:
            answers.append(await task.call(self.async_client))

        self.loop.run(ask())
        return answers.pop()

    def _run(self, *arguments: object) -> None:
        # An installed package has its bytecode, so a checkout must be allowed to write it.
        unset = ("BELIEFD_", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
        env = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
        command = [sys.executable, "-m", "beliefd_server.cli", *map(str, arguments)]
        ended = subprocess.run(
            [*command, "--address", self.server.address], env=env, capture_output=True, check=False
        )
        if ended.returncode:
            raise RuntimeError(f"beliefd {arguments[0]} failed: {ended.stderr.decode()}")

    def _best(self, call: Callable[[], object], repeats: int) -> tuple[Time, object]:
        walls, cpus = [], []
        for _ in range(repeats):
            before = self._cpu_seconds()
            wall, answer = timed(call)
            walls.append(wall)
            cpus.append(self._cpu_seconds() - before)
        return Time(min(walls), min(cpus)), answer

    def _cpu_seconds(self) -> float:
        """User and system time, with that of children which have ended."""
        processes = os.getpid(), *self.server.worker_pids()
        return sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in processes)


def _check(found: object, expected: object) -> None:
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-12)
    else:
        np.testing.assert_array_equal(found, expected)


def _label(feature: str, task: Task) -> dict[str, Cell]:
    return {"feature": feature, "input": task.input}


def _ratios(times: dict[str, Time], clock: str) -> dict[str, Cell]:
    seconds = {name: getattr(time, clock) for name, time in times.items()}
    engine = seconds["engine"]
    return {"engine, s": engine} | {
        name: seconds[name] / engine if engine and name in seconds else None for name in _INTERFACES
    }


def _judged(row: dict[str, Cell]) -> dict[str, Cell]:
    missed = [name for name in _INTERFACES if (row[name] or 0) > MOST_RATIO]
    verdict = f"missed: {', '.join(missed)}" if missed else "met"
    return row | {"verdict": verdict + " (a short job)" * (row["engine, s"] < _LARGE_SECONDS)}


def _tables(start: float, small: list, large: list, cpu: list) -> Iterator[Table]:
    slow = [row["feature"] for row in small if row.get("command", 0) > 1e3 * MOST_START_SECONDS]
    notes = [
        f"`beliefd models`, which only talks to the server, takes {start:.2f} s. The target is "
        f"{MOST_START_SECONDS} s: {'met' if start < MOST_START_SECONDS else 'missed'}.",
        f"Commands that take longer than that on their small input: {', '.join(slow) or 'none'}.",
    ]
    yield Table("interfaces-small", "Small jobs: milliseconds", small, notes)
    notes = [
        f"The target is {MOST_RATIO} or less. A short job takes the engine under "
        f"{_LARGE_SECONDS} s. A dash: that interface does not offer the feature.",
        "The engine runs in process, on rows already coded, and drops a stream's blocks as they "
        "come. The clients take a categorical data frame and return the whole answer. A command "
        "starts Python, asks the same server, and reads and writes CSV.",
        "Both sides share one cache of elimination orders, and neither searches in the background.",
        "For a batch the engine uses one core and the server all of them: see the CPU time.",
    ]
    yield Table("interfaces-large", "Large jobs: time as a multiple of the engine's", large, notes)
    note = "User and system time of the caller and the server together."
    yield Table("interfaces-cpu", "Large jobs: CPU time as a multiple of the engine's", cpu, [note])
