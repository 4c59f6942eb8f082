"""Draws from a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, whole_number
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.errors import BeliefdError
from beliefd.v1 import sampling_pb2 as pb

if TYPE_CHECKING:
    from beliefd.results.samples import Samples


class SamplingQueries(ModelCaller[Mode]):
    """A seed gives the same draws on any worker, whatever the count and the variables asked for."""

    @operation
    async def sample(
        self,
        count: int,
        evidence: Evidence | None = None,
        *,
        variables: Names | None = None,
        do: Evidence | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> Samples:
        """Exact, independent draws from P(variables | evidence); of all variables, by default."""
        request = self._sample_request(count, evidence, variables, do, seed)
        return await self._draw(request, None, timeout)

    @operation
    async def stream_samples(
        self,
        count: int,
        receive: Callable[[Samples], object],
        evidence: Evidence | None = None,
        *,
        variables: Names | None = None,
        do: Evidence | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> None:
        """`sample` for more draws than fit in memory: `receive` gets them part by part."""
        request = self._sample_request(count, evidence, variables, do, seed)
        await self._draw(request, receive, timeout)

    def _sample_request(
        self,
        count: int,
        evidence: Evidence | None,
        variables: Names | None,
        do: Evidence | None,
        seed: int | None,
    ) -> pb.SampleRequest:
        request = pb.SampleRequest(
            model=self.reference,
            count=whole_number("count", count, 0, bits=64),
            variables=names(variables),
            seed=None if seed is None else whole_number("seed", seed, 0, bits=64),
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return request

    async def _draw(
        self,
        request: pb.SampleRequest,
        receive: Callable[[Samples], object] | None,
        timeout: float | None,
    ) -> Samples:
        """All the draws. With `receive`, it gets each part, and only the last is returned."""
        from beliefd.results.samples import Samples  # numpy is slow to import

        first: pb.SampleResponse | None = None  # only the first piece names the variables
        samples: Samples | None = None
        drawn = 0

        def add(piece: pb.SampleResponse) -> None:
            nonlocal first, samples, drawn
            first, drawn = first or piece, drawn + piece.rows
            if receive is not None or samples is None:
                rows = request.count if receive is None else piece.rows
                samples = Samples(first, request.variables[:], rows)
            samples._add(piece)
            if receive is not None:
                receive(samples)

        await self._link.stream(type(request), lambda: [request], add, timeout)
        if samples is None or drawn != request.count:
            raise BeliefdError(f"the answer stopped after {drawn:,} of {request.count:,} draws")
        return samples
