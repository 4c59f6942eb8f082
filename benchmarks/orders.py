"""The total size of the tables that the search for an elimination order reaches."""

import time
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from beliefd_server.engine import Engine
from beliefd_server.warming import warm_up
from benchmarks import workload
from benchmarks.harness import Sandbox, Table, timed
from benchmarks.harness.report import Cell
from benchmarks.peers import PlainNetwork, plain

NETWORKS = "water pigs mildew barley diabetes munin link munin1"
_SECONDS = 300


class EmptyCache:
    """Given a cache, an engine stops after its quick search, as it does in a server."""

    def load(self, key: str) -> None:
        return None

    def save(self, key: str, order: bytes, cost: float) -> None:
        pass


def main(
    network: Annotated[list[str] | None, Option(help=f"Default: {NETWORKS}.")] = None,
    seconds: Annotated[float, Option(help="For the longer search.")] = 1.5,
) -> Iterator[Table]:
    rows = []
    with Sandbox() as sandbox:
        for name in network or NETWORKS.split():
            ours = sandbox.run(search, name, seconds, seconds=_SECONDS)
            peer = sandbox.run(triangulate, plain(workload.load(name)), seconds=_SECONDS)
            row = {"network": name} | (ours.value or {"failure": ours.failure})
            rows.append(row | {"pyAgrum": peer.value or peer.failure})
    title = "Elimination orders: entries in all maximal cliques"
    yield Table("orders", title, rows, notes=["Times are CPU seconds. Lower is better."])


def search(name: str, seconds: float) -> dict[str, Cell]:
    warm_up("single queries", "searches", "order search")
    network = workload.load(name)
    quick_seconds, engine = timed(lambda: Engine(network, EmptyCache()), time.process_time)
    row = {"at registration": float(engine.order_size), "set-up time": quick_seconds}
    search_seconds, _ = timed(lambda: engine.improve_order(seconds), time.process_time)
    return row | {"after the search": float(engine.order_size), "search time": search_seconds}


def triangulate(network: PlainNetwork) -> float:
    from benchmarks.peers import agrum

    return float(agrum.junction_tree_size(network))
