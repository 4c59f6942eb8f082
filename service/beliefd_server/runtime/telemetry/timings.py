"""Metrics of how many calls there were, and how long they took.

Like those of `traffic`, they are plain numbers until they are scraped.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from threading import Lock

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from beliefd_server.runtime.telemetry import metrics

_SHORT = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
_QUEUE_BOUNDS = (*_SHORT, inf)
_CALL_BOUNDS = (*_SHORT, 5, 10, 30, 60, 300, inf)


class _Histogram:
    __slots__ = ("bounds", "counts", "total")

    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds, self.counts, self.total = bounds, [0] * len(bounds), 0.0

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value

    def add_to(self, family: HistogramMetricFamily, *labels: str) -> None:
        buckets = zip(map(floatToGoString, self.bounds), accumulate(self.counts), strict=True)
        family.add_metric(labels, list(buckets), self.total)


@dataclass(slots=True)
class _Series:
    seconds: _Histogram
    """Shared by all the series of a method."""
    calls: int = 0
    computed: float = 0.0


class CallTimings(Collector):
    def __init__(self) -> None:
        self._series: dict[tuple[str, str, str], _Series] = {}
        self._seconds: dict[str, _Histogram] = {}
        self._queued = _Histogram(_QUEUE_BOUNDS)
        self._lock = Lock()

    def count(
        self, method: str, model: str, code: str, seconds: float, queued: float, computed: float
    ) -> None:
        with self._lock:
            series = self._series.get((method, model, code)) or self._find(method, model, code)
            series.calls += 1
            series.computed += computed
            series.seconds.observe(seconds)
            self._queued.observe(queued)

    def count_untimed(self, method: str, code: str) -> None:
        """For a call whose time would mislead: one refused on arrival, or a bundle of others."""
        with self._lock:
            (self._series.get((method, "", code)) or self._find(method, "", code)).calls += 1

    def collect(self) -> Iterator[Metric]:
        calls = CounterMetricFamily(
            "beliefd_requests", "Finished calls.", labels=["method", "model", "code"]
        )
        seconds = HistogramMetricFamily(
            "beliefd_request_seconds", "Time from a call's arrival to its end.", labels=["method"]
        )
        queued = HistogramMetricFamily(
            "beliefd_queue_seconds",
            "Time that a call waited for a thread, a core, memory or a turn to read a file.",
        )
        computed = CounterMetricFamily(
            "beliefd_compute_seconds",
            "Time spent answering, without waits in queues or for the caller.",
            labels=["method", "model"],
        )
        totals: defaultdict[tuple[str, str], float] = defaultdict(float)
        with self._lock:
            for (method, model, code), series in self._series.items():
                calls.add_metric([method, model, code], series.calls)
                totals[method, model] += series.computed
            for method, histogram in self._seconds.items():
                histogram.add_to(seconds, method)
            self._queued.add_to(queued)
        for labels, total in totals.items():
            computed.add_metric(labels, total)
        return iter([calls, seconds, queued, computed])

    def _find(self, method: str, model: str, code: str) -> _Series:
        key = method, metrics.model_label(model), code
        if key not in self._series:
            self._series[key] = _Series(self._seconds.setdefault(method, _Histogram(_CALL_BOUNDS)))
        return self._series[key]


TIMINGS = CallTimings()
metrics.REGISTRY.register(TIMINGS)
