"""The budget that running queries share: its limit, its queue, and leases inside leases."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Barrier, Event

import pytest

from beliefd.errors import DeadlineExceededError, OverloadedError, QueryTooLargeError
from beliefd_server.resources.job import Cost, Job, MemoryBudget
from tests.servers import wait_until

MIB = 2**20
LIGHT, HEAVY = 1e4, 1e10


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as threads:
        yield threads


def use(job, size, operations=LIGHT):
    with job.lease(Cost(operations, size)) as arena:
        return arena.nbytes


@contextmanager
def occupied(pool, budget, size, operations=LIGHT):
    """Another job holds a lease, on another thread."""
    holding, finished = Event(), Event()

    def hold():
        with Job(budget).lease(Cost(operations, size)):
            holding.set()
            finished.wait(30)

    holder = pool.submit(hold)
    assert holding.wait(30)
    try:
        yield
    finally:
        finished.set()
        holder.result()


def test_leased_and_spare_arenas_together_stay_within_the_limit(pool):
    budget = MemoryBudget(8 * MIB, slots=8, patience=30)

    def work(seed):
        sizes = random.Random(seed)
        for _ in range(100):
            size = sizes.randrange(5 * MIB)
            with Job(budget).lease(Cost(10 ** sizes.uniform(4, 11), size)) as arena:
                assert arena.nbytes >= size
                arena[0] = seed
                time.sleep(0)
                with budget._lock:
                    assert arena.nbytes <= budget.leased <= budget.limit - budget.spare
                assert arena[0] == seed

    list(pool.map(work, range(8)))
    assert (budget.leased, budget.queued) == (0, 0)


def test_an_arena_is_reused_but_not_for_a_far_smaller_query():
    job = Job()
    with job.lease(Cost(LIGHT, 64 * MIB)) as large:
        pass
    assert use(job, 100) < MIB
    with job.lease(Cost(LIGHT, 60 * MIB)) as again:
        assert again is large


def test_a_query_may_take_the_whole_budget_and_no_more():
    job = Job(MemoryBudget(MIB))
    assert use(job, MIB) == MIB
    for size in (MIB + 1, float("inf"), float("nan")):
        with pytest.raises(QueryTooLargeError, match="the limit is 1 MiB"):
            use(job, size)


def test_a_query_waits_for_memory(pool):
    budget = MemoryBudget(4 * MIB, patience=30)
    job = Job(budget)
    with occupied(pool, budget, 3 * MIB):
        waiting = pool.submit(use, job, 2 * MIB)
        wait_until(lambda: budget.queued == 1)
    assert waiting.result() >= 2 * MIB
    assert job.waited > 0


def test_a_query_that_waits_too_long_is_refused(pool):
    budget = MemoryBudget(4 * MIB, patience=0.01)
    with occupied(pool, budget, 3 * MIB), pytest.raises(OverloadedError, match="in time"):
        use(Job(budget), 2 * MIB)
    assert (budget.leased, budget.queued) == (0, 0)


def test_a_full_queue_refuses_its_own_size_and_lets_lighter_work_pass(pool):
    budget = MemoryBudget(slots=1, patience=30)
    with occupied(pool, budget, MIB, HEAVY):
        queued = [pool.submit(use, Job(budget), MIB, HEAVY) for _ in range(8)]
        wait_until(lambda: budget.queued == 8)
        with pytest.raises(OverloadedError, match=r"queue .* is full"):
            use(Job(budget), MIB, HEAVY)
        assert use(Job(budget), MIB, LIGHT) >= MIB
    assert all(waiter.result() >= MIB for waiter in queued)


def test_a_job_that_has_started_is_not_refused(pool):
    budget = MemoryBudget(4 * MIB, patience=0.01)
    job = Job(budget)
    use(job, MIB)
    with occupied(pool, budget, 3 * MIB):
        waiting = pool.submit(use, job, 2 * MIB)
        time.sleep(0.2)
    assert waiting.result() >= 2 * MIB


def test_cancelling_a_queued_job_frees_its_place(pool):
    budget = MemoryBudget(slots=1, patience=30)
    job = Job(budget)
    with occupied(pool, budget, MIB):
        waiting = pool.submit(use, job, MIB)
        wait_until(lambda: budget.queued == 1)
        job.cancel()
        with pytest.raises(DeadlineExceededError):
            waiting.result()
        assert budget.queued == 0


def test_leases_inside_a_lease_need_no_slot_of_their_own(pool):
    job = Job(MemoryBudget(slots=1))
    with job.lease(Cost(LIGHT, MIB)):
        assert use(job, MIB) >= MIB
        assert pool.submit(use, job, MIB).result(30) >= MIB


def test_nested_leases_count_together():
    job = Job(MemoryBudget(4 * MIB))
    with job.lease(Cost(LIGHT, 3 * MIB)), pytest.raises(QueryTooLargeError, match="5 MiB"):
        use(job, 2 * MIB)


def test_of_two_jobs_that_wait_for_each_other_one_is_refused(pool):
    budget = MemoryBudget(5 * MIB, patience=0.01)
    both_hold = Barrier(2)

    def grow():
        job = Job(budget)
        with ExitStack() as leases:
            leases.enter_context(job.lease(Cost(LIGHT, 2 * MIB)))
            both_hold.wait(30)
            use(job, 2 * MIB)

    outcomes = [pool.submit(grow) for _ in range(2)]
    assert {type(outcome.exception(30)) for outcome in outcomes} == {OverloadedError, type(None)}


def test_a_helper_does_not_wait_for_ever_on_its_own_job(pool):
    job = Job(MemoryBudget(4 * MIB, patience=0.01))
    with job.lease(Cost(LIGHT, 3 * MIB)), pytest.raises(OverloadedError):
        pool.submit(use, job, 2 * MIB).result(30)


def test_helpers_that_do_not_fit_together_take_turns(pool):
    job = Job(MemoryBudget(4 * MIB, patience=0.01))

    def chunk(_):
        with job.lease(Cost(LIGHT, 3 * MIB)):
            time.sleep(0.1)
            return job.memory.leased

    assert all(3 * MIB <= leased <= 4 * MIB for leased in pool.map(chunk, range(3)))


def test_held_memory_counts_against_the_budget_and_takes_no_slot(pool):
    budget = MemoryBudget(4 * MIB, slots=1)
    job = Job(budget)
    with job.hold(3 * MIB):
        assert pool.submit(use, Job(budget), 100).result(30) >= 100
        assert pool.submit(use, job, MIB // 2).result(30) >= MIB // 2
        with pytest.raises(QueryTooLargeError, match="5 MiB"):
            pool.submit(use, job, 2 * MIB).result(30)
        with pytest.raises(QueryTooLargeError, match="5 MiB"), job.hold(2 * MIB):
            pass
        with pytest.raises(OverloadedError), Job(budget).hold(2 * MIB):
            pass
    assert budget.leased == 0


def test_jobs_that_hold_what_the_other_needs_do_not_wait_for_ever(pool):
    budget = MemoryBudget(5 * MIB, patience=0.01)
    both_hold = Barrier(2)

    def learn():
        job = Job(budget)
        with job.hold(2 * MIB):
            both_hold.wait(30)
            pool.submit(use, job, 2 * MIB).result()

    outcomes = [pool.submit(learn) for _ in range(2)]
    assert {type(outcome.exception(30)) for outcome in outcomes} == {OverloadedError, type(None)}
