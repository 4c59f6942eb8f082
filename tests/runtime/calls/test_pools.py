"""The pools of threads that calls run on."""

import time
from queue import SimpleQueue
from threading import Event, get_ident

from beliefd_server.runtime.calls.pools import MAX_BACKLOG_SECONDS, CallPool
from tests.servers import wait_until


def test_a_full_pool_has_no_room_and_runs_its_queue_in_order():
    pool, go, finished = CallPool("test", threads=1, backlog=3), Event(), []
    pool.submit(go.wait)
    wait_until(lambda: not pool.queued)
    assert pool.has_room()
    for number in range(3):
        pool.submit(finished.append, number)
    assert not pool.has_room()
    go.set()
    wait_until(lambda: finished == [0, 1, 2])
    assert pool.has_room()


def test_a_queue_that_does_not_move_takes_no_more():
    pool, go = CallPool("test", threads=1), Event()
    for _ in range(2):
        pool.submit(go.wait)
    time.sleep(1.5 * MAX_BACKLOG_SECONDS)
    assert not pool.has_room()
    go.set()


def test_calls_one_after_another_stay_on_one_thread():
    pool, go, threads = CallPool("test", threads=4), Event(), SimpleQueue()
    for _ in range(4):
        pool.submit(go.wait)
    go.set()
    for _ in range(5):
        wait_until(lambda: len(pool._idle) == 4)
        pool.submit(lambda: threads.put(get_ident()))
    assert len({threads.get(timeout=30) for _ in range(5)}) == 1
