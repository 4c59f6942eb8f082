"""The embedded store: one SQLite file that all the workers of a machine share, or memory."""

import sqlite3
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any

from beliefd.errors import UnavailableError
from beliefd_server.registry.edits import Change, Edit, revise
from beliefd_server.registry.history import History
from beliefd_server.registry.layout import FORMAT, UnusableStoreError, check_format
from beliefd_server.registry.stores.sqlite_history import read_history, write_change
from beliefd_server.registry.stores.store import Contents, chunks, end_of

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
# Workers of format 1 take no notice of these, so they are added as soon as a file is opened.
_SCHEMA_OF_FORMAT_2 = (
    """CREATE TABLE IF NOT EXISTS versions (
        id TEXT, number INTEGER, digest TEXT NOT NULL, created REAL NOT NULL,
        PRIMARY KEY (id, number)
    ) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS versions_by_digest ON versions (id, digest, number)",
    """CREATE TABLE IF NOT EXISTS receipts (
        id TEXT, key TEXT, write INTEGER NOT NULL, outcome INTEGER NOT NULL, created REAL NOT NULL,
        PRIMARY KEY (id, key)
    ) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS receipts_by_write ON receipts (id, write)",
    "CREATE INDEX IF NOT EXISTS live_models ON models (id) WHERE NOT deleted",
)


class SqliteStore:
    """See `Store`. Without a path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.name = str(path) if path else "the store in memory"
        self.is_shared = path is not None
        self._path = path
        self._idle: deque[sqlite3.Connection] = deque()
        # A database in memory exists in one connection only, so threads take turns.
        # The garbage collector may close a local client's store on the thread that has the turn.
        self._turn: AbstractContextManager[object] = nullcontext() if path else RLock()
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

    def read(self, model_id: str) -> History:
        return read_history(self._rows, model_id)

    def revision(self, model_id: str) -> str:
        return self._value("SELECT revision FROM models WHERE id = ?", model_id) or ""

    def ids(
        self, after: str, limit: int, *, prefix: str = "", with_deleted: bool = False
    ) -> list[str]:
        live = "" if with_deleted else "AND NOT deleted"
        query = f"SELECT id FROM models WHERE id > ? AND id < ? {live} ORDER BY id LIMIT ?"
        return self._column(query, after, end_of(prefix), limit)

    def content(self, model_id: str, digest: str) -> bytes | None:
        query = "SELECT data FROM chunks WHERE id = ? AND digest = ? ORDER BY position"
        return b"".join(self._column(query, model_id, digest)) or None

    def update(self, model_id: str, edit: Edit, contents: Contents = ()) -> Change:
        with self._transaction(_WRITE_PATIENCE_SECONDS) as database:
            if self._check_format(database) < FORMAT:
                database.execute(_MARK_FORMAT)
            uploaded = []
            for digest, content in contents:
                _write_content(database, model_id, digest, content)
                uploaded.append(digest)
            change = revise(read_history(partial(_rows, database), model_id), edit, uploaded)
            for digest in change.unused:
                _write_content(database, model_id, digest, b"")
            write_change(database, change)
        return change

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
            if self._check_format(database) == FORMAT:
                return
            _use_write_ahead_log(database)
        with self._transaction(_WRITE_PATIENCE_SECONDS) as database:
            is_new = not self._check_format(database)
            for statement in (_SCHEMA if is_new else ()) + _SCHEMA_OF_FORMAT_2:
                database.execute(statement)

    def _check_format(self, database: sqlite3.Connection) -> int:
        """The file's format; 0 if it is new."""
        found: int = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(found, self.name)
        return found

    def _rows(self, query: str, parameters: Sequence[object]) -> list[Any]:
        with self._connection() as database:
            return _rows(database, query, parameters)

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self._rows(query, parameters)]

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


def _rows(database: sqlite3.Connection, query: str, parameters: Sequence[object]) -> list[Any]:
    return database.execute(query, parameters).fetchall()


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
