"""OpenTelemetry: a span for each call that comes with a trace of its caller's.

A span names the RPC, the model and the caller. An error's text may quote evidence, and is left out.
"""

import os

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from beliefd.errors import BeliefdError
from beliefd_server.pipeline import ActiveCall, Observer
from beliefd_server.rpc.errors import code_of


class CallTraces(Observer):
    """The SDK's own `OTEL_*` variables set the endpoint, headers, sampler and resource."""

    def __init__(self) -> None:
        resource = Resource.create()
        if str(resource.attributes["service.name"]).startswith("unknown_service"):
            resource = resource.merge(Resource({"service.name": "beliefd"}))
        self._provider = TracerProvider(resource=resource)
        self._provider.add_span_processor(BatchSpanProcessor(_exporter()))
        self._tracer = self._provider.get_tracer("beliefd")
        self._spans: dict[ActiveCall, Span] = {}

    def started(self, call: ActiveCall) -> None:
        for key, _ in call.metadata:
            if key == "traceparent":
                self._spans[call] = self._start_span(call)
                return

    def ended(self, call: ActiveCall, error: BeliefdError | None, seconds: float) -> None:
        if (span := self._spans.pop(call, None)) is None:
            return
        span.set_attributes(
            {
                "rpc.grpc.status_code": code_of(error).value[0] if error else 0,
                "beliefd.model": call.model,
                "beliefd.caller": call.caller.name,
                "beliefd.queued_seconds": call.queued,
            }
        )
        if error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(StatusCode.ERROR)
        span.end()

    def close(self) -> None:
        self._provider.shutdown()

    def _start_span(self, call: ActiveCall) -> Span:
        service, method = call.method.service, call.method.name
        return self._tracer.start_span(
            f"{service}/{method}",
            TraceContextTextMapPropagator().extract(dict(call.metadata)),
            SpanKind.SERVER,
            {"rpc.system": "grpc", "rpc.service": service, "rpc.method": method},
        )


def _exporter() -> SpanExporter:
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    if os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol) == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

    return over_http.OTLPSpanExporter()
