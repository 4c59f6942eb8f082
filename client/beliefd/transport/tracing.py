"""OpenTelemetry: a call made within the program's own span gets a span, and passes it on.

A span names the RPC and the kind of error. An error's text may quote evidence, and is left out.
"""

import sys
from collections.abc import Awaitable
from typing import Any

from beliefd.transport.base import Metadata, Rpc


def is_tracing() -> bool:
    """A program that has not imported OpenTelemetry has no span, and need not have it installed."""
    if "opentelemetry.trace" not in sys.modules:
        return False
    return bool(sys.modules["opentelemetry.trace"].get_current_span().get_span_context().is_valid)


async def in_span(rpc: Rpc, call: Awaitable[Any]) -> Any:
    from opentelemetry import trace

    service, method = rpc.path.split("/")[1:]
    with trace.get_tracer("beliefd").start_as_current_span(
        f"{service}/{method}",
        kind=trace.SpanKind.CLIENT,
        attributes={"rpc.system": "grpc", "rpc.service": service, "rpc.method": method},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            return await call
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise


def with_trace_context(metadata: Metadata) -> Metadata:
    """The metadata, and the current span in W3C Trace Context headers."""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    headers: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(headers)
    return (*(metadata or ()), *headers.items())
