"""Batches from a data frame, through the client and a server, beside the fastest peer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from typer import Option

import beliefd
from beliefd_server.network import Network
from benchmarks import workload
from benchmarks.harness import Table, best_seconds, corpus_network, progress
from benchmarks.harness.report import Cell
from benchmarks.peers import PlainQuery, plain
from benchmarks.race.results import Result, Run
from benchmarks.race.tables import failure_notes, geometric_means
from benchmarks.race.track import Heat, Rules, Track
from tests.servers import Server

NETWORKS = "child alarm insurance hailfinder hepar2 win95pts andes pathfinder pigs"
CALL_SECONDS = 300
_BLANKS = 0.2
_PEER_ROWS = 500


@dataclass(frozen=True)
class Cases:
    """Forward samples of some columns, with blanks, and a target that is not among them."""

    network: Network
    target: int
    columns: list[int]
    states: NDArray[np.int16]
    """Axes are (column, row); -1 is a blank."""

    @classmethod
    def draw(cls, network: Network, rows: int, most_columns: int | None, seed: int) -> "Cases":
        random = np.random.default_rng(seed)
        target, *others = random.permutation(len(network.variables)).tolist()
        columns = others[:most_columns]
        states = workload.forward_sample(network, rows, seed)[columns]
        states[random.random(states.shape, np.float32) < _BLANKS] = -1
        return cls(network, target, columns, states)

    @property
    def target_name(self) -> str:
        return self.network.variables[self.target].name

    def frame(self) -> pd.DataFrame:
        variables = [self.network.variables[column] for column in self.columns]
        return pd.DataFrame(
            {
                variable.name: pd.Categorical.from_codes(codes, variable.states)
                for variable, codes in zip(variables, self.states, strict=True)
            }
        )

    def queries(self, count: int) -> list[PlainQuery]:
        rows = [zip(self.columns, row, strict=True) for row in self.states[:, :count].T.tolist()]
        return [PlainQuery(self.target, {c: s for c, s in row if s >= 0}) for row in rows]


def main(
    network: Annotated[list[str] | None, Option(help=f"Default: {NETWORKS}.")] = None,
    rows: Annotated[int, Option(help="With 20 columns; a tenth with all of them.")] = 500_000,
    seconds: Annotated[float, Option(help="For each peer's rows.")] = 1.0,
    seed: int = 0,
) -> Iterator[Table]:
    settings = {"up to 20 columns": (rows, 20), "all columns": (rows // 10, None)}
    table, races = [], {}
    with (
        Server() as server,
        server.client(timeout=CALL_SECONDS) as client,
        Track(Rules(seconds)) as track,
    ):
        for name in network or NETWORKS.split():
            loaded, model = workload.load(name), client.register(name, corpus_network(name))
            table.append({"network": name})
            for setting, size in settings.items():
                cases = Cases.draw(loaded, *size, seed)
                race = track.run(Heat(name, plain(loaded), "target", cases.queries(_PEER_ROWS)))
                races[f"{name}, {setting}"] = {"target": race}
                cells = compare(model, cases, race)
                table[-1] |= {f"{setting}: {heading}": cell for heading, cell in cells.items()}
                progress(f"{name}, {setting}: {cells['rows/s']:,.0f} rows/s")
    method = (
        f"One target, from a categorical data frame with {_BLANKS:.0%} blanks: {rows:,} rows, or "
        f"{rows // 10:,} with all columns. The server uses every core. Peers have no batch call, "
        "so they answer the first rows one by one, in process, with their input ready."
    )
    yield Table(
        "batch",
        "Batches, end to end",
        [*table, {"network": "**geometric mean**", **geometric_means(table)}],
        notes=[method, *failure_notes(races)],
    )


def compare(model: beliefd.Model, cases: Cases, race: Result) -> dict[str, Cell]:
    frame, target = cases.frame(), cases.target_name
    _check(model.posterior_batch([target], frame), target, race.ours)
    rate = len(frame) / best_seconds(lambda: model.posterior_batch([target], frame))
    peer = race.best_peer()
    peer_rate = 1 / float(np.mean(peer.warm_seconds())) if peer else None
    return {
        "rows/s": rate,
        "best peer": peer.contender.library if peer else None,
        "its rows/s": peer_rate,
        "× best": rate / peer_rate if peer else None,
    }


def _check(batch, target: str, single_queries: Run) -> None:
    """The peers were checked against these single queries, so all three agree."""
    if batch.errors or not single_queries.counts:
        raise RuntimeError(f"{len(batch.errors)} rows failed; the engine: {single_queries.failure}")
    expected = np.array(single_queries.answers)
    np.testing.assert_allclose(batch[target][: len(expected)], expected, rtol=0, atol=1e-9)
