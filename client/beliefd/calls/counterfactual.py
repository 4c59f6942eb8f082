"""What would have been."""

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.results.posterior import Posterior
from beliefd.v1 import counterfactual_pb2


class CounterfactualQueries(ModelCaller[Mode]):
    @operation
    async def counterfactual(
        self,
        targets: Names | None = None,
        evidence: Evidence | None = None,
        *,
        do: Evidence,
        timeout: float | None = None,
    ) -> Posterior:
        """Each target's probabilities had `do` been done, in the case where `evidence` happened.

        Raises NotIdentifiableError, naming the variable, where the tables do not determine them.
        """
        asked = names(targets)
        request = counterfactual_pb2.CounterfactualRequest(model=self.reference, targets=asked)
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Posterior.from_message((await self._link.call(request, timeout)).posterior, asked)
