"""Streaming the progress of a computation that reports through a callback."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from queue import SimpleQueue
from time import monotonic
from typing import TypeVar

from beliefd.v1.learning_pb2 import LearningProgress
from beliefd_server.learning.progress import Progress, Report
from beliefd_server.resources.job import Job

_Result = TypeVar("_Result")
_Response = TypeVar("_Response")

_SECONDS_BETWEEN_REPORTS = 0.1


def stream_progress(
    work: Callable[[Report], _Result], respond: Callable[..., _Response], job: Job
) -> Generator[_Response, None, _Result]:
    """Yields `respond(progress=...)` as the work goes on, and returns its result.

    The work has a thread of its own, so a caller that is slow to read keeps no lease waiting.
    Closing the generator stops the work.
    """
    reports: SimpleQueue[Progress | None] = SimpleQueue()
    stage, due = "", 0.0

    def report(progress: Progress) -> None:
        nonlocal stage, due
        job.check()
        if progress.stage != stage or monotonic() >= due:
            stage, due = progress.stage, monotonic() + _SECONDS_BETWEEN_REPORTS
            reports.put(progress)

    with ThreadPoolExecutor(1, "beliefd-learning") as pool:
        result = pool.submit(work, report)
        result.add_done_callback(lambda _: reports.put(None))
        try:
            while progress := reports.get():
                yield respond(progress=LearningProgress(**asdict(progress)))
        finally:
            if not result.done():
                job.cancel()
    return result.result()
