"""Work in another process is stopped at its deadline or its memory, and harms nothing else."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Timer

import numpy as np
import psutil
import pytest

import beliefd
from beliefd_server.resources.isolation import Processes
from beliefd_server.resources.job import Job, MemoryBudget
from beliefd_server.rpc.files import isolated
from tests.servers import wait_until

pytestmark = pytest.mark.slow

MIB = 2**20
ENDLESS = (re.fullmatch, "(a*)*b", "a" * 100)
"""It keeps the GIL, and heeds no signal but SIGKILL."""


@pytest.fixture(scope="module")
def processes():
    pool = Processes()
    yield pool
    pool.close()


@pytest.fixture
def run(processes):
    def in_new_job(*work, memory=None, **options):
        return isolated(Job(memory, processes), *work, size=1, **options)

    return in_new_job


def test_values_and_errors_cross_whole_and_the_process_is_used_again(run):
    pid, values = run(os.getpid), np.arange(2**20)
    assert pid != os.getpid()
    assert np.array_equal(run(np.negative, values), -values)
    assert run(BytesIO.read, 4, file=BytesIO(b"some file")) == b"some"
    with pytest.raises(ValueError, match="invalid literal"):
        run(int, "x")
    assert run(os.getpid) == pid


def test_a_cancelled_call_kills_its_process_and_holds_up_no_other(processes, run):
    memory, pid = MemoryBudget(), run(os.getpid)
    job = Job(memory, processes)
    with ThreadPoolExecutor(1) as threads:
        stuck = threads.submit(isolated, job, *ENDLESS, size=1)
        wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_RUNNING)
        assert run(abs, -1, memory=memory) == 1
        job.cancel()
        assert isinstance(stuck.exception(), beliefd.DeadlineExceededError)
    wait_until(lambda: not psutil.pid_exists(pid))


def test_memory_is_capped_and_shared_with_queries(run):
    memory, size = MemoryBudget(256 * MIB), 100 * MIB // 8
    assert run(np.ones, size, memory=memory).size == size
    with pytest.raises(beliefd.QueryTooLargeError, match="may take 288 MiB"):
        run(np.ones, 10 * size, memory=memory)
    with Job(memory).hold(220 * MIB), pytest.raises(beliefd.OverloadedError):
        run(np.ones, 2 * size, memory=memory)
    assert memory.leased == 0


def test_a_crash_is_no_reason_to_retry_and_an_idle_death_goes_unnoticed(run):
    with pytest.raises(beliefd.QueryTooLargeError, match="died"):
        run(os._exit, 3)
    os.kill(pid := run(os.getpid), signal.SIGKILL)
    wait_until(lambda: not psutil.pid_exists(pid))
    assert run(abs, -1) == 1


def test_a_stopped_process_is_given_up_while_its_input_is_sent(processes, run):
    os.kill(pid := run(os.getpid), signal.SIGSTOP)
    job = Job(None, processes)
    Timer(0.05, job.cancel).start()
    with pytest.raises(beliefd.DeadlineExceededError):
        isolated(job, len, bytes(8 * MIB), size=1)
    wait_until(lambda: not psutil.pid_exists(pid))
