"""Whether a Redis can promise to keep a write, and how to wait until it has."""

from typing import NamedTuple, cast

import redis

from beliefd.errors import UnavailableError
from beliefd_server.registry.layout import UnusableStoreError

_FSYNC_MILLISECONDS = 4_000


class _Risk(NamedTuple):
    danger: str
    fix: str
    """A line of redis.conf."""


def check_durability(client: redis.Redis, info: dict[str, object], name: str) -> bool:
    """Refuse a Redis that may lose a model. Returns whether writes must use `wait_for_disk`.

    What `info` tells is taken from there: INFO is open even where a provider blocks CONFIG.
    """
    settings = _append_settings(client)
    syncs_always = settings.get("appendfsync") == "always"
    pauses = settings.get("no-appendfsync-on-rewrite") == "yes"
    can_wait = _has_waitaof(client)

    risks = []
    if (policy := str(info.get("maxmemory_policy"))).startswith("allkeys"):
        risks += [_Risk(f"it may evict models ({policy})", "maxmemory-policy noeviction")]
    if not info.get("aof_enabled"):
        risks += [_Risk("it keeps no append-only file", "appendonly yes")]
    if settings.get("appendfsync") == "no":
        risks += [_Risk("it never syncs its file to disk", "appendfsync always")]
    elif not can_wait and not syncs_always:
        danger = "it answers before a write is on disk, and has no WAITAOF (Redis 7.2)"
        unknown = "it has no WAITAOF (Redis 7.2), and without CONFIG GET its syncing is unknown"
        risks += [_Risk(danger if settings else unknown, "appendfsync always")]
    if pauses:
        risks += [_Risk("it stops syncing during a rewrite", "no-appendfsync-on-rewrite no")]
    if risks:
        raise UnusableStoreError(_refusal(name, risks, can_check=can_wait or bool(settings)))
    return can_wait


def wait_for_disk(client: redis.Redis, name: str) -> None:
    """Wait until the writes of this client's one connection are on disk."""
    synced, _ = client.waitaof(1, 0, _FSYNC_MILLISECONDS)
    if not synced:
        raise UnavailableError(f"{name} took the write, but did not confirm that it is on disk")


def _append_settings(client: redis.Redis) -> dict[str, str]:
    try:
        return cast(dict[str, str], client.config_get("*appendfsync*"))
    except redis.ResponseError:
        return {}


def _has_waitaof(client: redis.Redis) -> bool:
    try:
        client.waitaof(0, 0, 1)
    except redis.ResponseError:
        return False
    return True


def _refusal(name: str, risks: list[_Risk], *, can_check: bool) -> str:
    flags = " ".join(f"--{risk.fix}" for risk in risks)
    also = "" if can_check else ", and allow CONFIG GET or upgrade Redis"
    return (
        f"{name} could lose registered models: {'; '.join(risk.danger for risk in risks)}. "
        f"Start it with `redis-server {flags}`, or set the same in redis.conf{also}. "
        "To accept the risk instead, pass --allow-volatile-store"
    )
