"""Queries keep to their job: its memory, and its cancellation."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from beliefd.errors import DeadlineExceededError, QueryTooLargeError
from beliefd_server.engine import Engine, routing
from beliefd_server.engine.planning import recycling
from beliefd_server.engine.queries import marginals
from beliefd_server.resources.job import Job, MemoryBudget
from tests.oracle import random_evidence, random_network


@pytest.fixture(scope="module")
def engine():
    rng = np.random.default_rng(3)
    return Engine(random_network(rng, 70, most_parents=4, zeros=0, kinds=False))


def test_the_stated_cost_is_the_memory_that_decides(engine):
    cost = engine.cost()
    assert engine.posterior(None, {}, job=Job(MemoryBudget(int(cost.bytes * 1.5))))
    with pytest.raises(QueryTooLargeError, match="limit"):
        engine.posterior(None, {}, job=Job(MemoryBudget(1000)))


def test_a_cancelled_job_gets_no_answer(engine):
    job = Job()
    job.cancel()
    with pytest.raises(DeadlineExceededError):
        engine.posterior(None, {}, job=job)
    with pytest.raises(DeadlineExceededError):
        engine.posterior_batch(["V69"], [0], np.zeros((1, 500)), job=job)


def test_threads_share_an_engine(engine):
    rng = np.random.default_rng(0)
    cases = [random_evidence(rng, engine.network) for _ in range(24)]

    def ask(evidence):
        return engine.posterior(None, evidence).probabilities

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(ask, cases)), list(map(ask, cases)), atol=1e-12)


def test_recycled_memory_changes_no_answer(engine, monkeypatch):
    rng = np.random.default_rng(1)
    cases = [
        (targets, random_evidence(rng, engine.network, 0.1)) for targets in (None, ["V60"]) * 3
    ]
    recycled = [engine.posterior(*case).probabilities for case in cases]
    smaller = engine.cost().bytes
    monkeypatch.setattr(recycling, "_SMALL_ARENA", np.inf)
    assert engine.cost().bytes > smaller
    for case, answer in zip(cases, recycled, strict=True):
        np.testing.assert_allclose(answer, engine.posterior(*case).probabilities, atol=1e-12)


def test_a_small_query_that_is_stopped_halfway_gets_no_answer(engine, monkeypatch):
    job = Job()
    monkeypatch.setattr(marginals, "backward", lambda *_: job.cancel())
    with pytest.raises(DeadlineExceededError):
        engine.intervened({"V1": "s0"}).posterior(["V0"], {}, job=job)


def test_recycling_leaves_its_plan_as_it_was(engine):
    model = engine.static_model()
    plan = routing.plan_for(model, model.blank.observed, model.names.targets(None)[1], Job())
    before = plan.tensors.tobytes()
    assert recycling.recycled(plan).entries < plan.entries
    assert plan.tensors.tobytes() == before
