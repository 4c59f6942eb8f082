"""The embedded store: one SQLite file that all the workers of a machine share, or memory."""

import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Any

from beliefd.errors import UnavailableError
from beliefd_server.registry.edits import Edit, revise
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.record import Record, decode_record, encode_record
from beliefd_server.registry.stores.store import Contents, chunks

FILE_NAME = "registry.sqlite"
_WRITE_PATIENCE_SECONDS = 30.0
_CACHE_PATIENCE_SECONDS = 0.25  # a query may be waiting

_MARK_FORMAT = f"PRAGMA user_version = {FORMAT}"
_SCHEMA = (
    """CREATE TABLE models (
        id TEXT PRIMARY KEY, revision TEXT NOT NULL, deleted INTEGER NOT NULL, record BLOB NOT NULL
    )""",
    """CREATE TABLE chunks (
        id TEXT, digest TEXT, position INTEGER, data BLOB NOT NULL,
        PRIMARY KEY (id, digest, position)
    )""",
    """CREATE TABLE orders (
        key TEXT PRIMARY KEY, cost REAL NOT NULL, expires REAL NOT NULL, entry BLOB NOT NULL
    )""",
    "CREATE INDEX orders_by_expiry ON orders (expires)",
    "CREATE TABLE claims (task TEXT PRIMARY KEY, expires REAL NOT NULL)",
    _MARK_FORMAT,
)


class SqliteStore:
    """See `Store`. Without a path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.name = str(path) if path else "the store in memory"
        self.is_shared = path is not None
        self._path = path
        self._idle: deque[sqlite3.Connection] = deque()
        # A database in memory exists in one connection only, so threads take turns.
        self._turn: AbstractContextManager[object] = nullcontext() if path else Lock()
        try:
            self._prepare()
        except UnavailableError as error:
            self.close()
            raise UnusableStoreError(str(error)) from None

    def ping(self) -> None:
        self._value("SELECT 1 FROM models LIMIT 1")

    def close(self) -> None:
        with self._turn:
            while self._idle:
                self._idle.pop().close()

    def read(self, model_id: str) -> Record:
        with self._connection() as database:
            return _read(database, model_id)

    def revision(self, model_id: str) -> str:
        return self._value("SELECT revision FROM models WHERE id = ?", model_id) or ""

    def ids(self, after: str, limit: int, *, with_deleted: bool = False) -> list[str]:
        query = "SELECT id FROM models WHERE id > ? AND deleted <= ? ORDER BY id LIMIT ?"
        return self._column(query, after, with_deleted, limit)

    def content(self, model_id: str, digest: str) -> bytes | None:
        query = "SELECT data FROM chunks WHERE id = ? AND digest = ? ORDER BY position"
        return b"".join(self._column(query, model_id, digest)) or None

    def update(self, model_id: str, edit: Edit, contents: Contents = ()) -> tuple[Record, int]:
        with self._transaction(_WRITE_PATIENCE_SECONDS) as database:
            if self._check_format(database) < FORMAT:
                database.execute(_MARK_FORMAT)
            before = _read(database, model_id)
            after, outcome = revise(before, edit)
            held, needed = before.digests, after.digests
            for digest, content in contents:
                _write_content(database, model_id, digest, content)
                held.add(digest)
            for digest in held - needed:
                _write_content(database, model_id, digest, b"")
            database.execute(
                "REPLACE INTO models VALUES (?, ?, ?, ?)",
                (model_id, after.revision, not after.versions, encode_record(after)),
            )
        return after, outcome

    def load_order(self, key: str) -> bytes | None:
        query = "SELECT CAST(entry AS BLOB) FROM orders WHERE key = ? AND expires > ?"
        order: bytes | None = self._value(query, key, time.time())
        return order

    def save_order(self, key: str, order: bytes, cost: float, seconds: float) -> None:
        with self._transaction(_CACHE_PATIENCE_SECONDS) as database:
            now = time.time()
            database.execute("DELETE FROM orders WHERE expires <= ?", (now,))
            database.execute("DELETE FROM orders WHERE key = ? AND cost >= ?", (key, cost))
            database.execute(
                "INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?)",
                (key, cost, now + seconds, order),
            )

    def drop_order(self, key: str) -> None:
        with self._transaction(_CACHE_PATIENCE_SECONDS) as database:
            database.execute("DELETE FROM orders WHERE key = ?", (key,))

    def claim(self, task: str, seconds: float) -> bool:
        with self._transaction(_CACHE_PATIENCE_SECONDS) as database:
            now = time.time()
            database.execute("DELETE FROM claims WHERE expires <= ?", (now,))
            insert = "INSERT OR IGNORE INTO claims VALUES (?, ?)"
            return database.execute(insert, (task, now + seconds)).rowcount == 1

    def release(self, task: str) -> None:
        with self._transaction(_CACHE_PATIENCE_SECONDS) as database:
            database.execute("DELETE FROM claims WHERE task = ?", (task,))

    def _prepare(self) -> None:
        with self._connection() as database:
            if self._check_format(database):
                return
            _use_write_ahead_log(database)
        with self._transaction(_WRITE_PATIENCE_SECONDS) as database:
            if not self._check_format(database):
                for statement in _SCHEMA:
                    database.execute(statement)

    def _check_format(self, database: sqlite3.Connection) -> int:
        """The file's format; 0 if it is new."""
        found: int = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(found, self.name)
        return found

    def _column(self, query: str, *parameters: object) -> list[Any]:
        with self._connection() as database:
            return [value for (value,) in database.execute(query, parameters)]

    def _value(self, query: str, *parameters: object) -> Any:
        return next(iter(self._column(query, *parameters)), None)

    @contextmanager
    def _transaction(self, patience: float) -> Iterator[sqlite3.Connection]:
        with self._connection() as database:
            _set_patience(database, patience)
            try:
                with database:
                    database.execute("BEGIN IMMEDIATE")
                    yield database
            finally:
                _set_patience(database, _WRITE_PATIENCE_SECONDS)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn:
                database = self._take_connection()
                try:
                    yield database
                finally:
                    self._idle.append(database)
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot use {self.name}: {error}") from None

    def _take_connection(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            database = sqlite3.connect(
                self._path or ":memory:",
                timeout=_WRITE_PATIENCE_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        database.execute("PRAGMA synchronous = FULL")
        database.execute("PRAGMA fullfsync = ON")  # on macOS, plain fsync stops short of the disk
        database.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
        return database


def _read(database: sqlite3.Connection, model_id: str) -> Record:
    rows = database.execute("SELECT record FROM models WHERE id = ?", (model_id,)).fetchall()
    return decode_record(rows[0][0], model_id) if rows else Record(model_id)


def _write_content(
    database: sqlite3.Connection, model_id: str, digest: str, content: bytes
) -> None:
    database.execute("DELETE FROM chunks WHERE id = ? AND digest = ?", (model_id, digest))
    rows = ((model_id, digest, position, data) for position, data in enumerate(chunks(content)))
    database.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?)", rows)


def _set_patience(database: sqlite3.Connection, seconds: float) -> None:
    database.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    """Let readers go on beside a writer. When workers race to switch, SQLite does not wait."""
    deadline = time.monotonic() + _WRITE_PATIENCE_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
