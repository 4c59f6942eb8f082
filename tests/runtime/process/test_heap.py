"""Memory that one thread has freed serves the next, and large models stall no collection."""

import gc
import platform
import subprocess
import sys
import weakref

import pytest

import beliefd
from beliefd_server import examples, local_client
from beliefd_server.registry.cache import models
from beliefd_server.runtime.process import heap
from tests.servers import wait_until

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


@pytest.mark.parametrize(("longest", "is_visited"), [(0.0, False), (60.0, True)])
def test_what_outlives_a_slow_collection_is_not_visited_again(monkeypatch, longest, is_visited):
    monkeypatch.setattr(heap, "_LONGEST_PAUSE_SECONDS", longest)
    heap.bound_collection_pauses()
    try:
        model = [[] for _ in range(100_000)]
        gc.collect()
        assert any(each is model for each in gc.get_objects()) == is_visited
    finally:
        gc.callbacks.pop()
        gc.unfreeze()


@pytest.mark.slow
def test_models_of_every_kind_are_freed_without_the_collector(monkeypatch):
    """Or a frozen one would outlast its eviction."""

    def watched(network, **options):
        engine = engine_of(network, **options)
        kept.extend([weakref.ref(engine), weakref.ref(network)])
        return engine

    kept, engine_of, case = [], models.engine_of, {"Fever": "high"}
    caches, load = [], models.ModelCache.load
    monkeypatch.setattr(models, "engine_of", watched)
    monkeypatch.setattr(models.ModelCache, "load", lambda *a: caches.append(a[0]) or load(*a))
    mixed, diagram = beliefd.Network(), beliefd.Network()
    for network in mixed, diagram:
        network.add("Flu", ["yes", "no"], table=[0.1, 0.9])
    mixed.add_gaussian("Temp", parents=["Flu"], intercept=[38, 37], variance=[1, 1])
    diagram.add_decision("Treat", ["yes", "no"])
    diagram.add_utility("Gain", parents=["Flu", "Treat"], table=[[1, 0], [0, 2]])
    gc.disable()
    try:
        with local_client(order_search_seconds=0) as client:
            flu = client.register("flu", examples.FLU)
            flu.posterior(["Flu"], case, do={"Cold": "yes"})
            flu.mpe(case)
            flu.posterior_batch(["Flu"], [case] * 300)
            flu.sensitivity("Flu", "yes", case)
            flu.sample(3)
            client.register("mixed", mixed).posterior(["Flu"], {"Temp": 38.5})
            client.register("diagram", diagram).solve()
            client.model("diagram").posterior(["Flu"])
            robot = client.register("robot", examples.MOVING_ROBOT)
            robot.smooth(None, [dict.fromkeys(robot.variables)] * 3)
            caches[0]._entries.clear()
            wait_until(lambda: not any(each() for each in kept), seconds=10)
    finally:
        gc.enable()
    assert len(kept) == 8
