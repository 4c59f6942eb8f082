"""A model's history in SQLite: reading it by index, and writing a change of it."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from beliefd_server.registry.documents import decode_history, encode_record
from beliefd_server.registry.edits import Change
from beliefd_server.registry.history import History, WholeHistory
from beliefd_server.registry.record import Receipt, Record, Version

Rows = Callable[[str, Sequence[object]], list[Any]]
"""Runs one query, with its parameters."""

_VERSIONS = "SELECT number, digest, created FROM versions WHERE id = ?"


class SqliteHistory(History):
    def __init__(self, rows: Rows, record: Record) -> None:
        self.record = record
        self._rows = rows

    def versions(self, after: int, limit: int) -> list[Version]:
        query = f"{_VERSIONS} AND number > ? ORDER BY number LIMIT ?"
        return [Version(*row) for row in self._rows(query, (self.record.id, after, limit))]

    def latest(self, limit: int) -> list[Version]:
        query = f"{_VERSIONS} ORDER BY number DESC LIMIT ?"
        return [Version(*row) for row in self._rows(query, (self.record.id, limit))]

    def holders(self, digest: str, limit: int) -> list[int]:
        query = (
            "SELECT number FROM versions WHERE id = ? AND digest = ? ORDER BY number DESC LIMIT ?"
        )
        return [number for (number,) in self._rows(query, (self.record.id, digest, limit))]

    def receipt(self, key: str) -> Receipt | None:
        query = "SELECT outcome, created FROM receipts WHERE id = ? AND key = ?"
        return next((Receipt(*row) for row in self._rows(query, (self.record.id, key))), None)


def read_history(rows: Rows, model_id: str) -> History:
    if found := rows("SELECT record FROM models WHERE id = ?", (model_id,)):
        return decode_history(found[0][0], model_id, partial(SqliteHistory, rows))
    return WholeHistory(Record(model_id))


def write_change(database: sqlite3.Connection, change: Change) -> None:
    record = change.record
    database.executemany(
        "DELETE FROM versions WHERE id = ? AND number = ?",
        ((record.id, version.version) for version in change.removed),
    )
    database.executemany(
        "REPLACE INTO versions VALUES (?, ?, ?, ?)",
        ((record.id, *version) for version in change.added),
    )
    database.execute(
        "DELETE FROM receipts WHERE id = ? AND write <= ?", (record.id, change.last_forgotten_write)
    )
    database.executemany(
        "REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)",
        ((record.id, key, record.writes, *receipt) for key, receipt in change.receipts.items()),
    )
    database.execute(
        "REPLACE INTO models VALUES (?, ?, ?, ?)",
        (record.id, record.revision, record.newest is None, encode_record(record)),
    )
