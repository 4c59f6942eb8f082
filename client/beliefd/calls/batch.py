"""One query for each row of a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.calls.streaming import Progress, answer_rows, blanks_unknown
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.v1 import batch_pb2

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.batch import MpeBatch, PosteriorBatch, SolveBatch


class BatchQueries(ModelCaller[Mode]):
    """Rows are a data frame, a dict of columns, a list of dicts, or a CSV or Parquet file's path.

    None and NaN are blanks. A row that fails gets its own error; the others are answered. With
    `unknown="blank"`, a row is answered without any value that the model does not know.
    """

    @operation
    async def posterior_batch(
        self,
        targets: Names | None,
        rows: Rows,
        *,
        do: Evidence | None = None,
        conflict: bool = False,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> PosteriorBatch:
        """P(target | row) for each row. A named target's own column is never evidence."""
        query, allocate = self._posterior_query(targets, do, conflict, unknown)
        return await answer_rows(
            self._link, query, rows, allocate, progress, timeout, encoding=encoding
        )

    @operation
    async def stream_posteriors(
        self,
        targets: Names | None,
        rows: Rows,
        receive: Callable[[PosteriorBatch], object],
        *,
        do: Evidence | None = None,
        conflict: bool = False,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> None:
        """`posterior_batch` for answers too large to keep: `receive` gets them part by part."""
        query, allocate = self._posterior_query(targets, do, conflict, unknown)
        await answer_rows(
            self._link, query, rows, allocate, progress, timeout, receive=receive, encoding=encoding
        )

    @operation
    async def mpe_batch(
        self,
        rows: Rows,
        *,
        do: Evidence | None = None,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> MpeBatch:
        """The most probable explanation of each row."""
        from beliefd.results.batch import MpeBatch

        query = batch_pb2.MpeBatchRequest(
            model=self.reference, blank_unknown=blanks_unknown(unknown)
        )
        add_findings(query.do, do)
        return await answer_rows(
            self._link, query, rows, MpeBatch, progress, timeout, encoding=encoding
        )

    @operation
    async def solve_batch(
        self,
        rows: Rows,
        *,
        do: Evidence | None = None,
        unknown: str = "error",
        encoding: str | None = None,
        progress: Progress | None = None,
        timeout: float | None = None,
    ) -> SolveBatch:
        """For an influence diagram, the best option of each row's next decision."""
        from beliefd.results.batch import SolveBatch

        query = batch_pb2.SolveBatchRequest(
            model=self.reference, blank_unknown=blanks_unknown(unknown)
        )
        add_findings(query.do, do)
        return await answer_rows(
            self._link, query, rows, SolveBatch, progress, timeout, encoding=encoding
        )

    def _posterior_query(
        self, targets: Names | None, do: Evidence | None, conflict: bool, unknown: str
    ) -> tuple[
        batch_pb2.PosteriorBatchRequest, Callable[[batch_pb2.BatchProgress, int], PosteriorBatch]
    ]:
        from beliefd.results.batch import PosteriorBatch  # numpy is slow to import

        asked = names(targets)
        query = batch_pb2.PosteriorBatchRequest(
            model=self.reference,
            targets=asked,
            conflict=conflict,
            blank_unknown=blanks_unknown(unknown),
        )
        add_findings(query.do, do)
        return query, lambda first, rows: PosteriorBatch(asked, first, rows, conflict)
