"""Draws from a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.evidence import Evidence, Names, add_findings, names, whole_number
from beliefd.errors import BeliefdError
from beliefd.transport.base import Rpc
from beliefd.v1 import sampling_pb2 as pb

if TYPE_CHECKING:
    from beliefd.results.samples import Samples

_SAMPLE = Rpc.of(pb, "Sample")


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
        from beliefd.results.samples import Samples  # numpy is slow to import

        request = self._sample_request(count, evidence, variables, do, seed)
        whole: list[Samples] = []

        def gather(first: pb.SampleResponse, piece: pb.SampleResponse) -> None:
            if not whole:
                whole.append(Samples(first, request.variables[:], request.count))
            whole[0]._add(piece)

        await self._draw(request, gather, timeout)
        return whole[0]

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
        from beliefd.results.samples import Samples

        request = self._sample_request(count, evidence, variables, do, seed)

        def hand_over(first: pb.SampleResponse, piece: pb.SampleResponse) -> None:
            part = Samples(first, request.variables[:], piece.rows)
            part._add(piece)
            receive(part)

        await self._draw(request, hand_over, timeout)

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
        receive: Callable[[pb.SampleResponse, pb.SampleResponse], None],
        timeout: float | None,
    ) -> None:
        """`receive` gets the first piece, which names the variables, along with each piece."""
        first: pb.SampleResponse | None = None
        drawn = 0

        def note(piece: pb.SampleResponse) -> None:
            nonlocal first, drawn
            first, drawn = first or piece, drawn + piece.rows
            receive(first, piece)

        await self._link.stream(_SAMPLE, lambda: [request], note, timeout)
        if first is None or drawn != request.count:
            raise BeliefdError(f"the answer stopped after {drawn:,} of {request.count:,} draws")
