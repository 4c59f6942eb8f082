"""The shared store. docs/storage.md lists its keys."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import redis

from beliefd.errors import BeliefdError, UnavailableError
from beliefd_server.registry.documents import decode_history, encode_record
from beliefd_server.registry.edits import Change, Edit, revise
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Record
from beliefd_server.registry.stores.redis_connection import Connections
from beliefd_server.registry.stores.redis_durability import Safeguards
from beliefd_server.registry.stores.redis_history import (
    Ask,
    RedisHistory,
    entries_of,
    model_key,
    receipt_field,
    versions_key,
)
from beliefd_server.registry.stores.redis_scripts import APPEND, COMMIT, SAVE_ORDER
from beliefd_server.registry.stores.store import Contents, Durability, chunks, end_of

_FORMAT_KEY = "beliefd:format"
_IDS_KEY = "beliefd:ids"
_ALL_IDS_KEY = "beliefd:all-ids"
_UPLOAD_SECONDS = 3_600
_CONTENTION_SECONDS = 30.0


class RedisStore:
    """See `Store`. Refuses a Redis that may lose what it acknowledged, unless that is waived."""

    is_shared = True

    def __init__(self, url: str, durability: Durability) -> None:
        self._redis = Connections(url)
        self.name = self._redis.name
        self._safeguards = Safeguards(self.name, durability)
        try:
            with self._redis.writer() as client:
                info = self._check(client)
                syncing = self._safeguards.check(client, info)
            # One that takes no writes just now still serves. A backup needs no right to write.
            if durability is not Durability.WAIVED:
                with suppress(UnavailableError), self._redis.writer() as client:
                    self._safeguards.rehearse(client, info, syncing)
        except BaseException:
            self.close()
            raise

    def ping(self) -> None:
        self._redis.ask("EXISTS", _FORMAT_KEY)  # unlike PING, it fails for as long as reads would

    def close(self) -> None:
        self._redis.close()

    def read(self, model_id: str) -> History:
        stored = self._redis.ask("HGET", model_key(model_id), "record")
        return _history(self._redis.ask, stored, model_id)

    def revision(self, model_id: str) -> str:
        revision: bytes = self._redis.ask("HGET", model_key(model_id), "revision") or b""
        return revision.decode(errors="replace")

    def ids(
        self, after: str, limit: int, *, prefix: str = "", with_deleted: bool = False
    ) -> list[str]:
        key, end = _ALL_IDS_KEY if with_deleted else _IDS_KEY, end_of(prefix)
        found = self._redis.ask("ZRANGEBYLEX", key, f"({after}", f"({end}", "LIMIT", 0, limit)
        return [model_id.decode() for model_id in found]

    def content(self, model_id: str, digest: str) -> bytes | None:
        key = _content_key(model_id, digest)
        pieces = [self._redis.ask("LINDEX", key, at) for at in range(self._redis.ask("LLEN", key))]
        return b"".join(pieces) if pieces and all(pieces) else None

    def update(self, model_id: str, edit: Edit, contents: Contents = ()) -> Change:
        replicas = self._redis.follow_sentinels()
        self.ping()  # finds a hanging Redis sooner than the patient client would
        with (
            self._redis.writer() as client,
            # Redis may have been restarted or reconfigured since the last write.
            self._safeguards.writing(client, self._check(client), replicas),
            _uploaded(client, contents) as uploads,
        ):
            return self._compare_and_swap(client, model_id, edit, uploads)

    def load_order(self, key: str) -> bytes | None:
        # GET would fail on a key of another type.
        (entry,) = self._redis.ask("MGET", _order_key(key))
        return entry.partition(b" ")[2] if entry else None

    def save_order(self, key: str, order: bytes, cost: float, seconds: float) -> None:
        milliseconds = int(seconds * 1000)
        self._redis.ask("EVAL", SAVE_ORDER, 1, _order_key(key), float(cost), order, milliseconds)

    def drop_order(self, key: str) -> None:
        self._redis.ask("UNLINK", _order_key(key))

    def claim(self, task: str, seconds: float) -> bool:
        return bool(self._redis.ask("SET", _claim_key(task), 1, "NX", "PX", int(seconds * 1000)))

    def release(self, task: str) -> None:
        self._redis.ask("UNLINK", _claim_key(task))

    def _check(self, client: Any) -> dict[str, Any]:
        """Refuse a Redis that is no place to write to. Returns its INFO."""
        info: dict[str, Any] = client.info()
        if info.get("role") == "slave":
            raise redis.ReadOnlyError
        if info.get("cluster_enabled"):
            raise UnusableStoreError(f"{self.name} is part of a cluster; use a single primary")
        if info.get("redis_mode") == "sentinel":
            raise UnusableStoreError(
                f"{self.name} is a Sentinel; write its URL as redis+sentinel://HOST:PORT/SERVICE"
            )
        found = client.get(_FORMAT_KEY) or b"0"
        if not found.isdigit():
            raise UnusableStoreError(f"in {self.name}, {_FORMAT_KEY} is not a number")
        check_format(int(found), self.name)
        return info

    def _compare_and_swap(
        self, client: Any, model_id: str, edit: Edit, uploads: dict[str, str]
    ) -> Change:
        """If another write gets in first, start again from its record."""
        key, began = model_key(model_id), time.monotonic()
        while (waited := time.monotonic() - began) < _CONTENTION_SECONDS:
            revision, stored = client.hmget(key, "revision", "record")
            history = _history(client.execute_command, stored, model_id)
            try:
                change = revise(history, edit, uploads)
            except BeliefdError:
                # A refusal counts only if all that it rests on was read under one revision.
                if client.hget(key, "revision") == revision:
                    raise
            else:
                if _commit(client, (revision or b"").decode(), history, change, uploads):
                    uploads.clear()
                    return change
            time.sleep(random.uniform(0, min(waited, 0.05)))
        raise UnavailableError(f"too many writes to one model are competing in {self.name}")


def _commit(
    client: Any, expected: str, history: History, change: Change, uploads: dict[str, str]
) -> bool:
    """False, with nothing done, unless the stored revision is the expected one."""
    record = change.record
    keys = [_FORMAT_KEY, _IDS_KEY, _ALL_IDS_KEY, model_key(record.id), versions_key(record.id)]
    keys += [f"beliefd:receipts:{record.id}"]
    for digest, upload in uploads.items():
        keys += [upload, _content_key(record.id, digest)]
    keys += [_content_key(record.id, digest) for digest in change.unused]
    details = {
        "format": FORMAT,
        "id": record.id,
        "expected": expected,
        "revision": record.revision,
        "is_first": isinstance(history, WholeHistory),
        "is_live": record.newest is not None,
        "uploads": len(uploads),
        "added": entries_of(change.added),
        "removed": entries_of(change.removed),
        "receipts": {receipt_field(key): json.dumps(each) for key, each in change.receipts.items()},
        "writes": record.writes,
        "forgotten": change.last_forgotten_write,
    }
    return bool(client.eval(COMMIT, len(keys), *keys, json.dumps(details), encode_record(record)))


@contextmanager
def _uploaded(client: redis.Redis, contents: Contents) -> Iterator[dict[str, str]]:
    """By digest, keys that hold the contents. They expire, so a killed writer leaves nothing."""
    uploads: dict[str, str] = {}
    try:
        for digest, content in contents:
            key = uploads[digest] = f"beliefd:upload:{uuid4().hex}"
            _upload(client, key, content)
        yield uploads
    except (redis.ConnectionError, redis.TimeoutError):
        uploads.clear()  # no use asking
        raise
    finally:
        if uploads:
            with suppress(redis.RedisError):
                client.unlink(*uploads.values())


def _upload(client: Any, key: str, content: bytes) -> None:
    for count, chunk in enumerate(chunks(content), start=1):
        if client.eval(APPEND, 1, key, chunk, _UPLOAD_SECONDS) != count:
            raise redis.exceptions.OutOfMemoryError("the upload's first part was evicted")


def _history(ask: Ask, stored: bytes | None, model_id: str) -> History:
    if not stored:
        return WholeHistory(Record(model_id))
    return decode_history(stored, model_id, partial(RedisHistory, ask))


def _content_key(model_id: str, digest: str) -> str:
    return f"beliefd:network:{digest}:{model_id}"


def _order_key(key: str) -> str:
    return f"beliefd:order:{key}"


def _claim_key(task: str) -> str:
    return f"beliefd:claim:{task}"
