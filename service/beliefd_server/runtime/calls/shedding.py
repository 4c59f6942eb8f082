"""Load shedding: refusing a query before it is planned, when a similar one was just refused."""

from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

from google.protobuf.message import Message

from beliefd.errors import OverloadedError
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.rpc import Call

_MEMORY_SECONDS = 1.0
_MAX_SHAPES = 1_024
_WINDOW_SECONDS = 0.5
_FLOOD_REFUSALS_PER_SECOND = 500


class _Shape(NamedTuple):
    """What mostly decides a query's cost."""

    model: str
    targets: int
    """The bit length of their number, as for `findings`."""
    findings: int


class _Refusal(NamedTuple):
    queued: int
    until: float


class Flood:
    """Detects a high rate of refusals, with no query of another shape among them.

    Reading a request costs as much as a small answer, so in a flood calls are refused unread.
    """

    def __init__(self) -> None:
        self._until = 0.0
        self._start = monotonic()
        self._refusals = 0
        self._is_mixed = False

    def is_on(self) -> bool:
        return monotonic() < self._until

    def note_refusal(self) -> None:
        self._refusals += 1
        now = monotonic()
        if (seconds := now - self._start) >= _WINDOW_SECONDS:
            if self._refusals >= _FLOOD_REFUSALS_PER_SECOND * seconds and not self._is_mixed:
                self._until = now + 2 * _WINDOW_SECONDS
            self._start, self._refusals, self._is_mixed = now, 0, False

    def note_other_shape(self) -> None:
        self._until, self._is_mixed = 0.0, True


class Shedder:
    """The budget can refuse only a planned query, and planning may be a fifth of its work.

    Under overload most queries are refused, so their plans would crowd out the answers.
    """

    def __init__(self, handler: Callable[[Any, Call], Any], budget: MemoryBudget) -> None:
        self._handler = handler
        self._budget = budget
        self._refusals: dict[_Shape, _Refusal] = {}
        self._flood = Flood()
        self._capacity = 0
        """How many calls were running or queued when the budget last refused one."""

    def refuses_unread(self, open_calls: int) -> bool:
        """Whether to turn a new call away, given how many of its method have not yet ended."""
        if open_calls >= self._capacity > 0 and self._flood.is_on():
            self._flood.note_refusal()
            return True
        return False

    def answer(self, request: Message, call: Call) -> Any:
        if self._refusals:
            self._check(request)
        try:
            return self._handler(request, call)
        except OverloadedError:
            self._note_refusal(request)
            raise

    def _note_refusal(self, request: Message) -> None:
        if len(self._refusals) >= _MAX_SHAPES:
            self._refusals.clear()
        queued = self._budget.queued
        self._refusals[_shape_of(request)] = _Refusal(queued, monotonic() + _MEMORY_SECONDS)
        self._capacity = self._budget.slots + queued
        self._flood.note_refusal()

    def _check(self, request: Message) -> None:
        """Refuse until the queue has halved, which leaves room for those being planned."""
        if not (queued := self._budget.queued):
            return
        refusal = self._refusals.get(_shape_of(request))
        if refusal is None:
            self._flood.note_other_shape()
        elif (
            queued > refusal.queued // 2 and monotonic() < refusal.until and not self._flood.is_on()
        ):
            self._flood.note_refusal()
            raise OverloadedError(
                "the server is at capacity for queries like this one; try again shortly"
            )


def _shape_of(request: Message) -> _Shape:
    targets, findings = (len(getattr(request, name, ())) for name in ("targets", "evidence"))
    return _Shape(getattr(request, "model", ""), targets.bit_length(), findings.bit_length())
