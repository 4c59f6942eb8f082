"""The exact sampler, against enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from beliefd.errors import DeadlineExceededError, ImpossibleEvidenceError, QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.orders import Order
from beliefd_server.engine.sampling import sampler
from beliefd_server.engine.sampling.exact import sample
from beliefd_server.network import Network, NoisyMax, Table, Variable
from beliefd_server.resources.job import Job
from benchmarks.workload import grid
from tests.analysis.cases import job_within, possible_cases, torn_cause
from tests.oracle import network_of


def draw(engine, evidence, count, seed=1, variables=None, job=None):
    asked = np.arange(len(engine.network.variables)) if variables is None else np.array(variables)
    return np.hstack(
        list(sample(engine.static_model(), asked, evidence, count, seed, job or Job()))
    )


def assert_drawn_from(states, expected):
    """No cell's count may be a one in a billion event; an impossible cell must be empty."""
    counts = np.bincount(np.ravel_multi_index(states, expected.shape), minlength=expected.size)
    chance = binom(states.shape[1], np.minimum(expected.ravel(), 1))
    assert np.minimum(chance.cdf(counts), chance.sf(counts - 1)).min() > 1e-9


def test_draws_follow_the_joint_posterior():
    for case in possible_cases(120):
        everything = range(len(case.network.variables))
        assert_drawn_from(draw(case.engine, case.evidence, 20_000), case.posterior(everything))


def test_draws_are_independent_of_each_other_and_between_seeds():
    shares = np.array([0.2, 0.3, 0.5])
    engine = Engine(network_of(A=([], shares), B=([], shares)))
    (a, b), (other_seed, _) = draw(engine, {}, 200_001, seed=1), draw(engine, {}, 200_001, seed=2)
    for pair in ([a[1:], a[:-1]], [a[1:], b[:-1]], [a, other_seed], [b, other_seed]):
        assert_drawn_from(np.array(pair), np.outer(shares, shares))


def test_a_seed_ignores_count_variables_parts_and_the_cached_order(monkeypatch):
    for case in possible_cases(20):
        many = draw(case.engine, case.evidence, 3_000)
        model = case.engine.static_model()
        other = Order(model.orders.whole.variables[::-1].copy(), 1e9, is_final=False)
        reordered = replace(model, orders=model.orders._replace(whole=other, cache=None))
        monkeypatch.setattr(case.engine, "static_model", lambda model=reordered: model)
        with monkeypatch.context() as patch:
            patch.setattr(sampler, "_MOST_PART_DRAWS", 7)
            assert (
                draw(case.engine, case.evidence, 30, variables=[5, 1]) == many[[5, 1], :30]
            ).all()
        assert (draw(case.engine, case.evidence, 1) == many[:, :1]).all()


def test_evidence_too_unlikely_for_plain_numbers():
    network, evidence = torn_cause(121)
    states = draw(Engine(network), evidence, 20_000, variables=[0])
    assert_drawn_from(states, np.array([1 / 3, 2 / 3]))


def test_a_variable_of_many_states():
    shares = np.arange(1_000) % 7 / (np.arange(1_000) % 7).sum()
    assert_drawn_from(draw(Engine(network_of(A=([], shares))), {}, 200_000), shares)


def test_a_noisy_or_of_a_hundred_causes():
    states, prior = ("no", "yes"), Table(np.array([0.99, 0.01]))
    causes = [Variable(f"C{at}", states, (), prior) for at in range(100)]
    noisy_or = NoisyMax((np.array([[1, 0], [0.5, 0.5]]),) * 100, np.array([1.0, 0.0]))
    effect = Variable("E", states, tuple(cause.name for cause in causes), noisy_or)
    engine, absent = Engine(Network([effect, *causes])), 0.995**100
    assert_drawn_from(draw(engine, {}, 20_000, variables=[0]), np.array([absent, 1 - absent]))
    present = draw(engine, {"E": "yes"}, 20_000)
    assert present.shape[0] == 101
    assert present[1:].any(axis=0).all()
    blamed = 0.01 * (1 - 0.5 * 0.995**99) / (1 - absent)
    assert_drawn_from(present[[50]], np.array([1 - blamed, blamed]))


def test_a_wide_network_gives_prior_draws_and_refuses_only_what_is_too_wide():
    engine = Engine(grid(40))
    states = draw(engine, {"x2_2": "s0"}, 5_000, variables=[0, 1_599])
    assert_drawn_from(states[:1], engine.posterior(["x0_0"], {"x2_2": "s0"})["x0_0"])
    with pytest.raises(QueryTooLargeError, match="exact draws given this evidence need about"):
        draw(engine, {"x39_39": "s0"}, 1)


def test_impossible_evidence_is_refused_even_where_nothing_drawn_depends_on_it():
    copy = [[1, 0], [0, 1]]
    engine = Engine(network_of(A=([], [0.5, 0.5]), B=(["A"], copy), C=([], [0.5, 0.5])))
    with pytest.raises(ImpossibleEvidenceError) as raised:
        draw(engine, {"A": "0", "B": "1"}, 0, variables=[2])
    assert list(raised.value.findings) == ["A", "B"]


def test_a_stream_stops_when_cancelled_and_gives_its_memory_back():
    job = job_within(2**20)
    parts = sample(Engine(grid(5)).static_model(), np.arange(25), {"x4_4": "s0"}, 10**8, 1, job)
    assert next(parts).nbytes <= 2**21
    assert 0 < job.memory.leased < 2**16
    job.cancel()
    with pytest.raises(DeadlineExceededError):
        next(parts)
    assert not job.memory.leased
