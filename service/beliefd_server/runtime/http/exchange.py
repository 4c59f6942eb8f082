"""One request and its response, between the event loop and the thread that runs the call."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, MutableMapping, Sequence
from concurrent import futures
from typing import Any, NamedTuple

from beliefd.errors import QueryTooLargeError
from beliefd_server.pipeline import ActiveCall
from beliefd_server.resources.job import format_bytes
from beliefd_server.rpc.errors import CancelledError

Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Headers = Sequence[tuple[bytes, bytes]]

PIECE_BYTES = 2**18


class Reply(NamedTuple):
    """A response, or the end of one that has begun."""

    status: int
    content_type: bytes
    body: bytes
    headers: Headers = ()


def media_type(header: str) -> str:
    """Without parameters such as the charset."""
    return header.partition(";")[0].strip().lower()


class Exchange:
    """The pipeline's `Peer`. Its coroutines and `close` are for the event loop."""

    def __init__(self, scope: Event, receive: Receive, send: Send) -> None:
        self.scope, self._receive, self._send = scope, receive, send
        self.headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        self.extra_headers: list[tuple[bytes, bytes]] = []
        self.has_begun = False
        self.loop = asyncio.get_running_loop()
        self._first = b""
        self._callbacks: list[Callable[[], None]] = []
        self._is_read = self._is_gone = False
        self._wait: futures.Future[Any] | None = None
        self._watch: futures.Future[Any] | None = None

    async def read_first(self) -> None:
        """Most requests come whole, and their thread then never has to ask the loop for more."""
        self._first = self._body_of(await self._receive())

    async def reply(self, reply: Reply) -> None:
        if not self.has_begun:
            length = (b"content-length", b"%d" % len(reply.body))
            await self._send(self._start(reply.status, reply.content_type, length, *reply.headers))
        if len(rest := reply.body) > PIECE_BYTES:
            self._wait = asyncio.run_coroutine_threadsafe(self._send_body(rest), self.loop)
            await asyncio.wrap_future(self._wait)  # so that `cancel` can end it
            rest = b""
        await self._send({"type": "http.response.body", "body": rest})

    def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        for callback in self._callbacks:
            callback()

    def read(self, call: ActiveCall, limit: int) -> Iterator[bytes]:
        """The body, in pieces. One that is declared or found to be over the limit is refused."""
        size, piece = int(self.headers.get("content-length", 0)), self._first
        received = len(piece)
        while max(size, received) <= limit:
            yield piece
            if self._is_read:
                return
            piece = self._body_of(self._on_loop(call, self._receive))
            received += len(piece)
            if self._is_gone:
                raise CancelledError("the caller left before its request was whole")
        raise QueryTooLargeError(f"the request is over the limit of {format_bytes(limit)}")

    def write(self, call: ActiveCall, content_type: bytes, data: bytes) -> None:
        """Begin or continue a successful response, at the pace at which the caller reads."""
        if not self.has_begun:
            start = self._start(200, content_type)
            self._on_loop(call, lambda: self._send(start))
        self._on_loop(call, lambda: self._send_body(data))

    def is_active(self) -> bool:
        """Listening for a disconnect costs a task, so only calls that last get one."""
        if self._is_read and not self._watch:
            self._watch = asyncio.run_coroutine_threadsafe(self._await_disconnect(), self.loop)
        return not self._is_gone

    def cancel(self) -> None:
        self._is_gone = True
        if self._wait:
            self._wait.cancel()

    def add_callback(self, callback: Callable[[], None]) -> bool:
        self._callbacks.append(callback)
        return True

    def peer(self) -> str:
        host, port = self.scope.get("client") or ("", 0)
        return f"http:{host}:{port}"

    def _start(self, status: int, content_type: bytes, *headers: tuple[bytes, bytes]) -> Event:
        self.has_begun = True
        kind = (b"content-type", content_type), (b"x-content-type-options", b"nosniff")
        everything = [*kind, *headers, *self.extra_headers]
        return {"type": "http.response.start", "status": status, "headers": everything}

    def _body_of(self, event: Event) -> bytes:
        self._is_gone |= event["type"] == "http.disconnect"
        self._is_read = not (self._is_gone or event.get("more_body"))
        body: bytes = event.get("body", b"")
        return body

    async def _send_body(self, data: bytes) -> None:
        """In pieces, as the server would take any amount into its buffer."""
        for at in range(0, len(data), PIECE_BYTES):
            piece = data[at : at + PIECE_BYTES]
            await self._send({"type": "http.response.body", "body": piece, "more_body": True})

    async def _await_disconnect(self) -> None:
        if (await self._receive())["type"] == "http.disconnect":
            self.cancel()

    def _on_loop(self, call: ActiveCall, step: Callable[[], Awaitable[Any]]) -> Any:
        call.pause()
        try:
            self._wait = asyncio.run_coroutine_threadsafe(_awaited(step), self.loop)
            if self._is_gone:
                self._wait.cancel()
            return self._wait.result()
        except futures.CancelledError:
            raise CancelledError("the caller has gone, or has stalled") from None
        finally:
            call.resume()


async def _awaited(step: Callable[[], Awaitable[Any]]) -> Any:
    return await step()
