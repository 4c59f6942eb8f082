"""The threads that calls run on. Admission decides how many calls there may be."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

_Task = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function and its arguments."""

# gRPC looks at a task's future only to enforce `maximum_concurrent_rpcs`, which is not set.
_FINISHED: Future[Any] = Future()
_FINISHED.set_result(None)


class _Pool(ThreadPoolExecutor):
    """A `ThreadPoolExecutor` in name only, since gRPC accepts no other class."""

    def bind(self, behaviour: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """gRPC runs a handler on the pool that it names, as its own health service does."""
        handler = partial(behaviour, *arguments)
        handler.experimental_thread_pool = self  # type: ignore[attr-defined]
        return handler


class InlinePool(_Pool):
    """Runs a non-blocking handler on gRPC's own thread, which costs less than waking another."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        function(*arguments)
        return _FINISHED


class CallPool(_Pool):
    """A pool of threads with a queue in front.

    The standard pool takes all of its threads in turn, and so runs each call on a cold one. This
    takes the thread that was busy last, and makes no future for a result that nobody reads.
    """

    def __init__(self, name: str, threads: float) -> None:
        super().__init__()
        self._name = name
        self._unstarted = threads
        self._backlog: deque[_Task] = deque()
        self._idle: list[SimpleQueue[_Task]] = []
        self._lock = Lock()

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        task = (function, arguments)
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
            function, arguments = inbox.get()
            function(*arguments)
            del function, arguments  # or an idle thread would keep its last call alive
