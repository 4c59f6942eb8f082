"""A lock for each key, so that callers who need the same thing fetch it once."""

from threading import Lock
from weakref import WeakValueDictionary


class KeyedLocks:
    """A key's lock exists only while someone holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._guard = Lock()

    def __getitem__(self, key: str) -> Lock:
        with self._guard:
            return self._locks.setdefault(key, Lock())
