"""A model's versions in Redis: one sorted set, read by ranges of its entries' text.

Each version has two entries: "n NUMBER DIGEST TIME" finds it by number, and "d DIGEST NUMBER" by
content. Numbers are padded, so that the order of the text is theirs.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from beliefd_server.network.quoting import quote
from beliefd_server.registry.history import History
from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.record import Receipt, Record, Version

Ask = Callable[..., Any]
"""Sends one command."""


class RedisHistory(History):
    def __init__(self, ask: Ask, record: Record) -> None:
        self.record = record
        self._ask = ask

    def versions(self, after: int, limit: int) -> list[Version]:
        if after >= 2**32:
            return []
        return self._versions("ZRANGEBYLEX", f"[n {max(after + 1, 0):010}", "(o", limit)

    def latest(self, limit: int) -> list[Version]:
        return self._versions("ZREVRANGEBYLEX", "(o", "[n", limit)

    def holders(self, digest: str, limit: int) -> list[int]:
        found = self._entries("ZREVRANGEBYLEX", f"(d {digest}!", f"[d {digest} ", limit)
        return [int(number) for _, _, number in found]

    def receipt(self, key: str) -> Receipt | None:
        stored = self._ask("HGET", model_key(self.record.id), receipt_field(key))
        return Receipt(*json.loads(stored)) if stored else None

    def _versions(self, command: str, start: str, end: str, limit: int) -> list[Version]:
        try:
            found = self._entries(command, start, end, limit)
            return [Version(int(number), digest, float(time)) for _, number, digest, time in found]
        except ValueError:
            name = quote(self.record.id)
            raise UnusableStoreError(f"the stored versions of {name} are damaged") from None

    def _entries(self, command: str, start: str, end: str, limit: int) -> list[list[str]]:
        found = self._ask(command, versions_key(self.record.id), start, end, "LIMIT", 0, limit)
        return [entry.decode().split() for entry in found]


def entries_of(versions: Iterable[Version]) -> list[str]:
    return [
        entry
        for number, digest, timestamp in versions
        for entry in (f"n {number:010} {digest} {timestamp!r}", f"d {digest} {number:010}")
    ]


def model_key(model_id: str) -> str:
    return f"beliefd:model:{model_id}"


def versions_key(model_id: str) -> str:
    return f"beliefd:versions:{model_id}"


def receipt_field(key: str) -> str:
    return f"receipt:{key}"
