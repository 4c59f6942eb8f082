"""Admission control: tokens and capacity are checked before a call has a thread or is read."""

from collections.abc import Iterable
from typing import Any

import grpc

from beliefd.errors import AccessDeniedError, OverloadedError
from beliefd_server.resources.job import MemoryBudget
from beliefd_server.rpc import Method, Role
from beliefd_server.rpc.errors import Status, to_status
from beliefd_server.runtime.calls.active import ActiveCalls
from beliefd_server.runtime.calls.pools import CallPool, InlinePool
from beliefd_server.runtime.calls.route import Route, abort
from beliefd_server.runtime.security.tokens import Tokens
from beliefd_server.runtime.settings import Settings
from beliefd_server.runtime.telemetry import metrics

_THREADS_FOR_CHEAP_QUERIES = 16
_WRITES = 32


class _Refusal:
    def __init__(self, reason: str, status: Status) -> None:
        self.reason = reason
        self.code = status.code.name
        self.handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_unary_rpc_method_handler(
            InlinePool().bind(lambda _requests, context: abort(context, status))
        )


_UNKNOWN_CALLER = _Refusal(
    "unauthenticated",
    to_status(
        AccessDeniedError("the server needs a valid token: pass token=, or set BELIEFD_TOKEN"),
        grpc.StatusCode.UNAUTHENTICATED,
    ),
)
_NOT_ADMIN = _Refusal(
    "permission_denied", to_status(AccessDeniedError("this call needs an admin token"))
)
_BUSY = _Refusal(
    "overloaded",
    to_status(OverloadedError("the server is serving as many calls as it can; try again shortly")),
)


class AdmissionHandler(grpc.GenericRpcHandler):
    def __init__(
        self,
        methods: Iterable[Method],
        settings: Settings,
        budget: MemoryBudget,
        tokens: Tokens | None,
    ) -> None:
        self.active_calls = ActiveCalls(settings.stall_timeout)
        self._tokens = tokens
        # A stream may keep its thread for an hour, so there is no point in queueing behind one.
        self._pools = {
            (Role.QUERY, False): CallPool("query", budget.capacity + _THREADS_FOR_CHEAP_QUERIES),
            (Role.QUERY, True): CallPool("stream", settings.max_streams, backlog=0),
            (Role.ADMIN, False): CallPool("write", _WRITES, backlog=0),
            (Role.ADMIN, True): CallPool("upload", settings.max_streams, backlog=0),
        }
        self._routes = {}
        for method in methods:
            is_stream = method.client_streaming or method.server_streaming
            pool = self._pools[method.role, is_stream]
            deadline = settings.stream_deadline if is_stream else settings.default_deadline
            self._routes[method.path] = Route(method, pool, self.active_calls, budget, deadline)

    @property
    def queued(self) -> int:
        return sum(pool.queued for pool in self._pools.values())

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        route = self._routes.get(handler_call_details.method)
        if route is None:
            return None
        if self._tokens:
            role = self._tokens.role_of(handler_call_details.invocation_metadata)
            if role is None:
                return _refuse(route.method, _UNKNOWN_CALLER)
            if role is not route.method.role and role is not Role.ADMIN:
                return _refuse(route.method, _NOT_ADMIN)
        return route.handler if route.admit() else _refuse(route.method, _BUSY)


def _refuse(method: Method, refusal: _Refusal) -> Any:
    metrics.count_refusal(method.name, refusal.code, refusal.reason)
    return refusal.handler
