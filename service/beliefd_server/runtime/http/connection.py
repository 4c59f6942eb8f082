"""uvicorn's HTTP/1.1 connection, made fit to face callers without a proxy in front."""

import asyncio

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MAX_HEAD_BYTES = 2**16
_MAX_PIPELINED = 1_000  # uvicorn reads on after each response, however many requests wait


class Connection(HttpToolsProtocol):
    """Bounds what a caller may send ahead of a call, and declines offers of another protocol.

    Java's client and `curl --http2` offer `Upgrade: h2c`, and httptools then skips the body.
    """

    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        try:
            self._parse(data)
        except (HttpParserError, HttpParserUpgrade):
            self.send_400_response("the request is not valid HTTP/1.1")
            return
        if self._head_bytes > _MAX_HEAD_BYTES:
            self.send_400_response(f"the headers are over the limit of {_MAX_HEAD_BYTES:,} bytes")

    def on_headers_complete(self) -> None:
        if len(self.pipeline) > _MAX_PIPELINED:
            self.transport.abort()
        elif not self.parser.should_upgrade():
            self._head_bytes = 0
            self._unset_keepalive_if_required()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _parse(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except HttpParserUpgrade as offer:
            lines = [b"%b %b HTTP/1.1" % (self.parser.get_method(), self.url)]
            lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
            self.parser = HttpRequestParser(self)
            self.parser.feed_data(b"\r\n".join([*lines, b"", data[offer.args[0] :]]))
