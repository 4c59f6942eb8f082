"""Blocks of working memory, and the spare ones kept for reuse."""

import mmap
import os
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

Arena = NDArray[np.float64]

_MAX_SPARE_BYTES = 256 * 2**20
_MAX_SPARE_COUNT = 32
_HUGE_PAGE_BYTES = 2 * 2**20

# For checked kernels, every arena is new, so that it ends where its lease does, and is poisoned.
_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
_POISON = 0x7FFD_A5A5_7FFD_A5A5
"""NaN as a float, and far out of bounds as an index."""


def new_arena(size: int) -> Arena:
    """Straight from the system, to which it returns when dropped: malloc would hoard it."""
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if size >= 2 * _HUGE_PAGE_BYTES:
        with suppress(AttributeError, OSError):  # only some Linux kernels have huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
    if _CHECKED:
        np.frombuffer(pages, np.int64).fill(_POISON)
    return np.frombuffer(pages, np.float64)


class Spares:
    """Arenas that nobody is using: fresh pages cost more than filling them. Not thread-safe."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._arenas: list[Arena] = []  # the longest unused first

    def take(self, least: int, most: int) -> Arena | None:
        """The last used arena of between `least` and `most` bytes."""
        for position in reversed(range(len(self._arenas))):
            if least <= self._arenas[position].nbytes <= most:
                return self._remove(position)
        return None

    def keep(self, arena: Arena) -> None:
        if arena.nbytes <= _MAX_SPARE_BYTES and not _CHECKED:
            self._arenas.append(arena)
            self.nbytes += arena.nbytes
            self.shrink_to(_MAX_SPARE_BYTES)

    def shrink_to(self, size: int) -> None:
        while self.nbytes > size or len(self._arenas) > _MAX_SPARE_COUNT:
            self._remove(0)

    def _remove(self, position: int) -> Arena:
        arena = self._arenas.pop(position)
        self.nbytes -= arena.nbytes
        return arena
