"""A cache of orders that keeps none."""


class NoOrders:
    """Has the engine take its quick order: a timed search would make the last digits vary."""

    def load(self, key: str) -> None:
        return None

    def save(self, key: str, order: bytes, cost: float) -> None:
        return None
