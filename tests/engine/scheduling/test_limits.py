"""Long queries: refused by their predicted time alone, polite to short ones, and stoppable."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from beliefd.errors import DeadlineExceededError, QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.model import summation
from beliefd_server.network import Network, Variable
from beliefd_server.resources.job import Cost, Job, MemoryBudget
from benchmarks.workload import grid
from tests.servers import wait_until

MIB = 2**20


@pytest.fixture(autouse=True)
def quick_orders(monkeypatch):
    monkeypatch.setattr("beliefd_server.engine.engine.SEARCH_SECONDS", 0)


def job_with(memory, seconds=None):
    job = Job(MemoryBudget(memory, cores=1))
    if seconds:
        job.deadline = time.monotonic() + seconds
    return job


@pytest.mark.slow
def test_a_fiftieth_of_the_memory_gives_the_same_posteriors():
    engine, evidence = Engine(grid(15)), {"x14_14": "s0", "x3_14": "s1"}
    expected = engine.posterior(None, evidence)
    found = engine.posterior(None, evidence, job=job_with(int(engine.cost().bytes / 50)))
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-12)
    assert found.log_evidence == pytest.approx(expected.log_evidence, abs=1e-12)


@pytest.mark.slow
def test_unconnected_parts_do_not_multiply_each_others_slices():
    part = grid(12)
    copies = [
        Variable(f"{at}{v.name}", v.states, tuple(f"{at}{p}" for p in v.parents), v.distribution)
        for at in range(12)
        for v in part.variables
    ]
    evidence = {f"{at}x11_11": "s0" for at in range(12)}
    found = Engine(Network(copies)).posterior(None, evidence, job=job_with(MIB // 8, 60))
    expected = Engine(part).posterior(None, {"x11_11": "s0"})
    np.testing.assert_allclose(found.probabilities, np.tile(expected.probabilities, 12), atol=1e-12)
    assert found.log_evidence == pytest.approx(12 * expected.log_evidence)


def test_a_query_that_would_pass_its_deadline_is_refused_with_its_time(routes):
    with pytest.raises(QueryTooLargeError, match=r"about [\d.]+ \w+ within.* the call has"):
        Engine(grid(24)).posterior(None, {"x23_23": "s0"}, job=job_with(64 * MIB, seconds=0.5))
    assert not routes.ran["slice"]


@pytest.mark.slow
def test_rows_that_together_would_pass_the_deadline_are_refused(routes):
    engine, states = Engine(grid(18)), np.zeros((1, 5_000))
    batch = engine.posterior_batch(["x0_0"], [18 * 18 - 1], states, job=job_with(2 * MIB, 20))
    assert len(batch.errors) == 5_000
    assert "would take about" in str(batch.errors[0])
    assert not routes.ran["slice"]


def test_a_query_that_falls_far_behind_its_prediction_gives_up_early(monkeypatch, routes):
    clock = iter(range(0, 10**6, 100))
    engine, job = Engine(grid(15)), job_with(MIB // 4)
    job.deadline = 1_000
    monkeypatch.setattr(summation, "time", type("Slow", (), {"monotonic": lambda: next(clock)}))
    monkeypatch.setattr("beliefd_server.engine.ordering.policy._DEADLINE_SHARE", 0)
    with pytest.raises(QueryTooLargeError, match="would take about"):
        engine.posterior(None, {"x14_14": "s0"}, job=job)
    assert routes.ran["slice"] == 1


@pytest.mark.slow
def test_a_long_query_gives_its_memory_to_one_that_waits_and_stops_when_cancelled():
    engine, long = Engine(grid(20)), job_with(8 * MIB)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(engine.posterior, None, {"x19_19": "s0"}, job=long)
        try:
            wait_until(lambda: long.memory.leased or running.done())
            assert long.memory.leased <= 7 * MIB + 8
            with Job(long.memory).lease(Cost(1, 6 * MIB)):
                assert not running.done()
            wait_until(lambda: long.memory.leased)
        finally:
            long.cancel()
        with pytest.raises(DeadlineExceededError):
            running.result()
    assert long.memory.leased == 0


@pytest.mark.slow
def test_helpers_end_with_their_query():
    engine, before = Engine(grid(15)), set(threading.enumerate())
    job = Job(MemoryBudget(cores=4))
    engine.posterior(None, {}, job=job)
    assert set(threading.enumerate()) <= before
