"""Tuning malloc, so that memory freed by one thread is reused by the others."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from <malloc.h>
_HEAPS = 2


def share_heaps() -> None:
    """Call it before threads start.

    glibc gives each thread a heap of its own, where the largest file that it has read would
    linger. Threads that take turns at the GIL lose little by sharing.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _HEAPS)
