"""Holding a handle to one content, even if a store that lost writes gives its number again."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from google.protobuf.message import Message

from beliefd.transport.base import Receiver
from beliefd.transport.link import Link
from beliefd.v1 import reference_pb2


class PinnedLink(Link):
    """Sends "alarm@3" as "alarm@3:DIGEST", so that the server checks every kind of request.

    Where the digest is not given, the first answer that names one settles it.
    """

    def __init__(self, link: Link, reference: str, digest: str) -> None:
        self.transports, self.run = link.transports, link.run
        self.unpinned = link
        self._reference = reference
        self.digest = digest
        self.exact = f"{reference}:{digest}" if digest else ""
        """The reference with its digest, once that is known."""
        self.awaits_pin = not digest

    def call(self, request: Any, timeout: float | None) -> Awaitable[Any]:
        if not self.exact:
            return self._first_call(request, timeout)
        return self.unpinned.call(self._pin(request), timeout)

    def call_now(self, request: Any, timeout: float | None) -> Any:
        return self._settle(self.unpinned.call_now(self._pin(request), timeout))

    async def stream(
        self,
        request_type: type,
        requests: Callable[[], Iterable[Any]],
        receive: Receiver,
        timeout: float | None,
    ) -> None:
        await self.unpinned.stream(
            request_type,
            lambda: map(self._pin, requests()),
            lambda response: receive(self._settle(response)),
            timeout,
        )

    async def _first_call(self, request: Any, timeout: float | None) -> Any:
        return self._settle(await self.unpinned.call(request, timeout))

    def _pin(self, request: Any) -> Any:
        if self.exact and getattr(request, "model", None) == self._reference:
            request.model = self.exact
        return request

    def _settle(self, response: Any) -> Any:
        if not self.exact and (digest := _digest_in(response)):
            self.digest, self.exact = digest, f"{self._reference}:{digest}"
            self.awaits_pin = False
        return response


def _digest_in(message: Message) -> str:
    """Of the version that gave a response; empty if it names none."""
    if isinstance(message, reference_pb2.ModelVersion):
        return message.digest
    parts = (value for _, value in message.ListFields() if isinstance(value, Message))
    return next(filter(None, map(_digest_in, parts)), "")
