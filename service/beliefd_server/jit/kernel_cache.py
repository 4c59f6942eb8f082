"""Where compiled kernels are kept: in folders named by a hash of all that went into them.

numba's own cache goes by a file's path, and keeps stale code when a callee in another file changes.
"""

import fcntl
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

from beliefd_server.jit.sources import code_digest


class Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _folder(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        """The folder's name covers the source. numba's own stamp changes with a comment."""
        return self._folder.name

    def get_disambiguator(self) -> str:
        """numba's own is the line number, which a comment moves."""
        return "0"

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


@contextmanager
def own_cache() -> Iterator[None]:
    """numba reads the setting once, while decorating; the host program's own is put back."""
    theirs = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{Locator.__name__}"
    try:
        yield
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = theirs


def is_cached(compiled: Callable[..., Any]) -> bool:
    return any(_folder(compiled.__module__).glob(f"*.{compiled.__name__}-*.nbi"))


@contextmanager
def turn_to_compile(function: Callable[..., Any]) -> Iterator[None]:
    """Of the processes that want one kernel, the first compiles it and the others load it."""
    if is_cached(function):
        yield
        return
    with cache_lock(f"{_folder(function.__module__).name}.{function.__name__}"):
        yield


@contextmanager
def cache_lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """Among all processes that share the cache. Without `wait`, it may raise `BlockingIOError`."""
    with (cache_root() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def cache_root() -> Path:
    """Kernels are code, so only their owner may write here."""
    root = Path(os.environ.get("BELIEFD_KERNEL_CACHE") or user_cache_path("beliefd") / "kernels")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root


@cache
def platform() -> str:
    """What machine code depends on, besides its source."""
    config = numba.config
    processor = config.CPU_NAME or get_host_cpu_features().flatten()
    versions = sys.version_info[:2], numba.__version__, np.__version__
    return repr((versions, processor, bool(config.BOUNDSCHECK), config.OPT))


@cache
def _folder(module: str) -> Path:
    digest = hashlib.sha256(f"{platform()} {module} {code_digest(module)}".encode())
    return cache_root() / digest.hexdigest()[:16]
