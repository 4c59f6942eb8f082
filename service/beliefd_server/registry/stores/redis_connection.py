"""Connecting to Redis: timeouts, errors in the registry's terms, and no password in any text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.exceptions import AuthorizationError, NoPermissionError, OutOfMemoryError
from redis.retry import Retry

from beliefd.errors import UnavailableError
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.stores.store import UnreachableError

READ_SECONDS = 0.5
WRITE_SECONDS = 5.0
_CONNECT_SECONDS = 1.0
_MAX_CONNECTIONS = 10_000  # the server's threads are the real bound

_BAD_URL = (
    "the Redis URL cannot be read (it is not shown, as it may hold a password); write "
    "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], rediss:// for TLS or unix:///PATH, and "
    "percent-encode any of / ? # [ ] in the password"
)


class Connections:
    """A client for reads, which queries wait for, and a more patient one for writes."""

    def __init__(self, url: str) -> None:
        try:
            self.name = _describe(url)
            # One more try gets past a connection that was dropped while idle.
            self._reader = _client(url, READ_SECONDS, retries=1)
            # A write must be confirmed on the connection that made it, so it is never retried.
            self._writer = _client(url, WRITE_SECONDS, retries=0)
        except (ValueError, TypeError, redis.RedisError):
            raise UnusableStoreError(_BAD_URL) from None

    def ask(self, *command: object) -> Any:
        """Send one command, and wait only as long as a query can."""
        with self._translating_errors():
            return self._reader.execute_command(*command)  # type: ignore[no-untyped-call]

    @contextmanager
    def writer(self) -> Iterator[redis.Redis]:
        """A client bound to one connection: WAITAOF covers only that connection's writes."""
        pool = self._writer.connection_pool
        with (
            self._translating_errors(),
            redis.Redis(connection_pool=pool, single_connection_client=True) as client,
        ):
            yield client

    def close(self) -> None:
        self._reader.connection_pool.disconnect()
        self._writer.connection_pool.disconnect()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (redis.AuthenticationError, AuthorizationError, NoPermissionError):
            raise UnusableStoreError(
                f"{self.name} refuses access; check the user and password in the Redis URL, "
                "and that the user may run INFO and EVAL, and read and write the keys beliefd:*"
            ) from None
        except OutOfMemoryError:
            raise UnavailableError(
                f"{self.name} is full; delete models or versions, or raise its maxmemory"
            ) from None
        except (redis.ConnectionError, redis.TimeoutError, OSError) as error:
            raise UnreachableError(f"cannot reach {self.name}: {error}") from None
        except redis.ReadOnlyError:
            # After a failover, new connections find the new primary.
            for client in (self._reader, self._writer):
                client.connection_pool.disconnect(inuse_connections=False)
            raise UnavailableError(f"{self.name} is a replica; use the primary") from None
        except redis.RedisError as error:
            # An unknown command is echoed with its arguments, and one of them may be the password.
            reason = str(error).partition("with args")[0].strip(", ")
            raise UnavailableError(f"{self.name} answered: {reason}") from None


def _describe(url: str) -> str:
    parts = urlsplit(url)
    # Either means that a password ran on past its place, and would be taken for an address.
    if "@" in parts.path + parts.fragment or ("@" in parts.query and "=" not in parts.query):
        raise ValueError
    if parts.scheme == "unix":
        return f"Redis at {parts.path}"
    database = parts.path.strip("/")
    if not parts.hostname or not (database.isdecimal() or not database):
        raise ValueError
    return f"Redis at {parts.hostname}:{parts.port or 6379}"


def _client(url: str, timeout: float, retries: int) -> redis.Redis:
    defaults = {
        "socket_timeout": timeout,
        "socket_connect_timeout": min(timeout, _CONNECT_SECONDS),
        "max_connections": _MAX_CONNECTIONS,
        "protocol": 2,
    }
    required = {
        "retry": Retry(NoBackoff(), retries, supported_errors=(redis.ConnectionError,)),
        "decode_responses": False,
    }
    options = parse_url(url)  # type: ignore[no-untyped-call]
    pool = redis.ConnectionPool(**defaults | options | required)
    # Nothing connects yet, but an unknown option in the URL is refused now.
    pool.connection_class(**pool.connection_kwargs)
    return redis.Redis(connection_pool=pool)
