"""Importance sampling: right within its own errors, or refused."""

import math
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from beliefd.errors import (
    DeadlineExceededError,
    ImpossibleEvidenceError,
    InvalidQueryError,
    QueryTooLargeError,
)
from beliefd_server.engine import Engine
from beliefd_server.engine.minibuckets.layout import lay_out_buckets
from beliefd_server.engine.sampling import importance
from beliefd_server.engine.sampling.importance import estimate
from beliefd_server.formats import read_network
from beliefd_server.network import Network
from beliefd_server.resources.job import Job
from benchmarks.workload import grid, queries
from tests.analysis.cases import fraud, job_within, nearly_certain, possible_cases, torn_cause
from tests.oracle import marginalise, network_of


def split_buckets(problem, order, effort, job):
    return lay_out_buckets(problem, order, 2, True, job.stop)


@pytest.fixture(params=["whole buckets", "split buckets", "propagation", "mixture"])
def proposal(request, monkeypatch):
    """Small networks would never leave the first of these by themselves."""
    if request.param in ("split buckets", "mixture"):
        monkeypatch.setattr(importance, "largest_buckets", split_buckets)
    if request.param == "split buckets":
        monkeypatch.setattr(importance, "by_propagation", lambda *_: [])
    if request.param == "mixture":
        monkeypatch.setattr(importance, "_LOOSEST_BOUND", 0.5)
    if request.param == "propagation":
        monkeypatch.setattr(importance, "largest_buckets", lambda *_: None)


def estimate_all(engine, evidence, count=20_000, seed=1, job=None):
    everything = list(range(len(engine.network.variables)))
    return estimate(engine.static_model(), everything, evidence, count, seed, job or Job())


def misses(answer, truth):
    """How many standard errors each probability over 0.01 is off, the certain ones aside."""
    found, errors = np.concatenate(answer.probabilities), np.concatenate(answer.standard_errors)
    assert found[errors == 0] == pytest.approx(truth[errors == 0])
    counted = (truth > 0.01) & (truth < 0.99)
    return np.abs(found - truth)[counted] / errors[counted]


def test_estimates_match_enumeration_with_honest_errors(proposal):
    off = []
    for seed, case in enumerate(possible_cases(80, variables=9)):
        answer = estimate_all(case.engine, case.evidence, seed=seed)
        truth = np.concatenate([case.posterior([index]) for index in range(9)])
        off.extend(misses(answer, truth))
        slack = 5 * math.sqrt(abs(1 / answer.effective_samples - 1 / 20_000)) + 1e-3
        assert answer.log_evidence == pytest.approx(math.log(case.joint().sum()), abs=slack)
    assert max(off) < 5
    assert 0.6 < np.mean(np.less(off, 1)) < 0.76
    assert np.mean(np.less(off, 2)) > 0.92


@pytest.mark.parametrize("count", [100, 1_000, 100_000])
def test_a_rare_cause_is_never_a_confident_zero(proposal, count):
    engine = Engine(fraud())
    for evidence, truth in (({"Alert": "1"}, 9.890209e-4), ({}, 1e-9)):
        answer = estimate_all(engine, evidence, count)
        assert abs(answer.probabilities[0][1] - truth) < 4 * answer.standard_errors[0][1]


def test_a_guess_that_is_sure_and_wrong_gives_no_confident_number(proposal):
    answered = 0
    for seed in range(150):
        case = nearly_certain(seed)
        with suppress(QueryTooLargeError, ImpossibleEvidenceError):
            answer = estimate_all(case.engine, case.evidence, seed=seed)
            joint = case.joint()
            truth = np.array([marginalise(joint, [at]) for at in range(joint.ndim)]) / joint.sum()
            slack = 6 * np.array(answer.standard_errors) + 1e-12
            assert (abs(np.array(answer.probabilities) - truth) < slack).all(), seed
            answered += 1
    assert answered > 125


@pytest.mark.slow
def test_a_mode_that_every_proposal_misses_is_found_or_refused(monkeypatch):
    def worst_miss(case, seed):
        truth = case.engine.posterior(None, case.evidence).probabilities
        try:
            answer = estimate_all(case.engine, case.evidence, seed=seed, job=job_within(2**15))
        except QueryTooLargeError:
            return 0
        errors = np.concatenate(answer.standard_errors) + 1e-12
        return (abs(np.concatenate(answer.probabilities) - truth) / errors).max()

    cases = {seed: nearly_certain(seed, variables=60, findings=12) for seed in (221, 240, 548, 676)}
    assert max(worst_miss(case, seed) for seed, case in cases.items()) < 5
    monkeypatch.setattr(importance, "send_scouts", lambda *_: [])
    assert max(worst_miss(case, seed) for seed, case in cases.items()) > 20


def test_close_buckets_get_all_the_draws(monkeypatch):
    monkeypatch.delattr(importance, "by_propagation")
    monkeypatch.setattr(importance, "largest_buckets", split_buckets)
    bit, weak = ([], [0.5, 0.5]), [[[0.6, 0.4], [0.5, 0.5]], [[0.5, 0.5], [0.7, 0.3]]]
    pairs = {pair: (list(pair), weak) for pair in ("AB", "BC", "AC")}
    engine = Engine(network_of(A=bit, B=bit, C=bit, **pairs))
    answer = estimate_all(engine, dict.fromkeys(pairs, "1"))
    assert 15_000 < answer.effective_samples < 19_999


def test_evidence_too_unlikely_for_plain_numbers(proposal):
    network, evidence = torn_cause(121)
    answer = estimate_all(Engine(network), evidence)
    assert answer.probabilities[0][1] == pytest.approx(2 / 3, abs=4 * answer.standard_errors[0][1])
    assert answer.log_evidence == pytest.approx(-793.844093)


@pytest.mark.slow
def test_a_rare_cause_beside_a_network_too_wide_for_tables():
    engine = Engine(Network([*fraud().variables, *grid(40).variables]))
    evidence = {"Alert": "1", "x39_39": "s0"}
    answer = estimate(engine.static_model(), [0, 2], evidence, 30_000, 1, Job())
    assert answer.effective_samples > 10_000
    # The far corner says next to nothing about the first.
    truth = np.array([9.890209e-4, engine.posterior(["x0_0"], {})["x0_0"][1]])
    found, errors = np.array(answer.probabilities)[:, 1], np.array(answer.standard_errors)[:, 1]
    assert (abs(found - truth) < 4 * errors).all()


def odd_cycle():
    """Three bits that cannot all differ, which no message between neighbours can show."""
    bit, differ = ([], [0.5, 0.5]), [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    pairs = {pair: (list(pair), differ) for pair in ("AB", "BC", "AC")}
    return Engine(network_of(A=bit, B=bit, C=bit, D=bit, **pairs)), dict.fromkeys(pairs, "1")


def test_impossible_evidence_is_named(proposal):
    engine, evidence = odd_cycle()
    with pytest.raises(ImpossibleEvidenceError) as raised:
        estimate_all(engine, evidence | {"D": "0"})
    assert set(raised.value.findings) == set(evidence)


def test_too_few_effective_samples_are_refused(monkeypatch):
    network = grid(30)
    evidence = {variable.name: "s0" for variable in network.variables[::7]}
    monkeypatch.setattr(importance, "largest_buckets", lambda *_: None)
    with pytest.raises(QueryTooLargeError, match=r"worth only \d+ independent ones"):
        estimate_all(Engine(network), evidence, 200)
    with pytest.raises(InvalidQueryError, match="at least 25"):
        estimate_all(Engine(fraud()), {}, 5)


def test_a_seed_repeats_an_estimate_and_a_cancelled_job_stops():
    engine, evidence, job = Engine(grid(12)), {"x11_11": "s0", "x6_9": "s1"}, job_within(2**16)
    first, again, other = (estimate_all(engine, evidence, 2_000, seed, job) for seed in (1, 1, 2))
    assert np.array_equal(first.probabilities, again.probabilities)
    assert not np.array_equal(first.probabilities, other.probabilities)
    job.cancel()
    with pytest.raises(DeadlineExceededError):
        estimate_all(engine, evidence, 10**8, job=job)


@pytest.mark.skipif("BELIEFD_CORPUS" not in os.environ, reason="needs BELIEFD_CORPUS")
@pytest.mark.parametrize("name", ["andes", "link", "munin1"])
@pytest.mark.slow
def test_errors_cover_the_truth_on_hard_networks_in_little_memory(name):
    network = read_network(next(Path(os.environ["BELIEFD_CORPUS"], "networks").glob(f"{name}.*")))
    engine, off = Engine(network), []
    for seed, (_, evidence) in enumerate(queries(network, 2, "leaves")):
        answer = estimate_all(engine, evidence, 30_000, seed, job_within(2**18))
        off.extend(misses(answer, engine.posterior(None, evidence).probabilities))
    assert np.mean(np.less(off, 2)) > 0.9
    assert max(off) < 8
