"""Probabilities and explanations for one case."""

from __future__ import annotations

from functools import partial
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, Protocol

from beliefd.calls.layouts import LAYOUTS
from beliefd.calls.operation import Mode, ModelCaller, operation
from beliefd.encoding.arguments import Names, names, whole_number
from beliefd.encoding.evidence import Evidence, add_findings, is_all_text
from beliefd.errors import DeadlineExceededError, InvalidQueryError, QueryTooLargeError
from beliefd.results.explanation import Explanation
from beliefd.results.posterior import Posterior
from beliefd.transport.tracing import is_tracing
from beliefd.v1 import inference_pb2

if TYPE_CHECKING:
    from beliefd.results.joint import Joint
    from beliefd.transport.link import Link

_METHODS = {
    "exact": inference_pb2.METHOD_EXACT,
    "sampling": inference_pb2.METHOD_SAMPLING,
    "auto": inference_pb2.METHOD_AUTO,
}


class Shortcut(Protocol):
    """An engine in this process, which needs no messages. None means that it does after all."""

    def posterior(
        self, reference: str, targets: list[str], evidence: Any, timeout: float | None
    ) -> Posterior | None: ...

    def normal(
        self, reference: str, targets: list[str], evidence: Any, do: Any, timeout: float | None
    ) -> Posterior | None: ...

    def mpe(self, reference: str, evidence: Any, timeout: float | None) -> Explanation | None: ...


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
        asked, link = names(targets), self._link
        is_plain = samples is None and seed is None and method == "exact"
        are_dicts = type(evidence) in (dict, NoneType) and type(do) in (dict, NoneType)
        if is_plain and are_dicts and (shortcut := _shortcut(link)):
            reference, given = link.exact or self.reference, evidence or {}
            if do is None and is_all_text(evidence):
                found = shortcut.posterior(reference, asked, given, timeout)
            else:
                found = shortcut.normal(reference, asked, given, do or {}, timeout)
            if found is not None:
                return found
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
        if asked:
            return Posterior.from_message(await link.call(request, timeout), asked)
        request.known_digest, layout = LAYOUTS.known(self.reference)
        response = await link.call(request, timeout)
        layout = LAYOUTS.of_answer(self.reference, response, layout)
        return Posterior.from_message(response, asked, layout)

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
        link = self._link
        is_plain = do is None and method == "exact" and type(top) is int and top == 1
        if is_plain and not with_probability and (shortcut := _shortcut(link, evidence)):
            found = shortcut.mpe(link.exact or self.reference, evidence or {}, timeout)
            if found is not None:
                return found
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
        request.known_digest, layout = LAYOUTS.known(self.reference)
        response = await self._link.call(request, timeout)
        return Explanation.from_message(
            response,
            LAYOUTS.of_answer(self.reference, response, layout),
            partial(_log_evidence, self._link, request, response, timeout),
        )


def _shortcut(link: Link, evidence: Evidence | None = None) -> Shortcut | None:
    """A traced call goes the long way, where it gets its span."""
    shortcut: Shortcut | None = link.transports[0].shortcut
    if shortcut is None or link.awaits_pin or is_tracing():
        return None
    return shortcut if is_all_text(evidence) else None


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
