"""Opening the registry, and turning what it reports into metrics and logs."""

import logging
import time

from beliefd.errors import UnavailableError
from beliefd_server.registry import Observer, Registry, Store, default_data_dir, open_store
from beliefd_server.registry.observer import Operation, Tier
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry import metrics

_RETRY_SECONDS = 0.25
_QUIET_SECONDS = 10.0

log = logging.getLogger(__name__)


def open_registry(settings: Settings, budget: MemoryBudget) -> Registry:
    """Waits for as long as the store is down."""
    store = _wait_for_store(settings)
    log.info("store opened", extra={"store": store.name})
    metrics.STORE_UP.set(1)
    metrics.MODEL_CACHE_LIMIT.set(settings.budgets.model)
    return Registry(
        store,
        budget=budget,
        model_memory=settings.budgets.model,
        search_seconds=settings.order_search_seconds,
        observer=_Reporter(),
    )


def _wait_for_store(settings: Settings) -> Store:
    warn = _OccasionalWarning("waiting for the store")
    while True:
        try:
            if settings.redis_url is None:
                return open_store(data_dir=settings.data_dir or default_data_dir())
            return open_store(
                redis_url=settings.redis_url,
                allow_volatile=settings.allow_volatile_store,
                assume_durable=settings.assume_durable_store,
            )
        except UnavailableError as error:
            warn(cause=str(error))
            time.sleep(_RETRY_SECONDS)


class _OccasionalWarning:
    """Keeps a fault that lasts from flooding the log."""

    def __init__(self, event: str) -> None:
        self._event = event
        self._quiet_until = 0.0

    def __call__(self, **fields: str) -> None:
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + _QUIET_SECONDS
            log.warning(self._event, extra=fields)


class _Reporter(Observer):
    def __init__(self) -> None:
        self._warn = _OccasionalWarning("store error")

    def order_lookup(self, tier: Tier) -> None:
        metrics.ORDER_LOOKUPS.labels("search" if tier == "miss" else tier).inc()

    def order_search_failed(self, error: Exception) -> None:
        log.error("the search for a better order failed", exc_info=error)

    def store_error(self, operation: Operation, message: str) -> None:
        metrics.STORE_ERRORS.labels(operation).inc()
        self._warn(operation=operation, cause=message)

    def store_reachable(self, reachable: bool) -> None:
        metrics.STORE_UP.set(reachable)
        if reachable:
            log.info("the store answers again")
        else:
            log.warning("the store does not answer; serving the models in memory")

    def store_went_back(self, model_id: str) -> None:
        metrics.STORE_ROLLBACKS.inc()
        log.error(
            "the store went back in time: it has lost writes, and may give a number again",
            extra={"model": model_id},
        )

    def stale_answer(self) -> None:
        metrics.STALE_ANSWERS.inc()

    def model_loaded(self) -> None:
        metrics.MODEL_LOADS.inc()

    def model_evicted(self) -> None:
        metrics.MODEL_EVICTIONS.inc()

    def model_cache_size(self, models: int, size: int) -> None:
        metrics.MODELS_LOADED.set(models)
        metrics.MODEL_CACHE.set(size)
