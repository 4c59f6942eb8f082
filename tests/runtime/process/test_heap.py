"""Memory that one thread has freed serves the next."""

import platform
import subprocess
import sys

import pytest

PROGRAM = """
import sys, threading, psutil
from beliefd_server.runtime.process.heap import share_heaps

if sys.argv[1] == "shared":
    share_heaps()
kept, done = [], threading.Semaphore(0)

def read_a_file():
    pieces = [b"x" * 2**16 for _ in range(2**9)]
    kept.append(pieces.pop()[:2**15])
    del pieces
    done.release()
    threading.Event().wait()

for _ in range(8):
    threading.Thread(target=read_a_file, daemon=True).start()
    done.acquire()
print(psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap per thread")
def test_threads_that_take_turns_do_not_each_keep_their_peak(monkeypatch):
    monkeypatch.delenv("MALLOC_ARENA_MAX", raising=False)
    shared, separate = (
        int(subprocess.check_output([sys.executable, "-c", PROGRAM, heaps]))
        for heaps in ("shared", "separate")
    )
    assert shared < separate / 2
