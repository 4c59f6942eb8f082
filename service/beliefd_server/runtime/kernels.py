"""The program that compiles all kernels into the cache. Run it when building an image."""

import os
from multiprocessing.connection import Connection
from threading import Thread

from beliefd_server.runtime.process.kernels import compile_all
from beliefd_server.runtime.process.spawning import exit_now, link_to_parent


def _end_with(parent: Connection) -> None:
    parent.poll(None)
    exit_now(0)


if __name__ == "__main__":
    if link := link_to_parent():
        os.nice(19)
        Thread(target=_end_with, args=[link], daemon=True).start()
    compile_all()
