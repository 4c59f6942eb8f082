"""The program that compiles all kernels into the cache. Run it when building an image."""

import os
import sys
from multiprocessing.connection import Connection
from threading import Thread

from beliefd_server.resources.machine import usable_cores
from beliefd_server.runtime.process.kernels import compile_all, compile_unclaimed
from beliefd_server.runtime.process.spawning import exit_now, link_to_parent

_BELOW_CALLS = 5  # but not so far that a busy machine would starve it


def _end_with(parent: Connection) -> None:
    parent.poll(None)
    exit_now(0)


if __name__ == "__main__":
    if link := link_to_parent():
        os.nice(_BELOW_CALLS)
        Thread(target=_end_with, args=[link], daemon=True).start()
        compile_unclaimed()
    elif not compile_all(usable_cores()):
        sys.exit("a kernel failed to compile")
