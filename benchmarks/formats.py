"""Reading model files, beside pyAgrum."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Annotated

from typer import Option

from beliefd_server.formats import read_network, write_network
from benchmarks.harness import Sandbox, Table, corpus_network

NETWORKS = "diabetes mildew barley pathfinder munin4 hepar2 alarm asia"
FORMATS = ("bif", "net", "xdsl", "bifxml")
_REPEATS = 5
_SECONDS = 120


def main(
    network: Annotated[list[str] | None, Option(help=f"Default: {NETWORKS}.")] = None,
    cpu_time: Annotated[bool, Option(help="Count CPU time, for a busy machine.")] = False,
) -> Iterator[Table]:
    clock = process_time if cpu_time else perf_counter
    with Sandbox() as sandbox, TemporaryDirectory() as folder:
        rows = [
            _race(sandbox, _file(sandbox, name, format, Path(folder)), clock)
            for format in FORMATS
            for name in network or NETWORKS.split()
        ]
    note = (
        f"The best of {_REPEATS}, in one process and one thread. The BIF files are the originals; "
        "pyAgrum exports them as XMLBIF, and beliefd as the others. beliefd's time includes "
        "checking every row."
    )
    yield Table("formats", "Seconds to read a model file", rows, notes=[note])


def _file(sandbox: Sandbox, name: str, format: str, folder: Path) -> Path:
    if format == "bif":
        return corpus_network(name)
    path = folder / f"{name}.{format}"
    if format == "bifxml":
        sandbox.run(export_by_pyagrum, corpus_network(name), path, seconds=_SECONDS)
    else:
        path.write_bytes(write_network(read_network(corpus_network(name)), format))
    return path


def export_by_pyagrum(source: Path, path: Path) -> None:
    import pyagrum

    pyagrum.saveBN(pyagrum.loadBN(str(source)), str(path))


def _race(sandbox: Sandbox, path: Path, clock: Callable[[], float]) -> dict[str, object]:
    ours = sandbox.run(time_beliefd, path, clock, seconds=_SECONDS)
    peer = sandbox.run(time_pyagrum, path, clock, seconds=_SECONDS)
    our_best, peer_best = min(ours.values, default=None), min(peer.values, default=None)
    return {
        "file": path.name,
        "MB": path.stat().st_size / 1e6,
        "beliefd": our_best or ours.failure,
        "pyAgrum": peer_best or peer.failure,
        "times as fast": our_best and peer_best and peer_best / our_best,
    }


def time_beliefd(path: Path, clock: Callable[[], float]) -> Iterator[float]:
    yield from _repeat(lambda: read_network(path), clock)


def time_pyagrum(path: Path, clock: Callable[[], float]) -> Iterator[float]:
    import pyagrum

    yield from _repeat(lambda: pyagrum.loadBN(str(path)), clock)


def _repeat(read: Callable[[], object], clock: Callable[[], float]) -> Iterator[float]:
    for _ in range(_REPEATS):
        start = clock()
        read()
        yield clock() - start
