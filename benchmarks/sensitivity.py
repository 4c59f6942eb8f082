"""Sensitivity: the cost of ranking every parameter, counted in all-marginals queries."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from beliefd import Network
from beliefd_server import local_client
from beliefd_server.formats.message import to_message
from benchmarks import workload
from benchmarks.harness import Table, best_seconds, progress

_NETWORKS = ["asia", "alarm", "hepar2", "win95pts", "andes", "pathfinder", "pigs", "water"]
_NETWORKS += ["munin", "barley", "diabetes", "link", "noisy"]


def main(network: list[str] | None = None, queries: int = 7, seed: int = 0) -> Iterator[Table]:
    rows = []
    for name in network or _NETWORKS:
        loaded = workload.diagnosis(16, 400, seed=seed) if name == "noisy" else workload.load(name)
        with local_client() as client:
            model = client.register("m", Network.from_message(to_message(loaded)))
            pairs = []
            for target, evidence in workload.queries(loaded, queries, "leaves", seed):
                state = loaded.variables[loaded.index[target]].states[0]
                marginals = best_seconds(partial(model.posterior, None, evidence))
                ranking = best_seconds(partial(model.sensitivity, target, state, evidence))
                pairs.append((marginals, ranking))
            ratios = [ranking / marginals for marginals, ranking in pairs]
            rows.append(
                {
                    "network": name,
                    "free parameters": model.describe().free_parameters,
                    "all marginals, ms": 1e3 * median(each for each, _ in pairs),
                    "sensitivity, ms": 1e3 * median(each for _, each in pairs),
                    "ratio": median(ratios),
                    "worst ratio": max(ratios),
                }
            )
        progress(f"{name}: {median(ratios):.2f}")
    notes = [
        "Through `local_client`, with some leaves observed and the top 20 parameters listed.",
        "`noisy` is a two-layer noisy-OR network of 16 diseases and 400 findings.",
    ]
    yield Table("sensitivity", "Sensitivity beside all marginals", rows, notes)
