"""Metrics of who calls, which versions answer, and how likely the evidence is.

They are plain numbers until they are scraped: each of prometheus-client's counters would cost a
small query as much as all of these.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf, isfinite
from operator import countOf
from threading import Lock

import numpy as np
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from beliefd.v1 import batch_pb2
from beliefd_server.data.evidence import EvidenceMatrix
from beliefd_server.rpc.traffic import Traffic
from beliefd_server.runtime.telemetry import metrics

MAX_CALLER_LABELS = 100
MAX_VERSION_LABELS = 8
OTHER_CALLERS = "(other)"

# A fair coin is -0.69. Only densities and likelihoods reach above zero.
_BOUNDS = (-16, -8, -6, -4, -3, -2, -1.5, -1, -0.75, -0.5, -0.35, -0.25, -0.1, -0.05, 0, 1, 2, inf)
_ROWS_SAMPLED = 1_024


@dataclass(slots=True)
class _Model:
    calls: dict[int, int] = field(default_factory=dict)
    """By version, the least recently used first."""
    cases: list[float] = field(default_factory=lambda: [0.0] * len(_BOUNDS))
    """In each bucket."""
    total: float = 0.0
    """Of the cases' values."""


class TrafficMetrics(Traffic, Collector):
    def __init__(self) -> None:
        self._models: defaultdict[str, _Model] = defaultdict(_Model)
        self._callers: dict[str, defaultdict[str, int]] = {}
        self._lock = Lock()

    def called(self, caller: str, code: str) -> None:
        with self._lock:
            (self._callers.get(caller) or self._new_caller(caller))[code] += 1

    def reached(self, model_id: str, version: int) -> None:
        with self._lock:
            calls = (self._models.get(model_id) or self._new_model(model_id)).calls
            calls[version] = calls.pop(version, 0) + 1
            if len(calls) > MAX_VERSION_LABELS:
                del calls[next(iter(calls))]

    def case(self, model_id: str, log_evidence: float, evidence: Mapping[str, object]) -> None:
        findings = len(evidence) - countOf(evidence.values(), None)
        if findings and isfinite(log_evidence):
            value = log_evidence / findings
            with self._lock:
                model = self._models.get(model_id) or self._new_model(model_id)
                model.cases[bisect_left(_BOUNDS, value)] += 1
                model.total += value

    def rows(
        self, model_id: str, response: batch_pb2.PosteriorBatchResponse, rows: EvidenceMatrix
    ) -> None:
        """Evenly spaced rows stand for the rest, as counting all would slow a batch."""
        log_evidence = np.frombuffer(response.log_evidence, "<f8")
        if not (count := len(log_evidence)):
            return
        sampled = slice(None, None, -(-count // _ROWS_SAMPLED))
        log_evidence, findings = log_evidence[sampled], rows.count_findings(sampled)
        counted = np.isfinite(log_evidence) & (findings > 0)
        values, weight = log_evidence[counted] / findings[counted], count / len(log_evidence)
        cases = weight * np.bincount(np.searchsorted(_BOUNDS, values), minlength=len(_BOUNDS))
        with self._lock:
            model = self._models.get(model_id) or self._new_model(model_id)
            model.cases = (cases + model.cases).tolist()
            model.total += weight * float(values.sum())

    def collect(self) -> Iterator[Metric]:
        callers = CounterMetricFamily(
            "beliefd_caller_requests", "Calls, by the token's name.", labels=["caller", "code"]
        )
        versions = CounterMetricFamily(
            "beliefd_version_requests", "Calls that reached a version.", labels=["model", "version"]
        )
        drift = Metric(
            "beliefd_log_evidence_per_finding", "ln P(evidence) over its findings.", "histogram"
        )
        with self._lock:
            for caller, codes in self._callers.items():
                for code, count in codes.items():
                    callers.add_metric([caller, code], count)
            for model_id, model in self._models.items():
                for version, count in model.calls.items():
                    versions.add_metric([model_id, str(version)], count)
                _add_histogram(drift, model_id, model)
        return iter([callers, versions, drift])

    def _new_caller(self, caller: str) -> defaultdict[str, int]:
        label = caller if len(self._callers) < MAX_CALLER_LABELS else OTHER_CALLERS
        return self._callers.setdefault(label, defaultdict(int))

    def _new_model(self, model_id: str) -> _Model:
        return self._models[metrics.model_label(model_id)]


def _add_histogram(family: Metric, model_id: str, model: _Model) -> None:
    """`HistogramMetricFamily` would leave out the count, as some bounds are negative."""
    labels, counts = {"model": model_id}, list(accumulate(model.cases))
    for bound, count in zip(_BOUNDS, counts, strict=True):
        limit = floatToGoString(bound)  # type: ignore[no-untyped-call]
        family.add_sample(f"{family.name}_bucket", labels | {"le": limit}, count)
    family.add_sample(f"{family.name}_count", labels, counts[-1])
    family.add_sample(f"{family.name}_sum", labels, model.total)


TRAFFIC = TrafficMetrics()
metrics.REGISTRY.register(TRAFFIC)
