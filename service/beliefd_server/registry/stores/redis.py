"""The shared store. docs/storage.md lists its keys."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import redis

from beliefd.errors import UnavailableError
from beliefd_server.registry.edits import Edit, revise
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Record, decode_record, encode_record
from beliefd_server.registry.stores.redis_connection import Connections
from beliefd_server.registry.stores.redis_durability import check_durability, wait_for_disk
from beliefd_server.registry.stores.store import Contents, chunks

_FORMAT_KEY = "beliefd:format"
_IDS_KEY = "beliefd:ids"
_ALL_IDS_KEY = "beliefd:all-ids"
_UPLOAD_SECONDS = 3_600
_CONTENTION_SECONDS = 30.0

# KEYS: the format, both ID sets, the record, each upload and its content, the contents to drop.
# Redis cannot undo half a script, so every check comes before the first write. That write is a
# deletion, after which a full Redis lets the rest run: making room must not take room.
_COMMIT = """
local format, ids, all_ids, model = unpack(KEYS, 1, 4)
local stored_format, id, expected, revision, record, is_live, uploads = unpack(ARGV)
local last_upload = 4 + 2 * uploads
if (redis.call('HGET', model, 'revision') or '') ~= expected then return 0 end
for at = 5, last_upload, 2 do
    if redis.call('EXISTS', KEYS[at]) == 0 then return redis.error_reply('OOM upload evicted') end
end
redis.call('ZREM', ids, id)
for at = 5, last_upload, 2 do
    redis.call('RENAME', KEYS[at], KEYS[at + 1])
    redis.call('PERSIST', KEYS[at + 1])
end
for at = last_upload + 1, #KEYS do redis.call('UNLINK', KEYS[at]) end
redis.call('HSET', model, 'revision', revision, 'record', record)
redis.call('ZADD', all_ids, 0, id)
if is_live == '1' then redis.call('ZADD', ids, 0, id) end
if tonumber(redis.call('GET', format) or 0) < tonumber(stored_format) then
    redis.call('SET', format, stored_format)
end
return 1
"""

_APPEND = """
local length = redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return length
"""

# An entry is its cost, a space and the order. Whatever else has the key is replaced.
_SAVE_ORDER = """
local head = redis.pcall('GETRANGE', KEYS[1], 0, 31)
local kept = type(head) == 'string' and tonumber(string.match(head, '^(%S+) ') or '')
if kept and kept < tonumber(ARGV[1]) then return end
redis.call('SET', KEYS[1], ARGV[1] .. ' ' .. ARGV[2], 'PX', ARGV[3])
"""


class RedisStore:
    """See `Store`. Unless `allow_volatile`, refuses a Redis that may lose what it acknowledged."""

    is_shared = True

    def __init__(self, url: str, *, allow_volatile: bool = False) -> None:
        self._redis = Connections(url)
        self._allow_volatile = allow_volatile
        self.name = self._redis.name
        try:
            with self._redis.writer() as client:
                self._check(client)
        except BaseException:
            self.close()
            raise

    def ping(self) -> None:
        self._redis.ask("EXISTS", _FORMAT_KEY)  # unlike PING, it fails for as long as reads would

    def close(self) -> None:
        self._redis.close()

    def read(self, model_id: str) -> Record:
        return _decoded(self._redis.ask("HGET", _model_key(model_id), "record"), model_id)

    def revision(self, model_id: str) -> str:
        revision: bytes = self._redis.ask("HGET", _model_key(model_id), "revision") or b""
        return revision.decode(errors="replace")

    def ids(self, after: str, limit: int, *, with_deleted: bool = False) -> list[str]:
        key = _ALL_IDS_KEY if with_deleted else _IDS_KEY
        found = self._redis.ask("ZRANGEBYLEX", key, f"({after}", "+", "LIMIT", 0, limit)
        return [model_id.decode() for model_id in found]

    def content(self, model_id: str, digest: str) -> bytes | None:
        key = _content_key(model_id, digest)
        pieces = [self._redis.ask("LINDEX", key, at) for at in range(self._redis.ask("LLEN", key))]
        return b"".join(pieces) if pieces and all(pieces) else None

    def update(self, model_id: str, edit: Edit, contents: Contents = ()) -> tuple[Record, int]:
        self.ping()  # finds a hanging Redis sooner than the patient client would
        with self._redis.writer() as client:
            # Redis may have been restarted or reconfigured since the last write.
            must_wait = self._check(client)
            with _uploaded(client, contents) as uploads:
                result = self._commit(client, model_id, edit, uploads)
            if must_wait:
                wait_for_disk(client, self.name)
        return result

    def load_order(self, key: str) -> bytes | None:
        # GET would fail on a key of another type.
        (entry,) = self._redis.ask("MGET", _order_key(key))
        return entry.partition(b" ")[2] if entry else None

    def save_order(self, key: str, order: bytes, cost: float, seconds: float) -> None:
        milliseconds = int(seconds * 1000)
        self._redis.ask("EVAL", _SAVE_ORDER, 1, _order_key(key), float(cost), order, milliseconds)

    def drop_order(self, key: str) -> None:
        self._redis.ask("UNLINK", _order_key(key))

    def claim(self, task: str, seconds: float) -> bool:
        return bool(self._redis.ask("SET", _claim_key(task), 1, "NX", "PX", int(seconds * 1000)))

    def release(self, task: str) -> None:
        self._redis.ask("UNLINK", _claim_key(task))

    def _check(self, client: Any) -> bool:
        """Refuse a Redis that is not fit to write to. Returns whether writes need WAITAOF."""
        info = client.info()
        if info.get("role") == "slave":
            raise redis.ReadOnlyError
        if info.get("cluster_enabled"):
            raise UnusableStoreError(f"{self.name} is part of a cluster; use a single primary")
        found = client.get(_FORMAT_KEY) or b"0"
        if not found.isdigit():
            raise UnusableStoreError(f"in {self.name}, {_FORMAT_KEY} is not a number")
        check_format(int(found), self.name)
        return not self._allow_volatile and check_durability(client, info, self.name)

    def _commit(
        self, client: Any, model_id: str, edit: Edit, uploads: dict[str, str]
    ) -> tuple[Record, int]:
        """Compare and swap: if another write gets in first, start again from its record."""
        key = _model_key(model_id)
        began = time.monotonic()
        while (waited := time.monotonic() - began) < _CONTENTION_SECONDS:
            revision, stored = client.hmget(key, "revision", "record")
            before = _decoded(stored, model_id)
            after, outcome = revise(before, edit)
            keys = [_FORMAT_KEY, _IDS_KEY, _ALL_IDS_KEY, key]
            for digest, upload in uploads.items():
                keys += [upload, _content_key(model_id, digest)]
            unused = (before.digests | uploads.keys()) - after.digests
            keys += [_content_key(model_id, digest) for digest in unused]
            values = [FORMAT, model_id, revision or "", after.revision, encode_record(after)]
            values += [int(bool(after.versions)), len(uploads)]
            if client.eval(_COMMIT, len(keys), *keys, *values):
                uploads.clear()
                return after, outcome
            time.sleep(random.uniform(0, min(waited, 0.05)))
        raise UnavailableError(f"too many writes to one model are competing in {self.name}")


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
        if client.eval(_APPEND, 1, key, chunk, _UPLOAD_SECONDS) != count:
            raise redis.exceptions.OutOfMemoryError("the upload's first part was evicted")


def _decoded(stored: bytes | None, model_id: str) -> Record:
    return decode_record(stored, model_id) if stored else Record(model_id)


def _model_key(model_id: str) -> str:
    return f"beliefd:model:{model_id}"


def _content_key(model_id: str, digest: str) -> str:
    return f"beliefd:network:{digest}:{model_id}"


def _order_key(key: str) -> str:
    return f"beliefd:order:{key}"


def _claim_key(task: str) -> str:
    return f"beliefd:claim:{task}"
