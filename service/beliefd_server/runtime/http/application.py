"""The ASGI application: from a request to a page, or to a call in the pipeline."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import NamedTuple

from beliefd.errors import BeliefdError
from beliefd_server.pipeline import ActiveCall, Pipeline
from beliefd_server.resources.admission import CallKind
from beliefd_server.rpc import Method
from beliefd_server.runtime.calls.pools import CallPool
from beliefd_server.runtime.http import connect
from beliefd_server.runtime.http.access import Origins
from beliefd_server.runtime.http.bodies import BODY_TYPES, answer_body
from beliefd_server.runtime.http.exchange import Event, Exchange, Receive, Reply, Send, media_type
from beliefd_server.runtime.http.pages import read_pages
from beliefd_server.runtime.settings import Settings

_Answer = Callable[[Pipeline, ActiveCall, Exchange, str, float | None], Reply]


class _Route(NamedTuple):
    method: Method
    answers: Mapping[str, _Answer]
    """By the request's content type."""


class Application:
    def __init__(
        self,
        methods: Iterable[Method],
        pipeline: Pipeline,
        pools: Mapping[CallKind, CallPool],
        settings: Settings,
    ) -> None:
        self._routes = {method.path: _Route(method, _answers(method)) for method in methods}
        assert settings.http_listen
        self._origins = Origins(settings.http_listen, settings.origins)
        self._pipeline, self._pools, self._stall_timeout = pipeline, pools, settings.stall_timeout
        self._pages = read_pages()

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        with closing(exchange):
            # Without a reply the connection is dropped: the only way to recall half a response.
            if reply := await self._respond(exchange):
                await exchange.reply(reply)

    async def _respond(self, exchange: Exchange) -> Reply | None:
        headers, verb, path = exchange.headers, exchange.scope["method"], exchange.scope["path"]
        if objection := self._origins.objection(headers):
            return connect.refusal(403, "permission_denied", objection)
        exchange.extra_headers += self._origins.grant(headers)
        if (route := self._routes.get(path)) is None:
            if verb in ("GET", "HEAD") and path in self._pages:
                return self._pages[path]
            return connect.refusal(404, "unimplemented", "no such path; /openapi.json lists them")
        if verb == "OPTIONS" and exchange.extra_headers:
            return Reply(200, b"text/plain", b"")
        if verb != "POST":
            return connect.refusal(405, "unimplemented", "calls use POST", (b"allow", b"POST"))
        kind = media_type(headers.get("content-type", ""))
        if (answer := route.answers.get(kind)) is None:
            kinds = ", ".join(route.answers)
            message = f"set Content-Type to one of {kinds}"
            return connect.refusal(415, "unimplemented", message, (b"accept-post", kinds.encode()))
        encodings = ("identity", "gzip") if answer is connect.answer_unary else ("identity",)
        if headers.get("content-encoding", "identity") not in encodings:
            message = f"Content-Encoding must be {' or '.join(encodings)}"
            if answer is answer_body:
                message += "; a gzipped file can be sent as it is, without that header"
            return connect.refusal(501, "unimplemented", message)
        return await self._call(route.method, answer, exchange, kind)

    async def _call(
        self, method: Method, answer: _Answer, exchange: Exchange, kind: str
    ) -> Reply | None:
        try:
            timeout = connect.read_timeout(exchange.headers.get("connect-timeout-ms"))
            if not method.is_stream:
                async with asyncio.timeout(self._stall_timeout):
                    await exchange.read_first()
            call = self._pipeline.admit(method, exchange.headers.items())
        except TimeoutError:
            return connect.refusal(408, "deadline_exceeded", "the body did not come")
        except BeliefdError as error:
            is_stream = answer is connect.answer_stream
            return connect.stream_failure(kind, error) if is_stream else connect.failure(error)

        done: asyncio.Future[Reply | None] = exchange.loop.create_future()

        def run() -> None:
            reply = None
            try:
                reply = answer(self._pipeline, call, exchange, kind, timeout)
            except BeliefdError as error:
                reply = None if exchange.has_begun else connect.failure(error)
            finally:
                exchange.loop.call_soon_threadsafe(_finish, done, reply)

        self._pools[method.kind].submit(run)
        try:
            return await done
        except asyncio.CancelledError:  # draining has run out of time
            exchange.cancel()
            raise


def _finish(done: asyncio.Future[Reply | None], reply: Reply | None) -> None:
    if not done.cancelled():
        done.set_result(reply)


def _answers(method: Method) -> dict[str, _Answer]:
    if not method.is_stream:
        return dict.fromkeys(connect.UNARY_TYPES, connect.answer_unary)
    plain: dict[str, _Answer] = dict.fromkeys(BODY_TYPES.get(method.path, ()), answer_body)
    return plain | dict.fromkeys(connect.STREAM_TYPES, connect.answer_stream)
