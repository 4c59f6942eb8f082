"""How the registry reports to metrics and logs, of which it knows nothing."""

from typing import Literal

Tier = Literal["memory", "store", "miss"]
Operation = Literal["read", "write", "orders"]


class Observer:
    """Ignores every event. Override those of interest; any thread may call them."""

    def order_lookup(self, tier: Tier) -> None:
        """An elimination order was found in this tier, or in none."""

    def order_search_failed(self, error: Exception) -> None:
        """The background search raised. The model keeps the order that it has."""

    def store_error(self, operation: Operation, message: str) -> None:
        """The store failed, or held something damaged. The message holds no password."""

    def store_reachable(self, reachable: bool) -> None:
        """The store stopped answering, or answers again."""

    def store_went_back(self, model_id: str) -> None:
        """The store has lost writes to this model that this worker had seen."""

    def stale_answer(self) -> None:
        """A name was resolved from memory, because the store could not confirm it."""

    def model_loaded(self) -> None:
        """A network entered the model cache."""

    def model_evicted(self) -> None:
        """A network left the model cache to make room."""

    def model_cache_size(self, models: int, size: int) -> None:
        """The model cache now holds this many networks, in this many bytes."""
