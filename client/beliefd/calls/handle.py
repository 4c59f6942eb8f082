"""A handle on a model: a reference to it, and every query."""

import re
from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from typing import Any, cast

from beliefd.calls.batch import BatchQueries
from beliefd.calls.counterfactual import CounterfactualQueries
from beliefd.calls.decisions import DecisionQueries
from beliefd.calls.diagnosis import DiagnosisQueries
from beliefd.calls.evaluation import EvaluationQueries
from beliefd.calls.graph import GraphQueries
from beliefd.calls.inference import CaseQueries
from beliefd.calls.operation import Blocking, Caller, Mode, operation, operation_property
from beliefd.calls.pinning import PinnedLink
from beliefd.calls.review import ReviewQueries
from beliefd.calls.sampling import SamplingQueries
from beliefd.calls.scorer import Scorer
from beliefd.calls.sequences import SequenceQueries
from beliefd.calls.streaming import answer_rows
from beliefd.display.notebook import model_html
from beliefd.encoding.arguments import Names, names
from beliefd.encoding.evidence import Evidence
from beliefd.errors import InvalidQueryError
from beliefd.text.html import Displayed
from beliefd.transport.base import NeverSuspends
from beliefd.transport.link import Link
from beliefd.v1 import graph_pb2, models_pb2, reference_pb2

Variables = dict[str, tuple[str, ...]]

_VERSION = re.compile(r"([0-9]{1,18})(?::([0-9a-f]{64}))?")


class Model(
    CaseQueries[Mode],
    GraphQueries[Mode],
    BatchQueries[Mode],
    DiagnosisQueries[Mode],
    DecisionQueries[Mode],
    CounterfactualQueries[Mode],
    EvaluationQueries[Mode],
    ReviewQueries[Mode],
    SamplingQueries[Mode],
    SequenceQueries[Mode],
    Displayed,
):
    """A name or a label is resolved anew on each call; a number or a digest pins the handle."""

    def __init__(self, link: Link, reference: str, notes: Iterable[str] = ()) -> None:
        self._link = link.unpinned if isinstance(link, PinnedLink) else link
        self.reference = reference
        self.id, _, selector = reference.partition("@")
        self.notes = tuple(notes)
        """On the handle that `register` returns: what was corrected, such as rounded rows."""
        self._pinned_to: int | None = None
        if version := _VERSION.fullmatch(selector):
            self._pinned_to, self.reference = int(version[1]), f"{self.id}@{version[1]}"
            self._link = PinnedLink(self._link, self.reference, version[2] or "")
        self._is_confirmed = False
        self._variables: Variables | None = None

    def __repr__(self) -> str:
        return f"<Model {self.reference}>"

    @property
    def version(self) -> int:
        """The version that answers now. With asyncio, only a pinned handle knows."""
        if self._is_blocking and not self._is_confirmed:
            return int(self._link.run(self._resolve(None)).version)
        if self._pinned_to is None:
            raise TypeError(f"{self!r} may move; ask `(await model.pinned()).version`")
        return self._pinned_to

    @property
    def digest(self) -> str:
        """Names the content that answers now. With asyncio, only a pinned handle knows."""
        if isinstance(self._link, PinnedLink) and self._link.digest:
            return self._link.digest
        if not self._is_blocking:
            raise TypeError(f"{self!r} may move; ask `(await model.pinned()).digest`")
        return str(self._link.run(self._resolve(None)).digest)

    @operation_property
    async def variables(self) -> Variables:
        """{name: (state, ...)}, both in the model's order. With asyncio, await it."""
        if self._variables is None or self._pinned_to is None:
            request = graph_pb2.ListVariablesRequest(model=self.reference)
            response = await self._link.call(request, None)
            self._variables = {each.variable: tuple(each.states) for each in response.variables}
        return dict(self._variables)

    @operation
    async def pinned(self, *, timeout: float | None = None) -> "Model[Mode]":
        """A handle on the version that answers now, whatever is registered or labelled later."""
        found = await self._link.call(models_pb2.GetModelRequest(model=self.reference), timeout)
        found.model.id, found.model.version = found.version.id, found.version.version
        return self._of_version(self._link, found.model)

    @operation
    async def scorer(
        self,
        targets: Names | None,
        *,
        do: Evidence | None = None,
        conflict: bool = False,
        unknown: str = "error",
        timeout: float | None = None,
    ) -> Scorer:
        """`posterior_batch` as a function that pickles, pinned to the content that answers now.

        A scorer always blocks. One from `local_client` carries the model, and needs no server.
        """
        asked, version = names(targets), await self._resolve(timeout)
        model: Model[Any] = Model(self._link, f"{version.id}@{version.digest}")
        query, allocate = model._posterior_query(asked, do, conflict, unknown)
        empty = await answer_rows(model._link, query, {}, allocate, None, timeout)
        model._link, rebuild = model._link.blocking(), None
        if load := getattr(model._link.transports[0], "load_elsewhere", None):
            rebuild = partial(load, model.reference, model.export(timeout=timeout))
        else:
            model = deepcopy(model)  # with a connection of its own, which outlives the client's
        options = {"do": dict(do or {}), "conflict": conflict, "unknown": unknown}
        return Scorer(model, empty, asked, options, rebuild)

    @operation
    async def export(self, format: str = "json", *, timeout: float | None = None) -> bytes:
        """The model as a "json", "bif", "net" or "xdsl" file."""
        request = models_pb2.ExportModelRequest(model=self.reference, format=format)
        pieces: list[bytes] = []
        await self._link.stream(
            type(request), lambda: [request], lambda piece: pieces.append(piece.data), timeout
        )
        return b"".join(pieces)

    @property
    def _is_blocking(self) -> bool:
        return isinstance(self._link.transports[0], NeverSuspends)

    def _html(self) -> str | None:
        """A notebook's display hook cannot await, so an asyncio handle shows its `repr`."""
        return model_html(cast("Model[Blocking]", self)) if self._is_blocking else None

    async def _resolve(self, timeout: float | None) -> models_pb2.VersionInfo:
        request = models_pb2.GetModelRequest(model=self.reference)
        response: models_pb2.GetModelResponse = await self._link.call(request, timeout)
        return response.version

    @staticmethod
    def _of_version(
        link: Link, version: reference_pb2.ModelVersion, notes: Iterable[str] = ()
    ) -> "Model[Any]":
        """A handle on a version that the server has just named."""
        reference = f"{version.id}@{version.version}:{version.digest}".removesuffix(":")
        model: Model[Any] = Model(link, reference, notes)
        model._is_confirmed = True
        return model


class ModelSource(Caller[Mode]):
    """Gives out handles."""

    def model(self, reference: str) -> Model[Mode]:
        """A handle on "id", "id@version", "id@label" or "id@digest". It makes no call yet."""
        return Model(self._link, model_name(reference))

    def _registered(self, registration: models_pb2.Registration) -> Model[Mode]:
        return Model._of_version(self._link, registration.model, registration.notes)


def model_name(given: object) -> str:
    """An ID or a reference. A handle is refused: it could mean one version or all of them."""
    if isinstance(given, str):
        return given
    advice = "pass its .id or .reference" if isinstance(given, Model) else "see register(id, model)"
    raise InvalidQueryError(f"a model is named by text, such as 'alarm'; got {given!r}; {advice}")


def reference_of(model: str | Model[Any]) -> str:
    """How a request names a model that was given as text or as a handle."""
    if not isinstance(model, str | Model):
        raise InvalidQueryError(
            f"expected a registered model or its ID, not a {type(model).__name__}; register it"
        )
    if isinstance(model, str):
        return model
    return (isinstance(model._link, PinnedLink) and model._link.exact) or model.reference
