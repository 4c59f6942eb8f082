"""A program's trace, through the client and a real server, to a collector on loopback."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import grpc
import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import beliefd
from beliefd_server import examples
from tests.servers import Server


@contextmanager
def http_collector(bodies):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextmanager
def grpc_collector(bodies):
    class Handler(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.unary_unary_rpc_method_handler(lambda body, _: bodies.append(body) or b"")

    server = grpc.server(ThreadPoolExecutor(1), [Handler()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
    server.stop(None).wait()


@pytest.mark.parametrize(
    ("protocol", "collector"), [("http/protobuf", http_collector), ("grpc", grpc_collector)]
)
def test_a_trace_goes_on_through_client_and_server_without_evidence(
    protocol, collector, monkeypatch
):
    provider, own_spans, bodies = TracerProvider(), InMemorySpanExporter(), []
    provider.add_span_processor(SimpleSpanProcessor(own_spans))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    with collector(bodies) as port:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "no_proxy": "127.0.0.1",
        }
        with Server(examples.FLU, env=env) as server:
            flu = server.client().model("flu")
            flu.posterior("Flu")
            with provider.get_tracer("test").start_as_current_span("request"):
                asyncio.run(beliefd.AsyncClient(server.address).model("flu").mpe({"Fever": "high"}))
                flu.export()
                with pytest.raises(beliefd.InvalidQueryError, match="s3cret"):
                    flu.posterior("Flu", {"Fever": "s3cret"})
            server.stop()

    *calls, request = own_spans.get_finished_spans()
    served = [
        span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    assert [span.name.partition("/")[2] for span in served] == ["Mpe", "ExportModel", "Posterior"]
    assert [span.status.code for span in served] == [0, 0, 2]
    for call, span in zip(calls, served, strict=True):
        assert call.parent == request.context
        assert int.from_bytes(span.trace_id) == request.context.trace_id
        assert int.from_bytes(span.parent_span_id) == call.context.span_id
    exported = str(served) + "".join(call.to_json() for call in calls)
    assert "flu" in exported
    assert [word for word in ("s3cret", "Fever", "high") if word in exported] == []
