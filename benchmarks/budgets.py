"""Files and callers that could hurt a server: its memory, and what another caller waits."""

import gzip
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import grpc
import numpy as np
import polars as pl
import psutil
import typer

import beliefd
from beliefd.v1.inference_pb2 import JointRequest
from beliefd_server import examples
from benchmarks.harness import Table, progress, timed
from tests.runtime import helpers
from tests.servers import Server

Action = Callable[[Server], object]
_GIVE_UP_BYTES = 5 * 2**30


def main(
    case: Annotated[
        list[str] | None, typer.Option(help="Such as wide-csv; by default all.")
    ] = None,
) -> Iterator[Table]:
    rows = []
    for name in case or _CASES:
        progress(name)
        prepare, *options = _CASES[name]
        with TemporaryDirectory() as folder:
            action = prepare(Path(folder))
            with Server(examples.BURGLARY, "--order-search-seconds", 0, *options) as server:
                rows.append({"case": name} | _watch(server, action))
    notes = [
        "Each on a new server. Memory is the peak resident size of all its processes together. "
        "Meanwhile another caller asks a small query and checks health over gRPC and HTTP."
    ]
    yield Table("budgets", "Inputs that could hurt a server", rows, notes)


def _watch(server: Server, action: Action) -> dict[str, object]:
    peak, waits = 0, []
    with helpers.connect(server) as channel, ThreadPoolExecutor(2) as pool:

        def probe() -> None:
            waits.append(timed(lambda: helpers.posterior(channel)(helpers.request(), 60))[0])
            waits.append(timed(lambda: helpers.health(channel))[0])
            waits.append(timed(lambda: server.http("/readyz"))[0])

        probe()
        waits.clear()
        probing, running = pool.submit(probe), pool.submit(timed, lambda: _outcome(action, server))
        while not running.done():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in server.processes()))
            if peak > _GIVE_UP_BYTES:
                server.kill()
                return {"outcome": "killed", "MiB": peak / 2**20}
            if probing.done():
                probing.result()
                probing = pool.submit(probe)
            time.sleep(0.02)
    seconds, outcome = running.result()
    return {"outcome": outcome, "s": seconds, "MiB": peak / 2**20, "slowest ms": max(waits) * 1e3}


def _outcome(action: Action, server: Server) -> str:
    try:
        action(server)
    except beliefd.BeliefdError as error:
        progress(str(error))
        return type(error).__name__
    return "done"


def _batch(path: Path, timeout: float = 60) -> Action:
    return lambda server: (
        server.client(retries=0)
        .model("burglary")
        .posterior_batch(["Burglary"], path, timeout=timeout)
    )


def _long_texts(folder: Path) -> Action:
    notes = pl.Series("note", ["x" * 2**20], pl.Categorical).extend_constant("x" * 2**20, 1_999)
    import pyarrow.parquet

    table = pl.DataFrame({"Alarm": ["yes"] * 2_000, "note": notes}).to_arrow()
    pyarrow.parquet.write_table(table, folder / "rows.parquet", store_schema=False)
    return _batch(folder / "rows.parquet")


def _many_ids(folder: Path) -> Action:
    import pyarrow.parquet

    table = pl.select(id=pl.int_range(10**7), Alarm=pl.lit("yes")).to_arrow()
    options = {"use_dictionary": ["Alarm"], "column_encoding": {"id": "DELTA_BINARY_PACKED"}}
    pyarrow.parquet.write_table(table, folder / "rows.parquet", compression="zstd", **options)
    return _batch(folder / "rows.parquet")


def _wide_csv(folder: Path) -> Action:
    header = ",".join(["Alarm", *(f"c{number}" for number in range(199_999))])
    (folder / "wide.csv").write_text(header + ("\nyes" + ",1" * 199_999) * 5)
    return _batch(folder / "wide.csv", timeout=2)


def _json_model(children: int, row: str, name: str) -> Callable[[Path], Action]:
    """Each child has a table of a little under 2^20 entries."""

    def prepare(folder: Path) -> Action:
        def variable(name: str, states: int, parents: str, table: str) -> str:
            names = ",".join(f'"s{state}"' for state in range(states))
            return f'{{"name":"{name}","states":[{names}],"parents":[{parents}],"table":[{table}]}}'

        with (gzip.open if name.endswith(".gz") else open)(folder / name, "wt") as file:
            file.write('{"variables":[' + variable("A", 512, "", "1" + ",0" * 511))
            file.write("," + variable("B", 1_023, "", "1" + ",0" * 1_022))
            table = ",".join([row] * 512 * 1_023)
            file.writelines("," + variable(f"C{n}", 2, '"A","B"', table) for n in range(children))
            file.write("]}")
        return lambda server: server.client(retries=0).register("large", folder / name)

    return prepare


def _noisy_export(*sizes: int) -> Callable[[Path], Action]:
    network, causes = beliefd.Network(), [f"C{number}" for number in range(max(sizes))]
    for cause in causes:
        network.add(cause, ["no", "yes"], table=[0.99, 0.01])
    for size in sizes:
        network.add_noisy_or(
            f"E{size}", ["no", "yes"], {each: {"yes": 0.5} for each in causes[:size]}
        )
    return lambda _: lambda server: server.client().register("noisy", network).export("bif")


def _unread_joints(_: Path) -> Action:
    network, names = beliefd.Network(), [f"V{number}" for number in range(24)]
    for name, chance in zip(names, np.linspace(0.1, 0.9, 24), strict=True):
        network.add(name, ["no", "yes"], table=[chance, 1 - chance])

    def ask(server: Server) -> None:
        server.client().register("coins", network)
        request = JointRequest(model="coins", variables=names).SerializeToString()
        # Or gRPC would cancel the answers for their size, where a caller just stops reading.
        patient = [("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]
        with grpc.insecure_channel(server.address, patient) as channel:
            joint = channel.unary_stream("/beliefd.v1.InferenceService/Joint")
            calls = [joint(request, timeout=60) for _ in range(20)]
            while server.metric("beliefd_requests_total", method="Joint") < len(calls):
                time.sleep(0.2)

    return ask


_CASES = {
    "long-texts": (_long_texts, "--query-memory", "256MiB"),
    "many-ids": (_many_ids,),
    "wide-csv": (_wide_csv,),
    "json-past-limit": (_json_model(65, "0.5,0.5", "model.json.gz"),),
    "json-84MB": (_json_model(20, "0.5,0.5", "model.json"),),
    "json-at-limit": (_json_model(64, "0.5,0.5", "model.json.gz"),),
    "export-21": (_noisy_export(21), "--query-memory", "64MiB"),
    "export-21-and-44": (_noisy_export(21, 44),),
    "unread-joints": (_unread_joints,),
}
