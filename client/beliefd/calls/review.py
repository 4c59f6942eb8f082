"""A model's numbers: what they are, and which of them matter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import one_name, whole_number
from beliefd.encoding.evidence import Evidence, add_findings, state_name
from beliefd.results.sensitivity import Sensitivity
from beliefd.v1 import network_pb2, review_pb2

if TYPE_CHECKING:
    from beliefd.builder.network import Network
    from beliefd.results.table import Table


class ReviewQueries(ModelCaller[Mode]):
    @operation
    async def table(self, variable: str, *, timeout: float | None = None) -> Table:
        """P(variable | parents). A noisy variable gives its strengths, and is not expanded."""
        from beliefd.results.table import Table  # numpy is slow to import

        request = review_pb2.GetTableRequest(model=self.reference, variable=one_name(variable))
        response = await self._link.call(request, timeout)
        states = {each.variable: each.states[:] for each in response.parents}
        return Table(response.model, response.variable, states)

    @operation
    async def network(self, *, timeout: float | None = None) -> Network:
        """The model as a `Network` to change. Unchanged, it registers as the same content."""
        from beliefd.builder.network import Network

        request = review_pb2.GetNetworkRequest(model=self.reference)
        pieces: list[bytes] = []
        await self._link.stream(
            type(request), lambda: [request], lambda piece: pieces.append(piece.network), timeout
        )
        return Network.from_message(network_pb2.Network.FromString(b"".join(pieces)))

    @operation
    async def sensitivity(
        self,
        target: str,
        state: Any,
        evidence: Evidence | None = None,
        *,
        top: int | None = 20,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Sensitivity:
        """Parameters by their effect on P(target = state | evidence). `top=None` lists all."""
        request = review_pb2.SensitivityRequest(
            model=self.reference,
            target=one_name(target),
            state=state_name(state),
            top=None if top is None else whole_number("top", top, 1),
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Sensitivity(await self._link.call(request, timeout))
