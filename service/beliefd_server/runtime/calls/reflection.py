"""gRPC's reflection service, as methods that go through admission like the others."""

from collections.abc import Iterable

from grpc_reflection.v1alpha import reflection, reflection_pb2

from beliefd_server.rpc import Method, Role

# The two versions have the same messages, and the library offers only the older name.
_VERSIONS = (reflection.SERVICE_NAME, "grpc.reflection.v1.ServerReflection")


def reflection_methods(services: Iterable[str]) -> list[Method]:
    servicer = reflection.ReflectionServicer([*services, reflection.SERVICE_NAME])
    return [
        Method(
            service=version,
            name="ServerReflectionInfo",
            request_type=reflection_pb2.ServerReflectionRequest,
            response_type=reflection_pb2.ServerReflectionResponse,
            client_streaming=True,
            server_streaming=True,
            role=Role.QUERY,
            handler=servicer.ServerReflectionInfo,
        )
        for version in _VERSIONS
    ]
