"""A worker's Prometheus metrics. No label holds anything that a caller can make up."""

from functools import cache
from threading import Lock
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics

MAX_MODEL_LABELS = 100
OTHER_MODELS = "(other)"

REGISTRY = CollectorRegistry()
disable_created_metrics()  # type: ignore[no-untyped-call]

_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
_BUCKETS_WITH_SLOW = (*_BUCKETS, 5, 10, 30, 60, 300)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, registry=REGISTRY)


REQUESTS = _counter("beliefd_requests_total", "Finished calls.", "method", "model", "code")
REQUEST_SECONDS = Histogram(
    "beliefd_request_seconds",
    "Time from a call's arrival to its end.",
    ["method"],
    buckets=_BUCKETS_WITH_SLOW,
    registry=REGISTRY,
)
QUEUE_SECONDS = Histogram(
    "beliefd_queue_seconds",
    "Time that a call waited for a thread, a core, memory or a turn to read a file.",
    buckets=_BUCKETS,
    registry=REGISTRY,
)
COMPUTE_SECONDS = _counter(
    "beliefd_compute_seconds_total",
    "Time spent answering, without waits in queues or for the caller.",
    "method",
    "model",
)
REFUSALS = _counter("beliefd_refusals_total", "Calls refused by a limit or for access.", "reason")

CALLS_IN_FLIGHT = _gauge("beliefd_calls_in_flight", "Calls that have a thread.")
CALLS_QUEUED = _gauge("beliefd_calls_queued", "Calls waiting for a thread, a core or memory.")
QUERY_MEMORY = _gauge("beliefd_query_memory_bytes", "Working memory of queries.", "state")
QUERY_MEMORY_LIMIT = _gauge("beliefd_query_memory_limit_bytes", "The budget of queries.")
RESIDENT_MEMORY = _gauge("beliefd_resident_memory_bytes", "Physical memory of the workers.")

MODELS_LOADED = _gauge("beliefd_models_loaded", "Networks in the model cache.")
MODEL_CACHE = _gauge("beliefd_model_cache_bytes", "Memory of the model cache.")
MODEL_CACHE_LIMIT = _gauge("beliefd_model_cache_limit_bytes", "The budget of the model cache.")
MODEL_LOADS = _counter("beliefd_model_loads_total", "Networks that entered the model cache.")
MODEL_EVICTIONS = _counter("beliefd_model_cache_evictions_total", "Networks evicted for room.")
ORDER_LOOKUPS = _counter(
    "beliefd_order_cache_lookups_total", "Elimination orders, by where they were found.", "tier"
)

STORE_ERRORS = _counter("beliefd_store_errors_total", "Failed uses of the store.", "operation")
STALE_ANSWERS = _counter("beliefd_stale_answers_total", "Names that the store could not confirm.")
STORE_ROLLBACKS = _counter(
    "beliefd_store_rollbacks_total", "Times that a model was seen to have lost writes."
)
STORE_UP = _gauge("beliefd_store_up", "1 while every worker's store answers.")

# rate() misses a series' first event unless the series was already there.
_REFUSALS_BY_REASON = {
    reason: REFUSALS.labels(reason)
    for reason in ("overloaded", "too_large", "unauthenticated", "permission_denied")
}
for _family, _values in (
    (ORDER_LOOKUPS, ("memory", "store", "search")),
    (STORE_ERRORS, ("read", "write", "orders")),
):
    for _value in _values:
        _family.labels(_value)


class _Series(NamedTuple):
    requests: Counter
    seconds: Histogram
    compute_seconds: Counter


_labelled_models = {""}
_labelling = Lock()


def count_call(
    method: str, model: str, code: str, seconds: float, queued: float, computed: float
) -> None:
    if model not in _labelled_models:
        model = model_label(model)
    series = _series(method, model, code)
    series.requests.inc()
    series.seconds.observe(seconds)
    series.compute_seconds.inc(computed)
    QUEUE_SECONDS.observe(queued)


def count_bundle(method: str, code: str) -> None:
    _series(method, "", code).requests.inc()


def count_refusal(method: str, code: str, reason: str) -> None:
    """Count a call refused on arrival. Its latency is left out, as it would lower the figures."""
    _series(method, "", code).requests.inc()
    _REFUSALS_BY_REASON[reason].inc()


def model_label(model: str) -> str:
    with _labelling:
        if model not in _labelled_models and len(_labelled_models) > MAX_MODEL_LABELS:
            return OTHER_MODELS
        _labelled_models.add(model)
    return model


@cache
def _series(method: str, model: str, code: str) -> _Series:
    """Looking up labels costs more than counting."""
    return _Series(
        REQUESTS.labels(method, model, code),
        REQUEST_SECONDS.labels(method),
        COMPUTE_SECONDS.labels(method, model),
    )
