"""What runs in an isolated process."""

import os
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing import parent_process
from pathlib import Path
from threading import Thread

import psutil

from beliefd_server.resources.isolation.channel import Channel

_link: socket.socket


def start(link: socket.socket, preloaded: Sequence[str]) -> None:
    global _link
    _link = link
    # A service manager may signal every process, while a draining worker still needs this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(OSError):  # if Linux runs out of memory, it should kill this and not the worker
        Path("/proc/self/oom_score_adj").write_text("1000")
    for module in preloaded:
        import_module(module)


def introduce() -> tuple[int, int]:
    return os.getpid(), own_bytes(psutil.Process())


def compute() -> None:
    """Answers with a list of the one result. An empty list says that the pool has an error."""
    channel, results = Channel(_link), []
    try:
        results.append(_call(*channel.receive()))
    finally:
        channel.send(results)


def _call(function: Callable[..., object], arguments: Sequence[object]) -> object:
    return function(*arguments)


def own_bytes(process: psutil.Process) -> int:
    """Resident memory, less the pages of libraries."""
    memory = process.memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(0)
