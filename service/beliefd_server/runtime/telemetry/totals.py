"""Adding up the workers' metrics.

Workers send snapshots. prometheus-client's own way, files mapped into memory, kills a process
with SIGBUS when the disk is full.
"""

from collections.abc import Iterable, Iterator

from prometheus_client.core import Metric

Snapshot = list[Metric]

_LOWEST = {"beliefd_store_up"}
"""The gauges whose total is their minimum."""


def total(snapshots: Iterable[Snapshot]) -> Iterator[Metric]:
    families: dict[str, Metric] = {}
    values: dict[str, dict[tuple[str, tuple[tuple[str, str], ...]], float]] = {}
    for family in (family for snapshot in snapshots for family in snapshot):
        families.setdefault(family.name, family)
        series = values.setdefault(family.name, {})
        combine = min if family.name in _LOWEST else sum
        for sample in family.samples:
            key = sample.name, tuple(sample.labels.items())
            series[key] = combine([series[key], sample.value]) if key in series else sample.value
    for name, family in families.items():
        merged = Metric(name, family.documentation, family.type)
        for (sample_name, labels), value in values[name].items():
            merged.add_sample(sample_name, dict(labels), value)
        yield merged


def with_dead(earlier: Snapshot, last: Snapshot) -> Snapshot:
    """What a dead worker counted stays counted, but its gauges go."""
    return list(total([earlier, [family for family in last if family.type != "gauge"]]))
