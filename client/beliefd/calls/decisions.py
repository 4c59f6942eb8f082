"""The best strategy for an influence diagram, and what an observation is worth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, one_name
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.v1 import decisions_pb2

if TYPE_CHECKING:
    from beliefd.results.strategy import Gain, Strategy


class DecisionQueries(ModelCaller[Mode]):
    @operation
    async def solve(
        self,
        evidence: Evidence | None = None,
        *,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Strategy:
        """The strategy with the highest expected utility. `evidence` may hold decisions taken."""
        from beliefd.results.strategy import Strategy  # numpy is slow to import

        request = decisions_pb2.SolveRequest(model=self.reference)
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Strategy(await self._link.call(request, timeout))

    @operation
    async def value_of_observing(
        self,
        variables: Names,
        evidence: Evidence | None = None,
        *,
        before: str | None = None,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Gain:
        """The gain in expected utility from knowing these at the decision `before`, or the next."""
        from beliefd.results.strategy import Gain

        request = decisions_pb2.ValueOfObservingRequest(
            model=self.reference,
            variables=names(variables),
            before=None if before is None else one_name(before),
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Gain(await self._link.call(request, timeout))
