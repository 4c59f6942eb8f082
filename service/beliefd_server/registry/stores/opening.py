"""Choosing a store."""

from pathlib import Path

from platformdirs import user_data_path

from beliefd_server.registry.layout import UnusableStoreError
from beliefd_server.registry.stores.sqlite import FILE_NAME, SqliteStore
from beliefd_server.registry.stores.store import Durability, Store


def default_data_dir() -> Path:
    return user_data_path("beliefd")


def open_store(
    *,
    data_dir: Path | None = None,
    redis_url: str | None = None,
    allow_volatile: bool = False,
    assume_durable: bool = False,
    create: bool = True,
) -> Store:
    """Redis given a URL, SQLite given a folder, and otherwise a store in memory.

    Raises `UnavailableError` where waiting may help, and `UnusableStoreError` where it will not.
    """
    if redis_url is not None:
        # The Redis client is slow to import, and the default store does without it.
        from beliefd_server.registry.stores.redis import RedisStore

        durability = Durability.ASSUMED if assume_durable else Durability.CHECKED
        return RedisStore(redis_url, Durability.WAIVED if allow_volatile else durability)
    if data_dir is None:
        return SqliteStore()
    if not create and not (data_dir / FILE_NAME).is_file():
        raise UnusableStoreError(f"there is no store in {data_dir}")
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UnusableStoreError(f"cannot keep data in {data_dir}: {error.strerror}") from None
    return SqliteStore(data_dir / FILE_NAME)
