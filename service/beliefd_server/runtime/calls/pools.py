"""A thread pool for each kind of call (bulkheads), so that no kind can starve another."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread, local
from time import monotonic
from typing import Any

MAX_BACKLOG = 1_024
MAX_BACKLOG_SECONDS = 0.1

_Task = tuple[float, Callable[..., Any], tuple[Any, ...]]
"""When it arrived, a function, and the function's arguments."""

# gRPC looks at a task's future only to enforce `maximum_concurrent_rpcs`, which is not set.
_FINISHED: Future[Any] = Future()
_FINISHED.set_result(None)


class _Pool(ThreadPoolExecutor):
    """A `ThreadPoolExecutor` in name only, since gRPC accepts no other class."""

    def bind(self, behaviour: Callable[..., Any]) -> Callable[..., Any]:
        """gRPC runs a handler on the pool that it names, as its own health service does."""
        handler = partial(behaviour)
        handler.experimental_thread_pool = self  # type: ignore[attr-defined]
        return handler


class InlinePool(_Pool):
    """Runs a non-blocking handler on gRPC's own thread, which costs less than waking another."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        function(*arguments)
        return _FINISHED


class CallPool(_Pool):
    """A pool of threads with a short queue in front.

    The standard pool takes all of its threads in turn, and so runs each call on a cold one. This
    takes the thread that was busy last, and makes no future for a result that nobody reads.
    """

    def __init__(self, name: str, threads: int, backlog: int = MAX_BACKLOG) -> None:
        super().__init__()
        self.current = local()
        """Its `arrival` is when the call on this thread arrived."""
        self._name = name
        self._unstarted = threads
        self._max_backlog = backlog
        self._backlog: deque[_Task] = deque()
        self._idle: list[SimpleQueue[_Task]] = []
        self._lock = Lock()

    @property
    def queued(self) -> int:
        return len(self._backlog)

    def has_room(self) -> bool:
        """Whether a thread is free, or else the queue is short and moving."""
        if self._idle or self._unstarted:
            return True
        with self._lock:
            if len(self._backlog) >= self._max_backlog:
                return bool(self._idle)
            return not self._backlog or monotonic() - self._backlog[0][0] < MAX_BACKLOG_SECONDS

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        task = (monotonic(), function, arguments)
        with self._lock:
            if self._idle:
                self._idle.pop().put(task)
                return _FINISHED
            self._backlog.append(task)
            may_grow = self._unstarted > 0
            self._unstarted -= may_grow
        if may_grow:
            self._grow()
        return _FINISHED

    def _grow(self) -> None:
        try:
            Thread(target=self._work, name=self._name, daemon=True).start()
        except RuntimeError:  # the system is out of threads; raising would end gRPC's own
            with self._lock:
                self._unstarted += 1

    def _work(self) -> None:
        inbox: SimpleQueue[_Task] = SimpleQueue()
        while True:
            with self._lock:
                if self._backlog:
                    inbox.put(self._backlog.popleft())
                else:
                    self._idle.append(inbox)
            self.current.arrival, function, arguments = inbox.get()
            function(*arguments)
            del function, arguments  # or an idle thread would keep its last call alive
