"""The two shapes of a streaming call: an answer for each row, or progress and then one result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from beliefd.encoding.arguments import choice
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


def blanks_unknown(unknown: str) -> bool:
    return bool(choice("unknown", unknown, {"error": False, "blank": True}))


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
    encoding: str | None = None,
) -> _Result:
    """Sends the rows, the first of them with `query`, and fills a result with the answers.

    Args:
        allocate: Makes an empty result from the first response and a number of rows.
        receive: Gets each response as a result of its own. Only the last is then returned.
        leading: Requests to send before the rows.
    """
    from beliefd.encoding.rows.source import RowSource  # numpy is slow to import

    source = rows if isinstance(rows, RowSource) else RowSource(rows, encoding)
    index: Any = source.index if answers_per_row == 1 else None
    first: BatchProgress | None = None
    result: _Result | None = None
    answered, total = 0, source.count * answers_per_row

    def add(response: Any) -> None:
        nonlocal first, result, answered, total
        piece = response.progress
        first, total = first or piece, total or piece.total_rows
        source.leave_out(piece.ignored)
        if receive is not None or result is None:
            result = allocate(first, total if receive is None else piece.rows)
            result.start = result._first_row = answered
            is_whole = receive is None or index is None
            result.index = index if is_whole else index[answered : answered + piece.rows]
        result._add(response)
        answered += piece.rows
        if receive is not None:
            receive(result)
        if progress:
            progress(answered, total)

    await link.stream(type(query), lambda: chain(leading, source.requests(query)), add, timeout)
    if result is None or answered != total:
        raise BeliefdError(f"the answer stopped after {answered:,} of {total:,} rows")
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


async def upload(
    link: Link,
    request: Any,
    data: Rows,
    timeout: float | None,
    progress: OnProgress | None,
    weights: str | Iterable[float] | None,
    encoding: str | None,
) -> Any:
    """Sends a table of cases, the first rows with `request`, and returns the last response."""
    from beliefd.encoding.rows.source import RowSource  # numpy is slow to import

    source = RowSource(data, encoding, weights=weights)
    return await final_response(
        link, type(request), lambda: source.requests(request), progress, timeout
    )
