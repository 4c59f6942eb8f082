"""Reading a Redis URL, of one primary or of the Sentinels that know which server that is."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from redis.connection import parse_url

_SENTINEL_SCHEME = "+sentinel"
_SENTINEL_PORT = 26379

BAD_URL = (
    "the Redis URL cannot be read (it is not shown, as it may hold a password); write "
    "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], rediss:// for TLS, unix:///PATH or "
    "redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT],.../SERVICE[/DATABASE], and percent-encode "
    "any of / ? # [ ] in the password"
)


class Sentinels(NamedTuple):
    addresses: list[tuple[str, int]]
    service: str
    options: dict[str, Any]
    """Of a connection to one of them."""


class RedisUrl(NamedTuple):
    name: str
    """For messages: it holds no password."""
    options: dict[str, Any]
    """Of a connection to the primary."""
    sentinels: Sentinels | None = None


def read_url(url: str) -> RedisUrl:
    """Raises ValueError, whose text may hold the password."""
    scheme, _, rest = url.partition("://")
    if scheme.endswith(_SENTINEL_SCHEME):
        return _read_sentinel_url(scheme.removesuffix(_SENTINEL_SCHEME), rest)
    parts = urlsplit(url)
    # Either means that a password ran on past its place, and would be taken for an address.
    if "@" in parts.path + parts.fragment or ("@" in parts.query and "=" not in parts.query):
        raise ValueError
    options = parse_url(url)  # type: ignore[no-untyped-call]
    if parts.scheme == "unix":
        return RedisUrl(f"Redis at {parts.path}", options)
    database = parts.path.strip("/")
    if not parts.hostname or not (database.isdecimal() or not database):
        raise ValueError
    return RedisUrl(f"Redis at {parts.hostname}:{parts.port or 6379}", options)


def _read_sentinel_url(scheme: str, rest: str) -> RedisUrl:
    location, _, query = rest.partition("?")
    authority, _, path = location.partition("/")
    credentials, at, hosts = authority.rpartition("@")
    service, _, database = path.partition("/")
    if not service or "@" in path or "#" in location:
        raise ValueError
    options = read_url(f"{scheme}://{credentials}{at}primary/{database}?{query}").options
    del options["host"]
    own = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    own |= {name: value for name, value in options.items() if name.startswith("ssl_")}
    own["ssl"] = options["ssl"] = options.pop("connection_class", None) is not None
    sentinels = Sentinels([_address(each) for each in hosts.split(",")], service, own)
    return RedisUrl(f"Redis {service} of the Sentinels at {hosts}", options, sentinels)


def _address(text: str) -> tuple[str, int]:
    parts = urlsplit(f"//{text}")
    if not parts.hostname:
        raise ValueError
    return parts.hostname, parts.port or _SENTINEL_PORT
