"""InferenceService.Query: each query of a message goes through the pipeline as a call of its own.

One thread answers them in turn, since a thread each would cost more than most queries do. While
answers come slowly, the threads double at every tick, and what is ready is sent. They grow past the
number of cores only while no answer comes at all, and then more slowly. A thread whose query
had to queue for a core is one too many, and ends.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from threading import Lock
from time import monotonic, sleep
from typing import Any

from beliefd.encoding.arrays import field_header
from beliefd.errors import BeliefdError, DeadlineExceededError, InvalidQueryError, OverloadedError
from beliefd.v1 import inference_pb2 as pb
from beliefd_server import limits
from beliefd_server.pipeline.active import ActiveCall
from beliefd_server.pipeline.pipeline import Pipeline
from beliefd_server.rpc import Call, Caller, Method, Role
from beliefd_server.rpc.codecs.messages import check_limit
from beliefd_server.rpc.errors import CancelledError, query_error

Submit = Callable[[Callable[[], None]], object]
"""Runs a task on one of the threads for queries."""

_TICK_SECONDS, _IDLE_SECONDS = 0.003, 0.05
_STALL_SECONDS = 0.03
_QUICK_ANSWERS = 8  # in a tick; at that pace, more threads would only contend for the GIL
_MOST_UNSENT = 256  # answers; the work then waits for the caller to read
_RESPONSE_BYTES = 2**20


class Bundles:
    """Serves Query, from the methods that answer its queries one at a time."""

    def __init__(self, methods: Iterable[Method], pipeline: Pipeline, submit: Submit) -> None:
        by_request: dict[object, Method] = {
            method.request_type.DESCRIPTOR: method for method in methods
        }
        fields = pb.BundledQuery.DESCRIPTOR.oneofs_by_name["request"].fields
        self.methods = {field.name: by_request[field.message_type] for field in fields}
        self.pipeline, self.submit = pipeline, submit
        self.starting: set[_Bundle] = set()
        """Those with queries that have yet to start."""
        self._running: dict[tuple[Caller, str], _Bundle] = {}

    def method(self) -> Method:
        return Method(
            service=self.methods["posterior"].service,
            name="Query",
            request_type=pb.QueryRequest,
            response_type=pb.QueryResponse,
            client_streaming=False,
            server_streaming=True,
            role=Role.QUERY,
            handler=self._query,
            is_bundle=True,
        )

    def _query(self, request: pb.QueryRequest, call: Call) -> Iterator[pb.QueryResponse]:
        assert isinstance(call, ActiveCall)
        check_limit("queries in one message", len(request.queries), limits.MAX_BUNDLED)
        key = call.caller, request.key
        if not request.queries:
            if earlier := self._running.get(key):
                earlier.cancel(request.cancel)
            return
        bundle = _Bundle(self, request, call)
        if request.key:
            self._running[key] = bundle
        try:
            yield from bundle.responses()
        finally:
            self._running.pop(key, None)
            bundle.close()


class _Bundle:
    """The queries of one message. The call's thread sends, and runners answer."""

    def __init__(self, bundles: Bundles, request: pb.QueryRequest, call: ActiveCall) -> None:
        self.call = call
        self.is_closed = False
        self._bundles = bundles
        self._queries = [_Query(self, *pair) for pair in enumerate(request.queries[:])]
        self._waiting = deque(self._queries)
        self._ready: deque[_Query] = deque()
        self._busy: set[_Query] = set()
        self._runners = 0
        self._last_change = monotonic()
        """When it last sent answers or added runners."""
        self._lock = Lock()
        self._runner_ends: SimpleQueue[None] = SimpleQueue()
        self.cancel(request.cancel)

    def responses(self) -> Iterator[pb.QueryResponse]:
        unanswered, ready = len(self._queries), _QUICK_ANSWERS
        self._bundles.starting.add(self)
        while unanswered:
            self._add_runners(self._runners_wanted(ready))
            with suppress(Empty):
                self._runner_ends.get(timeout=self._patience(ready))
            self.call.job.check()
            unanswered -= (ready := len(self._ready))
            yield from self._send(ready)

    def cancel(self, indices: Iterable[int]) -> None:
        for index in indices:
            if index < len(self._queries):
                self._queries[index].is_cancelled = True

    def close(self) -> None:
        """Drop what has not started. The watchdog stops the rest."""
        self.is_closed = True
        self._waiting.clear()
        self._bundles.starting.discard(self)
        with self._lock:
            queries, self._queries = self._queries, []
            for query in queries:
                query.release()
            self._ready.clear()

    def keep_until_sent(self, query: "_Query", release: Callable[[], None]) -> bool:
        with self._lock:
            query.on_sent = None if self.is_closed else release
            return query.on_sent is not None

    def _runners_wanted(self, answered: int) -> int:
        """How many more, after a tick that gave so many answers."""
        if not (runners := self._runners):
            return 1
        if answered >= _QUICK_ANSWERS or len(self._busy) < runners:
            return 0
        budget = self.call.job.memory
        # Far more threads than cores would mostly fill the budget's queue, and be refused.
        is_crowded = budget.queued or runners > budget.slots
        if not answered and (not is_crowded or monotonic() > self._last_change + _STALL_SECONDS):
            return runners
        return min(runners, max(0, budget.cores - runners))

    def _patience(self, answered: int) -> float:
        """Bundles share the GIL, so where there are many, each needs longer to show its pace."""
        starting = self._bundles.starting
        if self._waiting:
            return _TICK_SECONDS * len(starting)
        starting.discard(self)
        return _TICK_SECONDS if answered or self._ready else _IDLE_SECONDS

    def _send(self, count: int) -> Iterator[pb.QueryResponse]:
        while count:
            response, size, sent = pb.QueryResponse(), 0, []
            while count and size < _RESPONSE_BYTES:
                sent.append(query := self._ready.popleft())
                if len(query.answer) > _RESPONSE_BYTES and self.call.appendix is not None:
                    self.call.appendix += _as_appendix(query)
                else:
                    answer = response.answers.add()
                    answer.index = query.index
                    getattr(answer, query.field).MergeFromString(query.answer)
                count, size, query.answer = count - 1, size + len(query.answer), b""
            yield response
            self._last_change = monotonic()
            for query in sent:
                query.release()

    def _add_runners(self, most: int) -> None:
        if not (count := min(most, len(self._waiting))):
            return
        self._last_change = monotonic()
        with self._lock:
            self._runners += count
        for _ in range(count):
            self._bundles.submit(self._run)

    def _run(self) -> None:
        try:
            while len(self._ready) < _MOST_UNSENT and (query := self._next()):
                self._busy.add(query)
                is_refused = False
                try:
                    query.answer = self._answer(query)
                except BeliefdError as error:
                    query.field, query.answer = "error", query_error(error).SerializeToString()
                    is_refused = isinstance(error, OverloadedError)
                self._busy.remove(query)
                self._ready.append(query)
                if is_refused and self._waiting:
                    sleep(_TICK_SECONDS)  # or a queue that is full for a moment would fail them all
                if (is_refused or query.has_queued) and self._runners > 1:
                    break
        finally:
            with self._lock:
                self._runners -= 1
            self._runner_ends.put(None)

    def _next(self) -> "_Query | None":
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _answer(self, query: "_Query") -> bytes:
        carrier, message, pipeline = self.call, query.message, self._bundles.pipeline
        if (field := message.WhichOneof("request")) is None:
            raise InvalidQueryError(f"a query needs one of {', '.join(self._bundles.methods)}")
        if not (allowed := message.timeout_seconds or inf) > 0:
            raise InvalidQueryError(f"timeout_seconds must be above zero; got {allowed}")
        query.field, query.deadline = field, carrier.arrival + allowed
        if carrier.has_own_deadline:
            query.deadline = min(query.deadline, carrier.job.deadline)
        call = pipeline.admit(self._bundles.methods[field], carrier.metadata)
        timeout = query.deadline - call.arrival if query.deadline < inf else None
        call.arrival, call.appendix = carrier.arrival, []
        answer: bytes = pipeline.answer(call, query, timeout, query, _Query.request, call.serialise)
        query.has_queued = call.job.waited > 0
        return answer


class _Query:
    """One query, and the `Peer` of its call."""

    __slots__ = (
        "answer",
        "bundle",
        "deadline",
        "field",
        "has_queued",
        "index",
        "is_cancelled",
        "message",
        "on_sent",
    )

    def __init__(self, bundle: _Bundle, index: int, message: pb.BundledQuery) -> None:
        self.bundle, self.index, self.message = bundle, index, message
        self.field = ""
        """Which field of a BundledAnswer `answer` is."""
        self.answer = b""
        self.deadline = inf
        self.has_queued = self.is_cancelled = False
        self.on_sent: Callable[[], None] | None = None

    def request(self) -> Any:
        if self.is_cancelled:
            raise CancelledError("the query was cancelled")
        if monotonic() > self.deadline:
            raise DeadlineExceededError("the query ran out of time before its turn")
        return getattr(self.message, self.field)

    def release(self) -> None:
        """A large answer counts against the budget until it is sent or dropped."""
        if on_sent := self.on_sent:
            self.on_sent = None
            on_sent()

    def is_active(self) -> bool:
        return not (self.is_cancelled or self.bundle.is_closed or self.bundle.call.job.stop[0])

    def cancel(self) -> None:
        if peer := self.bundle.call.peer:
            peer.cancel()

    def add_callback(self, callback: Callable[[], None]) -> bool:
        return self.bundle.keep_until_sent(self, callback)

    def peer(self) -> str:
        return peer.peer() if (peer := self.bundle.call.peer) else ""


def _as_appendix(query: _Query) -> list[bytes]:
    """One more of a response's `answers`, as protobuf would keep the GIL while it copied this."""
    field = pb.BundledAnswer.DESCRIPTOR.fields_by_name[query.field].number
    start = pb.BundledAnswer(index=query.index).SerializeToString()
    start += field_header(field, len(query.answer))
    header = field_header(pb.QueryResponse.ANSWERS_FIELD_NUMBER, len(start) + len(query.answer))
    return [header, start, query.answer]
