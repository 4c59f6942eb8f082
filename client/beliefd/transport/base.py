"""What every transport offers."""

from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from functools import cache
from time import sleep
from typing import Any, Protocol, Self

from google.protobuf.message_factory import GetMessageClass

Receiver = Callable[[Any], object]
Metadata = tuple[tuple[str, str], ...] | None


@dataclass(frozen=True, eq=False)
class Rpc:
    path: str
    request_type: Any
    response_type: Any


@cache
def rpc_of(request_type: Any) -> Rpc:
    """The RPC that takes this message. `buf lint` checks that no two RPCs share one."""
    request = request_type.DESCRIPTOR
    (service,) = request.file.services_by_name.values()
    (method,) = (each for each in service.methods if each.input_type is request)
    path = f"/{service.full_name}/{method.name}"
    return Rpc(path, request_type, GetMessageClass(method.output_type))


class Transport(Protocol):
    """Makes single attempts at one address. Raises `NoAnswerError`, or one of `beliefd.errors`."""

    shortcut: Any
    """Where the engine is in this process, a `calls.inference.Shortcut` to it. Else None."""

    def run(self, operation: Coroutine[Any, Any, Any]) -> Any:
        """What the user gets for an operation: its result, or something to await."""

    async def call(self, rpc: Rpc, request: Any, timeout: float | None) -> Any: ...

    async def stream(
        self, rpc: Rpc, requests: Iterable[Any], receive: Receiver, timeout: float | None
    ) -> None:
        """Serves every streaming RPC: on the wire, all gRPC calls are bidirectional streams."""

    def blocking(self) -> "Transport":
        """One to the same server whose `run` returns the result, even under asyncio."""

    def is_back(self) -> bool:
        """After a `NoAnswerError`: whether the server has been heard from since. Never waits."""

    async def pause(self, seconds: float) -> None: ...

    async def close(self) -> None: ...


class NeverSuspends:
    """For transports that block where others would await, and so need no event loop."""

    def run(self, operation: Coroutine[Any, Any, Any]) -> Any:
        try:
            operation.send(None)
        except StopIteration as finished:
            return finished.value
        raise RuntimeError("an operation awaited something other than its transport")

    def blocking(self) -> Self:
        return self

    def is_back(self) -> bool:
        return True

    async def pause(self, seconds: float) -> None:
        sleep(seconds)
