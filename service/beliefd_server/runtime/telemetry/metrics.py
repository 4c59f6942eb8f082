"""A worker's Prometheus metrics. No label holds anything that a caller can make up."""

from threading import Lock

from prometheus_client import CollectorRegistry, Counter, Gauge, disable_created_metrics

MAX_MODEL_LABELS = 100
OTHER_MODELS = "(other)"

REGISTRY = CollectorRegistry()
disable_created_metrics()  # type: ignore[no-untyped-call]


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, registry=REGISTRY)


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


_labelled_models = {""}
_labelling = Lock()


def count_refusal(reason: str) -> None:
    _REFUSALS_BY_REASON[reason].inc()


def model_label(model: str) -> str:
    with _labelling:
        if model not in _labelled_models and len(_labelled_models) > MAX_MODEL_LABELS:
            return OTHER_MODELS
        _labelled_models.add(model)
    return model
