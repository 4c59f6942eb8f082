"""Keeping out the pages of other sites, which a local browser would let reach loopback."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from beliefd_server.runtime.addresses import Address
from beliefd_server.runtime.http.exchange import Headers

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PREFLIGHT = (
    (b"access-control-allow-methods", b"POST"),
    (
        b"access-control-allow-headers",
        b"authorization, content-type, connect-protocol-version, connect-timeout-ms, traceparent, "
        b"tracestate, x-user-agent, content-encoding, connect-content-encoding",
    ),
    (b"access-control-expose-headers", b"beliefd-model, beliefd-digest, beliefd-ignored"),
    (b"access-control-max-age", b"600"),
    (b"vary", b"origin"),
)


class Origins:
    def __init__(self, listen: Address, allowed: Iterable[str]) -> None:
        self._allowed = set(allowed)
        own = [listen.host.lower(), *_LOOPBACK_NAMES]
        others = [urlsplit(origin).hostname for origin in self._allowed]
        # Beyond loopback a server has names that it cannot know, and tokens guard it instead.
        self._hosts = {*own, *others} if listen.is_loopback() else None

    def objection(self, headers: Mapping[str, str]) -> str | None:
        """Why a request is refused, if it is."""
        host, origin = headers.get("host", ""), headers.get("origin")
        # A site can point its own name at loopback (DNS rebinding), but cannot hide that name.
        if self._hosts is not None and _without_port(host) not in self._hosts:
            return "this server answers only as localhost; name a proxy in --http-origins"
        if origin is None or origin in self._allowed or origin.partition("://")[2] == host:
            return None
        return "pages of other origins may not call this server; name them in --http-origins"

    def grant(self, headers: Mapping[str, str]) -> Headers:
        """The CORS headers for a request from an allowed origin."""
        if (origin := headers.get("origin", "")) not in self._allowed:
            return ()
        return [(b"access-control-allow-origin", origin.encode("latin-1")), *_PREFLIGHT]


def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return (name if port.isdecimal() else host).strip("[]").lower()
