"""Probabilities and explanations for one case."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, whole_number
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.errors import InvalidQueryError
from beliefd.results.explanation import Explanation
from beliefd.results.posterior import Posterior
from beliefd.v1 import inference_pb2

if TYPE_CHECKING:
    from beliefd.results.joint import Joint

_METHODS = {
    "exact": inference_pb2.METHOD_EXACT,
    "sampling": inference_pb2.METHOD_SAMPLING,
    "auto": inference_pb2.METHOD_AUTO,
}


class CaseQueries(ModelCaller[Mode]):
    """In each, `do` sets variables from outside, and so cuts them off from their parents."""

    @operation
    async def posterior(
        self,
        targets: Names | None = None,
        evidence: Evidence | None = None,
        *,
        do: Evidence | None = None,
        method: Literal["exact", "sampling", "auto"] = "exact",
        samples: int | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> Posterior:
        """P(target | evidence) for each target, or for every variable if none is named.

        "auto" is exact where that fits in the server's memory, and samples otherwise.
        """
        if method not in _METHODS:
            raise InvalidQueryError(f"method is 'exact', 'sampling' or 'auto'; got {method!r}")
        asked = names(targets)
        request = inference_pb2.PosteriorRequest(
            model=self.reference, targets=asked, method=_METHODS[method]
        )
        add_findings(request.evidence, evidence)
        if do is not None:
            add_findings(request.do, do)
        if samples is not None:
            request.samples = whole_number("samples", samples, 1, bits=64)
        if seed is not None:
            request.seed = whole_number("seed", seed, 0, bits=64)
        return Posterior(await self._link.call(request, timeout), asked)

    @operation
    async def joint(
        self,
        variables: Names,
        evidence: Evidence | None = None,
        *,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Joint:
        """P(variables | evidence), as one table with its axes as asked."""
        from beliefd.results.joint import Joint  # numpy is slow to import

        request = inference_pb2.JointRequest(model=self.reference, variables=names(variables))
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Joint(await self._link.call(request, timeout))

    @operation
    async def mpe(
        self,
        evidence: Evidence | None = None,
        *,
        top: int = 1,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Explanation:
        """The most probable state of every variable at once, with `top - 1` runners-up."""
        return await self._explain([], evidence, top, do, timeout)

    @operation
    async def marginal_map(
        self,
        variables: Names,
        evidence: Evidence | None = None,
        *,
        top: int = 1,
        do: Evidence | None = None,
        timeout: float | None = None,
    ) -> Explanation:
        """The most probable states of these variables, with all others summed out."""
        if not (over := names(variables)):
            raise InvalidQueryError("name at least one variable to explain, or call mpe for all")
        return await self._explain(over, evidence, top, do, timeout)

    async def _explain(
        self,
        over: list[str],
        evidence: Evidence | None,
        top: int,
        do: Evidence | None,
        timeout: float | None,
    ) -> Explanation:
        request = inference_pb2.MpeRequest(
            model=self.reference, over=over, top=whole_number("top", top, 1)
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        return Explanation(await self._link.call(request, timeout))
