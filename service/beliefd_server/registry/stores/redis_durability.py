"""Whether a Redis can promise to keep a write, and how to wait until it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import redis
from redis.exceptions import NoPermissionError

from beliefd.errors import UnavailableError
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.stores.redis_connection import ACL_RULES
from beliefd_server.registry.stores.redis_scripts import REHEARSE
from beliefd_server.registry.stores.store import Durability

_FSYNC_MILLISECONDS = 4_000
_REPLICATION_MILLISECONDS = 4_000
_REPLICA_CHECK_MILLISECONDS = 1_000
_REHEARSAL_KEY = "beliefd:rehearsal"


class _Risk(NamedTuple):
    danger: str
    fix: str
    """A line of redis.conf."""


class Syncing(NamedTuple):
    """How a write gets to the disk."""

    needs_waitaof: bool = False
    is_unknown: bool = False
    """Without CONFIG GET, only a trial shows that WAITAOF ever returns."""


class Safeguards:
    """What comes before and after a write, so that one that is acknowledged is kept."""

    def __init__(self, name: str, durability: Durability) -> None:
        self._name = name
        self._durability = durability
        self._rehearsed_on: str | None = None
        """The `run_id` of the Redis process that last passed a rehearsal."""

    def check(self, client: Any, info: dict[str, Any]) -> Syncing:
        """Refuse a Redis that may lose a model.

        What `info` tells is taken from there: INFO is open even where a provider blocks CONFIG.
        """
        if self._durability is Durability.WAIVED:
            return Syncing()
        risks, syncing, advice = _eviction_risks(info), Syncing(), ""
        if self._durability is Durability.CHECKED:
            disk_risks, syncing, advice = _check_disk(client, info)
            risks += disk_risks
        if risks:
            raise self._refusal(risks, advice)
        return syncing

    def rehearse(self, client: Any, info: dict[str, Any], syncing: Syncing) -> None:
        """Once for each Redis process, find by a trial what would fail a write halfway."""
        if self._rehearsed_on == (run := str(info.get("run_id"))):
            return
        client.eval(REHEARSE, 1, _REHEARSAL_KEY)
        if syncing.is_unknown and not _reaches_disk(client):
            risk = _Risk("it did not sync a trial write to disk", "appendfsync always")
            raise self._refusal([risk])
        self._rehearsed_on = run

    @contextmanager
    def writing(self, client: Any, info: dict[str, Any], known_replicas: int) -> Iterator[None]:
        """Around a write on this client's one connection. Ends once the write is safe."""
        syncing = self.check(client, info)
        self.rehearse(client, info, syncing)
        if replicas := max(known_replicas, _online_replicas(info)):
            # A write cannot be taken back, so first see that they are keeping up.
            client.eval(REHEARSE, 1, _REHEARSAL_KEY)
            self._replicate(client, replicas, _REPLICA_CHECK_MILLISECONDS, "nothing was written")
        yield
        if replicas:
            self._replicate(client, replicas, _REPLICATION_MILLISECONDS, "a failover may undo this")
        if syncing.needs_waitaof and not _reaches_disk(client):
            self._rehearsed_on = None
            raise UnavailableError(
                f"{self._name} took the write, but did not confirm that it is on disk"
            )

    def _replicate(self, client: Any, replicas: int, milliseconds: int, result: str) -> None:
        if (confirmed := client.wait(replicas, milliseconds)) < replicas:
            raise UnavailableError(
                f"only {confirmed} of the {replicas} replicas of {self._name} are keeping up, so "
                f"{result}; try again once the others have caught up or been removed"
            )

    def _refusal(self, risks: list[_Risk], advice: str = "") -> UnusableStoreError:
        flags = " ".join(f"--{risk.fix}" for risk in risks)
        vouching = (
            "If its provider keeps writes safe by other means, pass --assume-durable-store. "
            if any(not risk.fix.startswith("maxmemory") for risk in risks)
            else ""
        )
        return UnusableStoreError(
            f"{self._name} could lose registered models: "
            f"{'; '.join(risk.danger for risk in risks)}. "
            f"Start it with `redis-server {flags}`, or set the same in redis.conf{advice}. "
            f"{vouching}To accept the risk instead, pass --allow-volatile-store"
        )


def _eviction_risks(info: dict[str, Any]) -> list[_Risk]:
    policy = str(info.get("maxmemory_policy", "its INFO names no policy"))
    is_safe = policy == "noeviction" or policy.startswith("volatile")
    danger = f"it may evict models ({policy})"
    return [] if is_safe else [_Risk(danger, "maxmemory-policy noeviction")]


def _check_disk(client: Any, info: dict[str, Any]) -> tuple[list[_Risk], Syncing, str]:
    """The risks, how writes are synced if there are none, and what else would help."""
    settings, obstacle = _append_settings(client), _obstacle_to_waitaof(client)
    risks = []
    if not info.get("aof_enabled"):
        risks += [_Risk("it keeps no append-only file", "appendonly yes")]
    if settings.get("appendfsync") == "no":
        risks += [_Risk("it never syncs its file to disk", "appendfsync always")]
    elif obstacle and settings.get("appendfsync") != "always":
        danger = (
            f"it answers before a write is on disk, and {obstacle}"
            if settings
            else f"{obstacle}, and without CONFIG GET its syncing is unknown"
        )
        risks += [_Risk(danger, "appendfsync always")]
    if settings.get("no-appendfsync-on-rewrite") == "yes":
        risks += [_Risk("it stops syncing during a rewrite", "no-appendfsync-on-rewrite no")]
    is_blind = obstacle and not settings
    advice = (
        f", and allow CONFIG GET or WAITAOF, as these rights do: `{ACL_RULES}`" if is_blind else ""
    )
    return risks, Syncing(needs_waitaof=not obstacle, is_unknown=not settings), advice


def _append_settings(client: Any) -> dict[str, str]:
    try:
        return dict(client.config_get("*appendfsync*"))
    except redis.ResponseError:
        return {}


def _obstacle_to_waitaof(client: Any) -> str:
    try:
        client.waitaof(0, 0, 1)
    except NoPermissionError:
        return "this user may not run WAITAOF"
    except redis.ResponseError:
        return "it has no WAITAOF (Redis 7.2)"
    return ""


def _reaches_disk(client: Any) -> bool:
    synced, _ = client.waitaof(1, 0, _FSYNC_MILLISECONDS)
    return bool(synced)


def _online_replicas(info: dict[str, Any]) -> int:
    """One that is still loading its first copy can confirm nothing."""
    replicas = (info.get(f"slave{at}", {}) for at in range(info.get("connected_slaves", 0)))
    return sum(replica.get("state", "online") == "online" for replica in replicas)
