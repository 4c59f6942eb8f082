"""Where compiled kernels are kept: in folders named by a hash of all that went into them.

numba's own cache goes by a file's path, and keeps stale code when a callee in another file changes.
"""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

import numba
from llvmlite.binding import get_host_cpu_features
from numba.core.caching import UserProvidedCacheLocator
from platformdirs import user_cache_path

_OWN_IMPORT = re.compile(r"^from (beliefd_server\.(?!network)[\w.]+) import", re.MULTILINE)


class Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _folder(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)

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


def cache_root() -> Path:
    """Kernels are code, so only their owner may write here."""
    root = Path(os.environ.get("BELIEFD_KERNEL_CACHE") or user_cache_path("beliefd") / "kernels")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root


@cache
def platform() -> str:
    """What machine code depends on, besides its source."""
    processor = numba.config.CPU_NAME or get_host_cpu_features().flatten()
    return repr((sys.version_info[:2], numba.__version__, processor))


@cache
def _folder(module: str) -> Path:
    digest = hashlib.sha256(platform().encode())
    for name in sorted(_imported_by(module)):
        digest.update(_source(name).encode())
    return cache_root() / digest.hexdigest()[:16]


def _imported_by(module: str) -> set[str]:
    found, pending = {module}, [module]
    while pending:
        names = set(_OWN_IMPORT.findall(_source(pending.pop()))) - found - {__name__}
        found |= names
        pending += names
    return found


@cache
def _source(module: str) -> str:
    return Path(inspect.getfile(sys.modules[module])).read_text(encoding="utf-8")
