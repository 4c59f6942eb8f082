"""The pools of threads that calls run on."""

from queue import SimpleQueue
from threading import Event, get_ident

from beliefd_server.runtime.calls.pools import CallPool
from tests.servers import wait_until


def test_a_busy_pool_runs_its_queue_in_order():
    pool, go, finished = CallPool("test", threads=1), Event(), []
    pool.submit(go.wait)
    for number in range(3):
        pool.submit(finished.append, number)
    assert not finished
    go.set()
    wait_until(lambda: finished == [0, 1, 2])


def test_calls_one_after_another_stay_on_one_thread():
    pool, go, threads = CallPool("test", threads=4), Event(), SimpleQueue()
    for _ in range(4):
        pool.submit(go.wait)
    go.set()
    for _ in range(5):
        wait_until(lambda: len(pool._idle) == 4)
        pool.submit(lambda: threads.put(get_ident()))
    assert len({threads.get(timeout=30) for _ in range(5)}) == 1
