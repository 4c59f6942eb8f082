"""A stand-in for a replica, as a process that a test can freeze: `replica.py PORT`.

It lists one model, named after its port, exports 1 MiB, and dies of any mention of a killer.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from beliefd.v1 import models_pb2


class Replica(grpc.GenericRpcHandler):
    def service(self, details):
        if details.method.endswith("ExportModel"):
            piece = models_pb2.ExportModelResponse(data=bytes(2**16)).SerializeToString()
            return grpc.unary_stream_rpc_method_handler(lambda *_: iter([piece] * 16))
        return grpc.stream_unary_rpc_method_handler(self.answer)

    def answer(self, requests, context):
        if any(b"killer" in request for request in requests):
            os._exit(1)
        return models_pb2.ListModelsResponse(models=[{"id": sys.argv[1]}]).SerializeToString()


if __name__ == "__main__":
    options = [("grpc.http2.min_ping_interval_without_data_ms", 5_000)]
    options += [("grpc.keepalive_permit_without_calls", 1)]
    server = grpc.server(ThreadPoolExecutor(2), [Replica()], options=options)
    server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
    server.start()
    print(flush=True)
    server.wait_for_termination()
