"""One call's threads. The kernels release the GIL, and the budget shares out the cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def in_parallel(
    work: Callable[[_Task], _Result], tasks: Iterable[_Task], cores: int
) -> Generator[_Result, None, None]:
    """Results in order. Only a few tasks run ahead, so calls take turns and memory is bounded."""
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    running: deque[Future[_Result]] = deque()
    pool = ThreadPoolExecutor(cores, "batch")
    try:
        for task in chain(first, tasks):
            running.append(pool.submit(work, task))
            if len(running) > cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
