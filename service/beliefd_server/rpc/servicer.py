"""Servicers: plain classes that answer a service's methods and know no transport."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from beliefd_server.network.types import DIAGRAM, Types, require_types
from beliefd_server.registry import LoadedModel, Registry, Scope
from beliefd_server.resources.admission import CallKind
from beliefd_server.rpc.call import Call, Role
from beliefd_server.rpc.codecs.diagrams import CaseRequest, decided

_TEAMS_KEPT = 1_024


@dataclass(frozen=True)
class Method:
    """One RPC, ready for any transport to mount."""

    service: str
    """Such as "beliefd.v1.InferenceService"."""
    name: str
    """Such as "Posterior"."""
    request_type: type[Message]
    response_type: type[Message]
    client_streaming: bool
    server_streaming: bool
    role: Role
    handler: Callable[[Any, Call], Any]
    """From a request, or an iterator of them, to a response, or a generator of them."""
    is_bundle: bool = False
    """Whether it only carries other calls, and leaves the work to them."""

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"

    @cached_property
    def is_stream(self) -> bool:
        return self.client_streaming or self.server_streaming

    @cached_property
    def kind(self) -> CallKind:
        if self.is_bundle:
            return "bundle"
        if self.role is Role.ADMIN:
            return "upload" if self.is_stream else "write"
        return "stream" if self.is_stream else "query"

    def shape_of(self, request: Message) -> Hashable:
        """What mostly decides a query's cost: its model, and about how much it asks and gives."""
        sizes = (len(getattr(request, name, ())) for name in ("targets", "variables", "evidence"))
        return self.name, getattr(request, "model", ""), *(size.bit_length() for size in sizes)


class Servicer:
    """Has a method `(request, call) -> response` for each RPC of `service`, named in snake case.

    It raises `beliefd.errors`; any other exception is an internal error. A caller with a list of
    models is served by a copy whose `registry` has no others, so no method has to check.
    """

    service: ClassVar[ServiceDescriptor]
    admin_methods: ClassVar[tuple[str, ...]] = ()
    """The RPCs that write to the registry."""
    bundle_methods: ClassVar[tuple[str, ...]] = ()
    """The RPCs that carry other calls, and so are the pipeline's to answer."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry

    def resolve(self, reference: str, call: Call, taking: Types = ()) -> LoadedModel:
        """Refuses a model with a type of variable that the call is not `taking`."""
        model = self.registry.resolve(reference)
        call.model = model.id
        call.traffic.reached(model.id, model.version)
        if model.network.other_types:
            require_types(model.network.other_types, taking)
        return model

    def resolve_case(
        self, request: CaseRequest, asked: Sequence[str], call: Call, taking: Types = ()
    ) -> LoadedModel:
        """`resolve` for a question about probabilities, which a diagram answers too."""
        model = self.resolve(request.model, call, (*taking, *DIAGRAM))
        return decided(model, request, asked, call.job) if model.network.is_diagram else model

    def methods(self) -> Iterator[Method]:
        if unknown := set(self.admin_methods) - set(self.service.methods_by_name):
            raise TypeError(f"{self.service.name} has no RPC named {unknown}")
        within = lru_cache(_TEAMS_KEPT)(self._within)
        for rpc in self.service.methods:
            if rpc.name in self.bundle_methods:
                continue
            yield Method(
                service=self.service.full_name,
                name=rpc.name,
                request_type=GetMessageClass(rpc.input_type),
                response_type=GetMessageClass(rpc.output_type),
                client_streaming=rpc.client_streaming,
                server_streaming=rpc.server_streaming,
                role=Role.ADMIN if rpc.name in self.admin_methods else Role.QUERY,
                handler=self._handler(re.sub(r"\B([A-Z])", r"_\1", rpc.name).lower(), within),
            )

    def _handler(self, name: str, within: Callable[[Scope], Self]) -> Callable[[Any, Call], Any]:
        method = getattr(type(self), name)

        def handle(request: Any, call: Call) -> Any:
            scope = call.caller.models
            return method(self if scope is None else within(scope), request, call)

        return handle

    def _within(self, scope: Scope) -> Self:
        servicer = copy(self)
        servicer.registry = self.registry.within(scope)
        return servicer
