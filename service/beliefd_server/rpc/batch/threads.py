"""One pool of threads for all batches. The engine's kernels release the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from beliefd_server.resources.budget import usable_cores

CORES = usable_cores()

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """By process, as a fork keeps the pool but not its threads."""
    return ThreadPoolExecutor(CORES, thread_name_prefix="batch")


def in_parallel(work: Callable[[_Task], _Result], tasks: Iterable[_Task]) -> Iterator[_Result]:
    """Results in order. Only a few tasks run ahead, so batches take turns and memory is bounded."""
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    running: deque[Future[_Result]] = deque()
    try:
        for task in chain(first, tasks):
            running.append(_pool(os.getpid()).submit(work, task))
            if len(running) > CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait([future for future in running if not future.cancel()])
