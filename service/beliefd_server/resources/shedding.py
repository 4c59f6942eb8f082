"""Load shedding: refusing a query early when the budget's queue is full of ones like it.

The budget can refuse only a planned query. Under overload most queries are refused, and planning
them, or even reading them, would crowd out the answers.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from time import monotonic

from beliefd.errors import OverloadedError
from beliefd_server.resources.budget import MemoryBudget

_BUSY = "the server's queue for queries like this one is full; try again shortly"
_WINDOW_SECONDS = 0.25
_FLOOD_REFUSALS = 100  # within a window
_MIXED_SECONDS = 1.0
_MAX_SOURCES = 1_024


@dataclass(slots=True)
class _Refusals:
    """Those of one source."""

    shape: Hashable = None
    open_calls: int = 0
    """How many the worker had when the queue was last found full."""
    count: int = 0
    window_end: float = 0.0
    flood_end: float = 0.0
    mixed_end: float = 0.0
    """Until then, the source counts as also sending queries for which there is room."""

    def add(self, now: float) -> None:
        if now > self.window_end:
            self.count, self.window_end = 0, now + _WINDOW_SECONDS
        self.count += 1
        if self.count >= _FLOOD_REFUSALS:
            self.flood_end = self.window_end + _WINDOW_SECONDS


class Shedder:
    """A query's shape is what decides its cost. Its source is all that is known of it unread."""

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget = budget
        self._sources: dict[Hashable, _Refusals] = {}

    def check_unread(self, source: Hashable, open_calls: int) -> None:
        """Refuse a source that floods the worker with queries of one shape."""
        refusals, now = self._sources.get(source), monotonic()
        if (
            refusals
            and refusals.mixed_end < now < refusals.flood_end
            and open_calls >= refusals.open_calls
            and self._budget.crowding(refusals.shape)
        ):
            refusals.add(now)
            raise OverloadedError(_BUSY)

    def check_unplanned(self, source: Hashable, shape: Hashable, open_calls: int) -> None:
        crowding, refusals = self._budget.crowding(shape), self._sources.get(source)
        if crowding < 1:
            if refusals and not crowding and shape != refusals.shape:
                refusals.mixed_end = monotonic() + _MIXED_SECONDS
            return
        if refusals is None:
            if len(self._sources) >= _MAX_SOURCES:
                self._sources.clear()
            refusals = self._sources[source] = _Refusals()
        refusals.shape, refusals.open_calls = shape, open_calls - 1
        refusals.add(monotonic())
        raise OverloadedError(_BUSY)
