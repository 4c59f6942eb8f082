"""One query for each row of a table."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.evidence import Evidence, Names, add_findings, names
from beliefd.errors import BeliefdError
from beliefd.transport.base import Rpc
from beliefd.transport.link import Link
from beliefd.v1 import batch_pb2

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.batch import Batch, MpeBatch, PosteriorBatch

Progress = Callable[[int, int], object]
"""Called with the rows answered so far and the rows in all."""

_Result = TypeVar("_Result", bound="Batch")
_Begin = Callable[[batch_pb2.BatchProgress, int], _Result]
"""Makes an empty result from the first answer and the number of rows."""
_Receive = Callable[[Any, int], None]
"""Takes an answer, and the number of rows in all."""

_FRAMES_TO_CALLER = 5
_POSTERIOR_BATCH = Rpc.of(batch_pb2, "PosteriorBatch")
_MPE_BATCH = Rpc.of(batch_pb2, "MpeBatch")


class BatchQueries(ModelCaller[Mode]):
    """Rows are a data frame, a dict of columns, a list of dicts, or a CSV or Parquet file's path.

    None and NaN are blanks. A row that fails has its own error and spoils no other.
    """

    @operation
    async def posterior_batch(
        self,
        targets: Names | None,
        rows: Rows,
        *,
        do: Evidence | None = None,
        conflict: bool = False,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> PosteriorBatch:
        """P(target | row) for each row. A named target's own column is never evidence."""
        whole: list[PosteriorBatch] = []
        query, begin = self._posterior_query(targets, do, conflict)
        receive = gathering(whole, begin, progress)
        await answer_rows(self._link, _POSTERIOR_BATCH, query, rows, receive, timeout)
        return whole[0]

    @operation
    async def stream_posteriors(
        self,
        targets: Names | None,
        rows: Rows,
        receive: Callable[[PosteriorBatch], object],
        *,
        do: Evidence | None = None,
        conflict: bool = False,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> None:
        """`posterior_batch` for answers too large to keep: `receive` gets them part by part."""
        query, begin = self._posterior_query(targets, do, conflict)
        first: batch_pb2.BatchProgress | None = None
        done = 0

        def hand_over(response: batch_pb2.PosteriorBatchResponse, total: int) -> None:
            nonlocal first, done
            first = first or response.progress
            part = begin(first, response.progress.rows)
            part.start = done
            part._add(response)
            done += len(part)
            receive(part)
            if progress:
                progress(done, total)

        await answer_rows(self._link, _POSTERIOR_BATCH, query, rows, hand_over, timeout)

    @operation
    async def mpe_batch(
        self,
        rows: Rows,
        *,
        do: Evidence | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> MpeBatch:
        """The most probable explanation of each row."""
        from beliefd.results.batch import MpeBatch

        query = batch_pb2.MpeBatchRequest(model=self.reference)
        add_findings(query.do, do)
        whole: list[MpeBatch] = []
        receive = gathering(whole, MpeBatch, progress)
        await answer_rows(self._link, _MPE_BATCH, query, rows, receive, timeout)
        return whole[0]

    def _posterior_query(
        self, targets: Names | None, do: Evidence | None, conflict: bool
    ) -> tuple[batch_pb2.PosteriorBatchRequest, _Begin[PosteriorBatch]]:
        from beliefd.results.batch import PosteriorBatch  # numpy is slow to import

        asked = names(targets)
        query = batch_pb2.PosteriorBatchRequest(
            model=self.reference, targets=asked, conflict=conflict
        )
        add_findings(query.do, do)
        return query, lambda first, rows: PosteriorBatch(first, asked, rows, conflict)


async def answer_rows(
    link: Link,
    rpc: Rpc,
    query: Any,
    rows: Rows,
    receive: _Receive,
    timeout: float | None,
    *,
    leading: Sequence[Any] = (),
    answers_per_row: int = 1,
) -> None:
    """Sends any `leading` messages, then the rows, the first of them with `query`."""
    from beliefd.encoding.rows.source import RowSource

    source = RowSource(rows)
    doubts: list[str] = []
    answered, total = 0, source.count * answers_per_row

    def note(response: Any) -> None:
        nonlocal answered, total
        answered += response.progress.rows
        total = total or response.progress.total_rows
        source.leave_out(response.progress.ignored)
        doubts.extend(response.progress.warnings)
        receive(response, total)

    await link.stream(rpc, lambda: chain(leading, source.requests(query)), note, timeout)
    if answered != total:
        raise BeliefdError(f"the answer stopped after {answered:,} of {total:,} rows")
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=_FRAMES_TO_CALLER)


def gathering(whole: list[_Result], begin: _Begin[_Result], progress: Progress | None) -> _Receive:
    """Puts one result in `whole`, and fills it as the answers arrive."""

    def receive(response: Any, total: int) -> None:
        if not whole:
            whole.append(begin(response.progress, total))
        whole[0]._add(response)
        if progress:
            progress(len(whole[0]), total)

    return receive
