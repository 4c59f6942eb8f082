"""Probabilities and explanations for one case."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, whole_number
from beliefd.encoding.evidence import Evidence, add_findings
from beliefd.errors import DeadlineExceededError, InvalidQueryError, QueryTooLargeError
from beliefd.results.explanation import Explanation
from beliefd.results.posterior import Posterior
from beliefd.v1 import inference_pb2

if TYPE_CHECKING:
    from beliefd.results.joint import Joint
    from beliefd.transport.link import Link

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

        "auto" is exact where that can be done within the timeout, and samples otherwise.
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
        method: Literal["exact", "auto"] = "exact",
        with_probability: bool = False,
        timeout: float | None = None,
    ) -> Explanation:
        """The most probable state of every variable at once, with `top - 1` runners-up.

        "exact" is proved or refused, and "auto" may be the best that is found within the timeout.
        `with_probability` computes P(evidence) in this call, and not when it is first read.
        """
        return await self._explain([], evidence, top, do, method, with_probability, timeout)

    @operation
    async def marginal_map(
        self,
        variables: Names,
        evidence: Evidence | None = None,
        *,
        top: int = 1,
        do: Evidence | None = None,
        method: Literal["exact", "auto"] = "exact",
        with_probability: bool = False,
        timeout: float | None = None,
    ) -> Explanation:
        """The most probable states of these variables, with all others summed out."""
        if not (over := names(variables)):
            raise InvalidQueryError("name at least one variable to explain, or call mpe for all")
        return await self._explain(over, evidence, top, do, method, with_probability, timeout)

    async def _explain(
        self,
        over: list[str],
        evidence: Evidence | None,
        top: int,
        do: Evidence | None,
        method: str,
        with_probability: bool,
        timeout: float | None,
    ) -> Explanation:
        if method not in ("exact", "auto"):
            raise InvalidQueryError(f"an explanation's method is 'exact' or 'auto'; got {method!r}")
        request = inference_pb2.MpeRequest(
            model=self.reference,
            over=over,
            top=whole_number("top", top, 1),
            method=_METHODS[method],
            may_defer_evidence=not with_probability,
        )
        add_findings(request.evidence, evidence)
        add_findings(request.do, do)
        response = await self._link.call(request, timeout)
        if not response.evidence_deferred:
            return Explanation(response)
        return Explanation(response, partial(_log_evidence, self._link, request, response, timeout))


def _log_evidence(
    link: Link,
    asked: inference_pb2.MpeRequest,
    answered: inference_pb2.MpeResponse,
    timeout: float | None,
    hurry: float | None,
) -> float | None:
    """From the very content that gave the explanation. None if it cannot be had in time."""
    request = inference_pb2.PosteriorRequest(
        model=f"{answered.model.id}@{answered.model.digest}",
        evidence=asked.evidence,
        do=asked.do,
        no_targets=True,
    )
    try:
        return float(link.call_now(request, hurry or timeout).log_evidence)
    except (QueryTooLargeError, DeadlineExceededError):
        return None
