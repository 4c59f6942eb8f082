"""The two shapes of a streaming call: an answer for each row, or progress and then one result."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from beliefd.errors import BeliefdError
from beliefd.results.learning import LearningProgress
from beliefd.transport.link import Link
from beliefd.v1.batch_pb2 import BatchProgress

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.batch import Batch

Progress = Callable[[int, int], object]
"""Called with the rows answered so far and the rows in all."""
OnProgress = Callable[[LearningProgress], object]
"""Called as learning goes on. If it raises, the work stops and nothing is registered."""

_Result = TypeVar("_Result", bound="Batch")
_FRAMES_TO_CALLER = 5


async def answer_rows(
    link: Link,
    query: Any,
    rows: Rows,
    allocate: Callable[[BatchProgress, int], _Result],
    progress: Progress | None,
    timeout: float | None,
    *,
    receive: Callable[[_Result], object] | None = None,
    leading: Sequence[Any] = (),
    answers_per_row: int = 1,
) -> _Result:
    """Sends the rows, the first of them with `query`, and fills a result with the answers.

    Args:
        allocate: Makes an empty result from the first response and a number of rows.
        receive: Gets each response as a result of its own. Only the last is then returned.
        leading: Requests to send before the rows.
    """
    from beliefd.encoding.rows.source import RowSource  # numpy is slow to import

    source = RowSource(rows)
    first: BatchProgress | None = None
    result: _Result | None = None
    server_warnings: list[str] = []
    answered, total = 0, source.count * answers_per_row

    def add(response: Any) -> None:
        nonlocal first, result, answered, total
        piece = response.progress
        first, total = first or piece, total or piece.total_rows
        source.leave_out(piece.ignored)
        server_warnings.extend(piece.warnings)
        if receive is not None or result is None:
            result = allocate(first, total if receive is None else piece.rows)
            result.start = answered
        result._add(response)
        answered += piece.rows
        if receive is not None:
            receive(result)
        if progress:
            progress(answered, total)

    await link.stream(type(query), lambda: chain(leading, source.requests(query)), add, timeout)
    if result is None or answered != total:
        raise BeliefdError(f"the answer stopped after {answered:,} of {total:,} rows")
    for warning in server_warnings:
        warnings.warn(warning, stacklevel=_FRAMES_TO_CALLER)
    return result


async def final_response(
    link: Link,
    request_type: type,
    requests: Callable[[], Iterable[Any]],
    progress: OnProgress | None,
    timeout: float | None,
) -> Any:
    """Sends the requests, passes on each report of progress, and returns the last response."""
    results: list[Any] = []

    def receive(response: Any) -> None:
        if not (hasattr(response, "progress") and response.HasField("progress")):
            results.append(response)
        elif progress:
            progress(LearningProgress.from_message(response.progress))

    await link.stream(request_type, requests, receive, timeout)
    return results[0]
