"""`score`, `sample` and `track` on large files, beside polars reading and writing the same."""

import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import polars as pl
import psutil
from typer import Option

from beliefd_server.registry import Registry, open_store
from benchmarks.features import tables
from benchmarks.features.task import Inputs, Task
from benchmarks.harness import Table, best_seconds
from tests.servers import Server

_NOTE = (
    "Each command is a process, with the model on a server. polars reads the command's input and "
    "writes its output. The budget is twice that plus the engine's time, and the target is a share "
    "of at most 1. The start, which is the same command on 100 rows, is left out of the share, as "
    "polars' own import is. Inputs have an ID and a time beside the evidence."
)


class Run(NamedTuple):
    seconds: float
    peak_bytes: int


def main(
    rows: Annotated[int, Option(help="In each table.")] = 2_000_000,
    network: Annotated[str, Option(help="Of the corpus, or such as chain-30.")] = "alarm",
    repeats: int = 2,
    seed: int = 0,
) -> Iterator[Table]:
    jobs = {
        "score": lambda inputs, count: tables.posterior_batch(inputs, network, count),
        "sample": lambda inputs, count: tables.sample(inputs, network, count),
        "track": lambda inputs, count: tables.track(inputs, "hmm-4", count, "filter"),
    }
    lines = []
    with (
        TemporaryDirectory() as name,
        Server("--data-dir", name) as server,
        Registry(open_store(data_dir=Path(name))) as registry,
        server.client() as client,
    ):
        inputs = Inputs(client, registry, Path(name), seed)
        for command, job in jobs.items():
            for suffix in (".csv", ".parquet"):
                small = _prepare(job(inputs, 100), inputs.folder, suffix, server.address)
                start = min(_run(small) for _ in range(repeats + 1))
                task = job(inputs, rows)
                line = _race(task, _prepare(task, inputs.folder, suffix, server.address), repeats)
                share = (line["command"] - start.seconds) / (2 * line["polars"] + line["engine"])
                lines.append(
                    {"job": f"{command}, {suffix}", "start": start.seconds, **line, "share": share}
                )
    yield Table("tables", f"Seconds for {rows:,} rows", lines, [_NOTE])


def _prepare(task: Task, folder: Path, suffix: str, address: str) -> list[str]:
    """The task's command, on files of this format."""
    command = [str(each) for each in task.command()]
    command[-1] = str(folder / f"output{suffix}")
    if (source := folder / "rows.csv").exists() and str(source) in command:
        time = pl.lit(datetime(2024, 1, 1)) + pl.duration(seconds=pl.col("id"))
        frame = pl.read_csv(source, infer_schema=False).with_row_index("id").with_columns(time=time)
        _write(frame, path := folder / f"input{suffix}")
        command[command.index(str(source))] = str(path)
    return [*command[:-2], "--address", address, *command[-2:]]


def _race(task: Task, command: list[str], repeats: int) -> dict:
    ours = min(_run(command) for _ in range(repeats))
    output = Path(command[-1])
    source, answers = output.with_stem("input"), _read(output)
    polars = best_seconds(lambda: _write(answers, output), repeats)
    if str(source) in command:
        polars += best_seconds(lambda: _read(source), repeats)
    return {
        "command": ours.seconds,
        "peak MiB": ours.peak_bytes >> 20,
        "polars": polars,
        "engine": best_seconds(task.engine, repeats),
    }


def _run(arguments: list[str]) -> Run:
    command, peak = [sys.executable, "-m", "beliefd_server.cli", *arguments], 0
    start = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(process.stderr.read().decode())
    return Run(time.perf_counter() - start, peak)


def _read(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path)


def _write(frame: pl.DataFrame, path: Path) -> None:
    (frame.write_parquet if path.suffix == ".parquet" else frame.write_csv)(path)
