"""How time grows with the variables in a chain, and with the rows in a batch."""

import time
from collections.abc import Iterator
from functools import partial

from beliefd_server.engine import Engine
from beliefd_server.warming import warm_up
from benchmarks import workload
from benchmarks.batch import CALL_SECONDS, Cases
from benchmarks.harness import Sandbox, Table, best_seconds, corpus_network, timed
from benchmarks.harness.report import Cell
from tests.servers import Server

_LENGTHS = (1_000, 10_000, 100_000)
_ROWS = (100_000, 300_000, 1_000_000)
_QUERIES = 10


def main() -> Iterator[Table]:
    yield Table(
        "scaling-variables",
        "A chain: CPU microseconds per variable",
        list(_chain_rows()),
        notes=["The engine alone, with 20 variables observed. Equal figures mean linear time."],
    )
    yield Table(
        "scaling-rows",
        "A batch on alarm: nanoseconds per row",
        list(_batch_rows()),
        notes=["End to end, from a data frame of 20 columns. Equal figures mean linear time."],
    )


def _chain_rows() -> Iterator[dict[str, Cell]]:
    with Sandbox() as sandbox:
        for length in _LENGTHS:
            outcome = sandbox.run(time_chain, length, seconds=CALL_SECONDS)
            yield {"variables": length} | (outcome.value or {"failure": outcome.failure})


def time_chain(length: int) -> dict[str, float]:
    warm_up("single queries", "searches", "order search")
    network = workload.chain(length)
    queries = workload.queries(network, _QUERIES)
    set_up, engine = timed(partial(Engine, network), time.process_time)

    def per_query(ask) -> float:
        total = best_seconds(lambda: [ask(*query) for query in queries], clock=time.process_time)
        return total / len(queries)

    seconds = {
        "set-up": set_up,
        "one target": per_query(lambda target, evidence: engine.posterior([target], evidence)),
        "all marginals": per_query(lambda _, evidence: engine.posterior(None, evidence)),
        "MPE": per_query(lambda _, evidence: engine.mpe(evidence)),
    }
    return {heading: value / length * 1e6 for heading, value in seconds.items()}


def _batch_rows() -> Iterator[dict[str, Cell]]:
    cases = Cases.draw(workload.load("alarm"), max(_ROWS), most_columns=20, seed=0)
    frame = cases.frame()
    with Server() as server, server.client(timeout=CALL_SECONDS) as client:
        model = client.register("alarm", corpus_network("alarm"))
        calls = {
            "one target": partial(model.posterior_batch, [cases.target_name]),
            "MPE": model.mpe_batch,
        }
        for rows in _ROWS:
            yield {"rows": rows} | {
                heading: best_seconds(partial(call, frame.head(rows))) / rows * 1e9
                for heading, call in calls.items()
            }
