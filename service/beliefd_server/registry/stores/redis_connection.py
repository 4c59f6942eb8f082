"""Connecting to Redis: timeouts, errors in the registry's terms, and no password in any text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthorizationError, NoPermissionError, OutOfMemoryError
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel, SentinelConnectionPool

from beliefd.errors import BeliefdError, UnavailableError
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.stores.redis_url import BAD_URL, Sentinels, read_url
from beliefd_server.registry.stores.store import UnreachableError

READ_SECONDS = 0.5
WRITE_SECONDS = 5.0
ACL_RULES = "~beliefd:* +@read +@write +@connection -@dangerous +eval +info +config|get"
_CONNECT_SECONDS = 1.0
_MAX_CONNECTIONS = 10_000  # the server's threads are the real bound
_DENIED = (redis.AuthenticationError, AuthorizationError, NoPermissionError)
_DENIED_IN_SCRIPT = re.compile("ACL failure|user executing the script")


class Connections:
    """A client for reads, which queries wait for, and a more patient one for writes."""

    def __init__(self, url: str) -> None:
        try:
            self.name, self._options, sentinels = read_url(url)
            self._service = sentinels.service if sentinels else ""
            self._sentinel: Any = _sentinel(sentinels) if sentinels else None
            # One more try gets past a connection that was dropped while idle.
            self._reader = redis.Redis(connection_pool=self._pool(READ_SECONDS, retries=1))
            # A write must be confirmed on the connection that made it, so it is never retried.
            self._writers = self._pool(WRITE_SECONDS, retries=0)
        except (ValueError, TypeError, redis.RedisError):
            raise UnusableStoreError(BAD_URL) from None
        self._pools: list[Any] = [self._reader.connection_pool, self._writers]

    def ask(self, *command: object) -> Any:
        """Send one command, and wait only as long as a query can."""
        with self._translating_errors():
            return self._reader.execute_command(*command)  # type: ignore[no-untyped-call]

    @contextmanager
    def writer(self) -> Iterator[redis.Redis]:
        """A client bound to one connection: WAIT and WAITAOF cover only that one's writes."""
        with (
            self._translating_errors(),
            redis.Redis(connection_pool=self._writers, single_connection_client=True) as client,
        ):
            yield client

    def follow_sentinels(self) -> int:
        """Turn to the primary that they name now. Returns how many live replicas they know of.

        A failover leaves the old primary with too few, so no write to it is acknowledged.
        """
        if self._sentinel is None:
            return 0
        with self._translating_errors():
            replicas = self._sentinel.discover_slaves(self._service)
            for pool in self._pools:
                pool.get_master_address()
        return len(replicas)

    def close(self) -> None:
        for pool in self._pools:
            pool.disconnect()
        for client in self._sentinel.sentinels if self._sentinel else ():
            client.close()

    def _pool(self, timeout: float, retries: int) -> redis.ConnectionPool:
        options: dict[str, Any] = {"max_connections": _MAX_CONNECTIONS}
        options |= _timeouts(timeout) | self._options
        options |= {"retry": _retry(retries), "decode_responses": False}
        pool = (
            SentinelConnectionPool(self._service, self._sentinel, **options)  # type: ignore[no-untyped-call]
            if self._sentinel
            else redis.ConnectionPool(**options)
        )
        # Nothing connects yet, but an unknown option in the URL is refused now.
        pool.connection_class(**pool.connection_kwargs)
        return pool

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:
            if isinstance(error, redis.ReadOnlyError):
                # After a failover, new connections find the new primary.
                for pool in self._pools:
                    pool.disconnect(inuse_connections=False)
            raise _translated(error, self.name) from None


def _translated(error: Exception, name: str) -> BeliefdError:
    if isinstance(error, _DENIED) or _DENIED_IN_SCRIPT.search(str(error)):
        return UnusableStoreError(
            f"{name} refuses access; check the user and password in the Redis URL, and that the "
            f"user has these rights: `{ACL_RULES}`"
        )
    if isinstance(error, OutOfMemoryError):
        return UnavailableError(
            f"{name} is full; delete models or versions, or raise its maxmemory"
        )
    if isinstance(error, MasterNotFoundError):  # its text lists the connections' settings
        return UnreachableError(
            f"cannot reach {name}: none of them names a live primary; unless a failover is under "
            "way, check their addresses, the service's name and sentinel_password"
        )
    if isinstance(error, redis.ConnectionError | redis.TimeoutError | OSError):
        return UnreachableError(f"cannot reach {name}: {error}")
    if isinstance(error, redis.ReadOnlyError):
        return UnavailableError(f"{name} is a replica; use the primary")
    # An unknown command is echoed with its arguments, and one of them may be the password.
    reason = str(error).partition("with args")[0].strip(", ")
    return UnavailableError(f"{name} answered: {reason}")


def _sentinel(sentinels: Sentinels) -> Sentinel:
    options = _timeouts(READ_SECONDS) | sentinels.options | {"retry": _retry(1)}
    return Sentinel(sentinels.addresses, sentinel_kwargs=options)


def _timeouts(seconds: float) -> dict[str, Any]:
    connecting = min(seconds, _CONNECT_SECONDS)
    return {"socket_timeout": seconds, "socket_connect_timeout": connecting, "protocol": 2}


def _retry(retries: int) -> Retry:
    return Retry(NoBackoff(), retries, supported_errors=(redis.ConnectionError,))
