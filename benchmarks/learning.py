"""Learning from a CSV file through a real server, beside pyAgrum and pgmpy on one thread."""

import math
import re
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from itertools import count
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import polars as pl
from typer import Option

from beliefd import Client
from beliefd_server.network import Network
from benchmarks import workload
from benchmarks.harness import Sandbox, Table, corpus_network, corpus_path, progress, timed
from benchmarks.harness.sandbox import TIMED_OUT
from benchmarks.peers import learners
from tests.servers import Server

NETWORKS = "alarm hepar2 andes"
SMALL_NETWORKS = "child insurance water mildew alarm barley hailfinder hepar2 win95pts"
ROWS = 20_000
BLANKS = 0.2
_EM_ROWS_OF_PEER = 500
_REPEATS = 3
_IDS = count()
_LIMIT_NOTE = "A peer with a dash ran out of time: its seconds and its ratio are lower bounds."
_PEER_SECONDS = {"search": 60, "pc": 15, "em": 60}


class Part(StrEnum):
    SEARCH = "search"
    WEIGHTS = "weights"
    PC = "pc"
    EM = "em"
    MEMORY = "memory"
    FILES = "files"


def main(
    part: Annotated[list[Part] | None, Option(help="Default: all.")] = None,
    network: Annotated[list[str] | None, Option(help=f"Default: {NETWORKS}.")] = None,
    small: Annotated[bool, Option(help="The networks of 20 to 100 variables.")] = False,
    seed: Annotated[int, Option(help="Of the sampled rows.")] = 0,
) -> Iterator[Table]:
    parts = part or list(Part)
    names = network or (SMALL_NETWORKS if small else NETWORKS).split()
    with TemporaryDirectory() as folder, Server() as server, server.client() as client:
        samples = [Sample(name, Path(folder), ROWS, seed) for name in names]
        for method in "search", "pc":
            client.learn_structure("warm-up", {"X": [0, 1, None], "Y": [0, 1, 1]}, method=method)
        if Part.SEARCH in parts:
            yield search(client, samples)
        if Part.WEIGHTS in parts:
            yield weights(client, samples)
        if Part.PC in parts:
            yield pc(client, samples)
        if Part.EM in parts:
            yield em(client, Path(folder), seed)
        if Part.FILES in parts:
            yield files(client)
        if Part.MEMORY in parts:
            yield memory(Path(folder), seed)


class Sample:
    """Rows drawn from a network, as a file whose columns are in no telling order."""

    def __init__(self, name: str, folder: Path, rows: int, seed: int, blanks: float = 0) -> None:
        self.name, self.path = name, folder / f"{name}-{rows}-{blanks}.csv"
        self.network: Network = workload.load(name)
        self.states = workload.forward_sample(self.network, rows, seed)
        random = np.random.default_rng(seed)
        columns = [
            pl.Series(each.name, each.states, pl.Enum(each.states))
            .gather(states)
            .scatter(np.flatnonzero(random.random(rows) < blanks), None)
            for each, states in zip(self.network.variables, self.states, strict=True)
        ]
        shuffled = [columns[at] for at in random.permutation(len(columns))]
        pl.DataFrame(shuffled).write_csv(self.path, null_value="?")

    def wrong_edges(self, edges: list[tuple[str, str]]) -> int:
        true = [(parent, each.name) for each in self.network.variables for parent in each.parents]
        return len(set(map(frozenset, true)) ^ set(map(frozenset, edges)))

    def bic(self, edges: list[tuple[str, str]]) -> int:
        """Computed here, in the same way for every learner's graph."""
        index, total = self.network.index, 0.0
        for name, child in index.items():
            family = [*(index[parent] for parent, end in edges if end == name), child]
            shape = [len(self.network.variables[at].states) for at in family]
            cells = np.ravel_multi_index(tuple(self.states[family]), shape)
            counts = np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1])
            shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            total += np.sum(counts * np.log(shares))
            total -= math.log(len(cells)) / 2 * len(counts) * (shape[-1] - 1)
        return round(total)


def fastest(learn, *arguments, **options):
    """The best time of a few calls, each of which registers a new model; and the last result."""
    runs = [timed(lambda: learn(f"m{next(_IDS)}", *arguments, **options)) for _ in range(_REPEATS)]
    return min(seconds for seconds, _ in runs), runs[-1][1]


def run_peer(task, seconds: float, *arguments):
    """(seconds, result), or (the limit, None) if it runs out of time. Imports are not counted."""
    progress(f"{task.__name__} {Path(arguments[0]).name}")
    with Sandbox() as sandbox:
        sandbox.run(learners.load, task.__name__, seconds=120)
        outcome = sandbox.run(task, *arguments, seconds=seconds)
    if outcome.failure not in (None, TIMED_OUT):
        raise RuntimeError(f"{task.__name__} failed: {outcome.failure}")
    return outcome.value or (float(seconds), None)


def search(client: Client, samples: list[Sample]) -> Table:
    rows = []
    for sample in samples:
        seconds, fit = fastest(client.learn_structure, sample.path)
        theirs, edges = run_peer(learners.pyagrum_search, _PEER_SECONDS["search"], sample.path)
        rows.append(
            {
                "network": sample.name,
                "seconds": seconds,
                "pyAgrum": theirs,
                "times as fast": theirs / seconds,
                "BIC": sample.bic(fit.edges),
                "pyAgrum's BIC": edges and sample.bic(edges),
                "wrong edges": sample.wrong_edges(fit.edges),
                "pyAgrum's wrong edges": edges and sample.wrong_edges(edges),
            }
        )
    mean = geometric_mean(row["times as fast"] for row in rows)
    rows.append({"network": "geometric mean", "times as fast": mean})
    note = (
        "From the file to a model with tables. pyAgrum climbs greedily by BIC. Higher BIC is "
        "better; wrong edges are those missing from or added to the true skeleton."
    )
    return Table("learning-search", f"Score search on {ROWS:,} rows", rows, [note, _LIMIT_NOTE])


def weights(client: Client, samples: list[Sample]) -> Table:
    random = np.random.default_rng(0)
    kinds = {
        "three weights": random.choice([0.5, 1, 1.5], ROWS),
        "all distinct": random.uniform(0.5, 1.5, ROWS),
    }
    rows = []
    for sample in samples:
        frame = pl.read_csv(sample.path, infer_schema=False)
        plain, _ = fastest(client.learn_structure, frame)
        rows.append({"network": sample.name, "seconds without": plain})
        for kind, numbers in kinds.items():
            weighted = frame.with_columns(weight=numbers)
            rows[-1][kind] = fastest(client.learn_structure, weighted, weights="weight")[0] / plain
    note = "From a frame, in multiples of the time without weights. The mean weight is 1."
    return Table("learning-weights", f"Score search on {ROWS:,} weighted rows", rows, [note])


def pc(client: Client, samples: list[Sample]) -> Table:
    rows = []
    for sample in samples:
        seconds, fit = fastest(client.learn_structure, sample.path, method="pc")
        row = {"network": sample.name, "seconds": seconds}
        row["wrong edges"] = sample.wrong_edges(fit.edges)
        for peer, task in ("pgmpy", learners.pgmpy_pc), ("pyAgrum", learners.pyagrum_pc):
            theirs, edges = run_peer(task, _PEER_SECONDS["pc"], sample.path)
            row[peer] = theirs
            row[f"{peer} ÷ beliefd"] = theirs / seconds
            row[f"{peer}'s wrong edges"] = edges and sample.wrong_edges(edges)
        rows.append(row)
    note = "All use G² at the 0.01 level. The peers stop at the graph, and fit no tables."
    return Table("learning-pc", f"PC-stable on {ROWS:,} rows", rows, [note, _LIMIT_NOTE])


def em(client: Client, folder: Path, seed: int) -> Table:
    alarm = client.register("alarm", corpus_network("alarm"))
    few, many = (Sample("alarm", folder, rows, seed, BLANKS) for rows in (_EM_ROWS_OF_PEER, ROWS))
    model = folder / "fitted.bif"
    seconds, iterations = run_peer(
        learners.pyagrum_em, _PEER_SECONDS["em"], few.path, corpus_network("alarm"), model
    )
    runs = [("pyAgrum", _EM_ROWS_OF_PEER, seconds, iterations, None)]
    if iterations:
        (score,) = client.compare_models([client.register("theirs", model)], few.path)
        runs[0] = (*runs[0][:-1], score.log_likelihood)
    for sample in few, many:
        seconds, fit = fastest(client.learn_parameters, sample.path, like=alarm)
        runs.append(("beliefd", fit.rows, seconds, fit.iterations, fit.log_likelihood))
    speeds = [steps and size * steps / seconds for _, size, seconds, steps, _ in runs]
    rows = [
        {
            "learner": learner,
            "rows": size,
            "seconds": seconds,
            "E-steps": steps,
            "rows × E-steps a second": speed,
            "times pyAgrum's": speeds[0] and speed / speeds[0],
            "log-likelihood": log_likelihood and f"{log_likelihood:,.2f}",
        }
        for (learner, size, seconds, steps, log_likelihood), speed in zip(runs, speeds, strict=True)
    ]
    note = (
        "From the file to a model, with a pseudo-count of 1. pyAgrum's time grows in step with "
        "the rows, so it gets fewer; beliefd computes the log-likelihood of its model."
    )
    return Table("learning-em", f"EM on alarm with {BLANKS:.0%} blanks", rows, [note])


def files(client: Client) -> Table:
    rows = []
    for path in sorted(corpus_path("data").iterdir()):
        for method in "search", "pc":
            seconds, fit = fastest(client.learn_structure, path, method=method, bins=4)
            answering, answer = timed(fit.model.posterior)
            rows.append(
                {
                    "file": path.name,
                    "method": method,
                    "rows": fit.rows,
                    "blanks": fit.blanks,
                    "edges": len(fit.edges),
                    "seconds to learn": seconds,
                    "marginals answered": len(answer),
                    "seconds to answer": answering,
                }
            )
    return Table("learning-files", "Real data files", rows, ["Measurements get four bins."])


def memory(folder: Path, seed: int) -> Table:
    rows = []
    for blanks in 0, BLANKS:
        sample = Sample("alarm", folder, 1_000_000, seed, blanks)
        with Server() as server, server.client() as client:
            seconds, fit = timed(partial(client.learn_structure, "million", sample.path))
            peak = max(map(peak_bytes, [server.process.pid, *server.worker_pids()]))
        rows.append(
            {
                "blanks": f"{blanks:.0%}",
                "file, MiB": sample.path.stat().st_size / 2**20,
                "seconds": seconds,
                "wrong edges": sample.wrong_edges(fit.edges),
                "server's peak, MiB": peak / 2**20,
            }
        )
    note = "Graph and tables, on a new server. The peak is of the whole process's resident memory."
    return Table("learning-memory", "A million rows of alarm", rows, [note])


def peak_bytes(pid: int) -> int:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024
