"""Tuning malloc and the garbage collector for a worker's many threads and large models."""

import ctypes
import gc
import platform
from time import thread_time

_M_ARENA_MAX = -8  # from <malloc.h>
_HEAPS = 2
_OLDEST_GENERATION = 2
_LONGEST_PAUSE_SECONDS = 0.02


def share_heaps() -> None:
    """Call it before threads start.

    glibc gives each thread a heap of its own, where the largest file that it has read would
    linger. Threads that take turns at the GIL lose little by sharing.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _HEAPS)


def bound_collection_pauses() -> None:
    """A full collection stops every thread while it visits each object of each model.

    So what exists now, and whatever outlives a slow collection, is not visited again. Models have
    no reference cycles, and are still freed as soon as they are dropped.
    """
    start = 0.0

    def freeze_if_slow(phase: str, info: dict[str, int]) -> None:
        nonlocal start
        if info["generation"] == _OLDEST_GENERATION:
            if phase == "start":
                start = thread_time()
            elif thread_time() - start > _LONGEST_PAUSE_SECONDS:
                gc.freeze()

    gc.freeze()
    gc.callbacks.append(freeze_if_slow)
