"""The commonest queries, without the messages that would take longer than a small network does."""

from array import array
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from math import inf
from typing import Any, TypeVar

from beliefd.errors import DeadlineExceededError, InvalidQueryError, QueryTooLargeError
from beliefd.results.explanation import Explanation, LogEvidence
from beliefd.results.posterior import Posterior
from beliefd.transport.link import no_time
from beliefd.v1.reference_pb2 import ModelVersion
from beliefd_server import limits
from beliefd_server.engine import Engine, MixedEngine
from beliefd_server.pipeline import Pipeline
from beliefd_server.registry import Registry
from beliefd_server.resources.job import Job
from beliefd_server.rpc import Call, Method
from beliefd_server.rpc.codecs.layouts import layout_for

Result = TypeVar("Result")

_AMPLE = 0.1  # seconds, far more than a small model needs


class Shortcut:
    """Exact answers from a discrete model given text, and from a small Gaussian one given numbers.

    It gives None for anything else, a mistake included, and the servicer then deals with that.
    """

    def __init__(
        self, registry: Registry, pipeline: Pipeline, like: Method, timeout: float
    ) -> None:
        """Its work is admitted as a call of `like` would be."""
        self._resolve, self._pipeline, self._timeout = registry.resolve, pipeline, timeout
        self._method = replace(like, handler=_work)
        self._unwatched = Job(pipeline.admission.budget)

    def posterior(
        self, reference: str, targets: list[str], evidence: dict[str, str], timeout: float | None
    ) -> Posterior | None:
        model = self._resolve(reference)
        engine, network = model.engine, model.network
        if network.other_types or len(targets) > limits.MAX_TARGETS:
            return None if evidence else self.normal(reference, targets, evidence, {}, timeout)
        try:
            if engine.is_small and self._is_ample(timeout):
                found = engine.posterior(targets or None, evidence, job=self._unwatched)
            else:
                found = self._run(partial(engine.posterior, targets or None, evidence), timeout)
        except InvalidQueryError:
            return None
        return Posterior(
            _version(model.id, model.version, model.digest),
            layout_for(network),
            array("d", found.by_state.tobytes()),
            found.log_evidence,
            found.targets,
            targets,
        )

    def normal(
        self,
        reference: str,
        targets: list[str],
        evidence: dict[str, Any],
        do: dict[str, Any],
        timeout: float | None,
    ) -> Posterior | None:
        model = self._resolve(reference)
        engine, index = model.engine, model.network.index
        if not (isinstance(engine, MixedEngine) and self._is_ample(timeout)):
            return None
        try:
            asked = {name: index[name] for name in targets} or index
        except KeyError:
            return None
        if not (found := engine.small_normal and engine.small_normal.answer(evidence, do)):
            return None
        version = _version(model.id, model.version, model.digest)
        return Posterior(version, layout_for(model.network), *found, asked, targets)

    def mpe(
        self, reference: str, evidence: dict[str, str], timeout: float | None
    ) -> Explanation | None:
        model = self._resolve(reference)
        engine, network = model.engine, model.network
        if network.other_types:
            return None
        try:
            # With noisy variables, an explanation is not that circuit's work.
            if engine.is_small and not network.is_noisy and self._is_ample(timeout):
                found = engine.mpe(evidence, job=self._unwatched)
            else:
                found = self._run(partial(engine.mpe, evidence), timeout)
        except InvalidQueryError:
            return None
        return Explanation(
            _version(model.id, model.version, model.digest),
            partial(layout_for(network).assignment, found.states),
            found.log_joint,
            LogEvidence(
                None, partial(self._log_evidence, engine, evidence.copy(), timeout), engine.is_small
            ),
        )

    def _log_evidence(
        self, engine: Engine, evidence: dict[str, str], timeout: float | None, hurry: float | None
    ) -> float | None:
        try:
            return self._run(partial(engine.log_evidence, evidence), hurry or timeout)
        except (QueryTooLargeError, DeadlineExceededError):
            return None

    def _is_ample(self, timeout: float | None) -> bool:
        return (self._timeout if timeout is None else timeout) >= _AMPLE

    def _run(self, work: Callable[..., Result], timeout: float | None) -> Result:
        """Through the pipeline. Only a small circuit with ample time has no need of it."""
        if not (seconds := self._timeout if timeout is None else timeout) > 0:
            raise no_time(seconds)
        call = self._pipeline.admit(self._method)
        result: Result = self._pipeline.answer(call, work, None if seconds == inf else seconds)
        return result


def _work(work: Callable[..., Any], call: Call) -> Any:
    return work(job=call.job)


@lru_cache(maxsize=1_024)
def _version(model_id: str, version: int, digest: str) -> ModelVersion:
    return ModelVersion(id=model_id, version=version, digest=digest)
