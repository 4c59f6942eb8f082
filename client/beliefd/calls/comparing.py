"""Comparing two versions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from beliefd.calls.handle import Model, ModelSource, reference_of
from beliefd.calls.operation import Mode, operation
from beliefd.calls.streaming import answer_rows
from beliefd.encoding.arguments import Names, refuse_unused, whole_number
from beliefd.results.difference import Difference
from beliefd.v1 import reference_pb2, review_pb2

if TYPE_CHECKING:
    from beliefd.encoding.rows.source import Rows
    from beliefd.results.batch import PosteriorBatch


class ComparingCalls(ModelSource[Mode]):
    @operation
    async def diff(
        self,
        before: str | Model[Any],
        after: str | Model[Any],
        rows: Rows | None = None,
        *,
        targets: Names | None = None,
        top: int | None = 20,
        unknown: str = "error",
        encoding: str | None = None,
        timeout: float | None = None,
    ) -> Difference:
        """What differs in the graph, the states and the tables, all matched by name.

        With `rows`, also the `top` cases in which the posterior of `targets` moves most. The rows
        are those of `posterior_batch`, and no targets means every variable.
        """
        if rows is None:
            refuse_unused("no rows", targets=targets)
        elif isinstance(rows, Iterator):
            rows = list(rows)  # each version reads them
        top = None if top is None else whole_number("top", top, 1)
        request = review_pb2.DiffRequest(model=reference_of(before), other=reference_of(after))
        response = await self._link.call(request, timeout)
        difference = Difference(response)

        async def answers(version: reference_pb2.ModelVersion) -> PosteriorBatch:
            assert rows is not None
            model = Model._of_version(self._link, version)
            query, allocate = model._posterior_query(targets, None, False, unknown)
            return await answer_rows(
                model._link, query, rows, allocate, None, timeout, encoding=encoding
            )

        if rows is not None:
            old, new = await answers(response.model), await answers(response.other)
            difference._compare_cases(old, new, top)
        return difference
