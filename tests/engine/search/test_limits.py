"""Explanations where enumeration cannot follow: known values, ties, underflow, size and time."""

import math
import threading

import numpy as np
import pytest

from beliefd.errors import (
    DeadlineExceededError,
    ImpossibleEvidenceError,
    InvalidQueryError,
    QueryTooLargeError,
)
from beliefd_server.engine import Engine
from beliefd_server.engine.routing import explanations as routing
from beliefd_server.engine.search.soft_arcs import soft_arc_attempts
from beliefd_server.limits import MAX_TOP
from beliefd_server.network import Network, NoisyMax, Table, Variable
from beliefd_server.resources.job import Job, MemoryBudget
from benchmarks.workload import chain, diagnosis, grid, pedigree, queries
from tests.oracle import network_of

TWO = network_of(A=([], [0.4, 0.6]), B=(["A"], [[0.9, 0.05, 0.05], [0.4, 0.35, 0.25]]))


@pytest.fixture(autouse=True)
def quick_orders(monkeypatch):
    monkeypatch.setattr("beliefd_server.engine.engine.SEARCH_SECONDS", 0)


def probabilities(explanations):
    return [math.exp(each.log_joint) for each in explanations]


def check_against_likelihood(engine, evidence, explanations):
    """Each value must be that of its own assignment, by a query that maximises nothing."""
    for each in explanations:
        assert each.log_joint == pytest.approx(engine.log_evidence(evidence | each.assignment))
    assert len({tuple(each.states) for each in explanations}) == len(explanations)


def noisy_or(causes, prior):
    names, states = tuple(f"C{index}" for index in range(causes)), ("no", "yes")
    effects = (np.array([[1, 0], [0.5, 0.5]]),) * causes
    return Network(
        [
            *(Variable(name, states, (), Table(np.array([1 - prior, prior]))) for name in names),
            Variable("E", states, names, NoisyMax(effects, np.array([1.0, 0.0]))),
        ]
    )


def test_the_best_of_some_is_no_part_of_the_best_of_all():
    engine = Engine(TWO)
    best = engine.explanations({}, top=3)
    assert probabilities(best) == pytest.approx([0.36, 0.24, 0.21])
    assert best[0].assignment == {"A": "0", "B": "0"}
    (alone,) = engine.explanations({}, over=["A"])
    assert (alone.assignment, *probabilities([alone])) == ({"A": "1"}, pytest.approx(0.6))


@pytest.mark.parametrize("query", [{"top": 0}, {"top": MAX_TOP + 1}, {"over": ["A", "A"]}])
def test_bad_requests_are_refused(query):
    with pytest.raises(InvalidQueryError):
        Engine(TWO).explanations({}, **query)


def test_helpers_are_summed_before_causes_are_maximised():
    best = Engine(noisy_or(2, 0.6)).mpe({"E": "yes"})
    assert best.assignment == {"C0": "yes", "C1": "yes", "E": "yes"}
    assert probabilities([best]) == pytest.approx([0.27])


def test_forty_causes_need_no_table_of_them_all():
    found = Engine(noisy_or(40, 0.01)).explanations({"E": "yes"}, top=40)
    assert probabilities(found) == pytest.approx([0.5 * 0.01 * 0.99**39] * 40)
    assert len({tuple(each.states) for each in found}) == 40


def test_a_runner_up_survives_underflow():
    children = {f"F{index}": (["A"], [[0.5, 0.5], [1e-10, 1 - 1e-10]]) for index in range(40)}
    engine = Engine(network_of(A=([], [0.5, 0.5]), B=(["A"], np.eye(2)), **children))
    found = engine.explanations(dict.fromkeys(children, "0"), over=["B"], top=2)
    expected = [41 * math.log(0.5), math.log(0.5) + 40 * math.log(1e-10)]
    assert [each.log_joint for each in found] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("network", "asked"),
    [(grid(13), None), (pedigree(8, 24), None), (grid(7), 22), (pedigree(6, 12), 18)],
)
def test_search_in_little_memory_agrees_with_elimination(network, asked, monkeypatch):
    engine, rng = Engine(network), np.random.default_rng(0)
    for _, evidence in queries(network, 3, "leaves"):
        over = asked and rng.permutation(list(network.index))[:asked].tolist()
        small = Job(MemoryBudget(2**18))
        found = engine.explanations(evidence, over, top=8, job=small)
        with monkeypatch.context() as patch:
            patch.setattr(routing, "LONGEST_ATTEMPT_NS", 0)
            expected = engine.explanations(evidence, over, top=8)
            with pytest.raises(QueryTooLargeError):
                engine.explanations(evidence, over, job=small)
        assert [each.log_joint for each in found] == pytest.approx(
            [each.log_joint for each in expected], abs=1e-9
        )
        check_against_likelihood(engine, evidence, found)


@pytest.mark.slow
@pytest.mark.parametrize("network", [grid(9), pedigree(6, 16), diagnosis(40, 60, causes=6)])
def test_soft_arc_consistency_agrees_with_elimination(network, routes):
    engine = Engine(network)
    cases = [evidence for _, evidence in queries(network, 5, "leaves")]
    expected = [engine.explanations(evidence, top=5) for evidence in cases]
    routes.search(soft_arc_attempts)
    for evidence, ranked in zip(cases, expected, strict=True):
        found = engine.explanations(evidence, top=5)
        np.testing.assert_allclose(*([x.log_joint for x in each] for each in (found, ranked)))
        check_against_likelihood(engine, evidence, found)


@pytest.fixture
def too_wide():
    return Engine(grid(40))


def test_a_search_that_leads_nowhere_ends_in_a_refusal(too_wide, monkeypatch):
    monkeypatch.setattr(routing, "LONGEST_ATTEMPT_NS", 5e7)
    with pytest.raises(QueryTooLargeError, match="search with bounds"):
        too_wide.mpe({})


def test_a_search_can_be_cancelled(too_wide, monkeypatch):
    monkeypatch.setattr(routing, "LONGEST_ATTEMPT_NS", math.inf)
    job = Job(MemoryBudget(2**24))
    threading.Timer(0.3, job.cancel).start()
    with pytest.raises(DeadlineExceededError):
        too_wide.mpe({}, job=job)


def test_a_search_proves_evidence_impossible():
    copies = [
        Variable(name, ("s0", "s1"), ("x0_0",), Table(np.eye(2))) for name in ("left", "right")
    ]
    engine = Engine(Network([*grid(13).variables, *copies]))
    with pytest.raises(ImpossibleEvidenceError) as raised:
        engine.mpe({"left": "s0", "right": "s1"}, job=Job(MemoryBudget(2**19)))
    assert sorted(raised.value.findings) == ["left", "right"]


def test_the_explanations_themselves_count_against_the_memory():
    engine, over = Engine(chain(2000)), [f"x{index}" for index in range(10)]
    assert len(engine.explanations({}, over, top=10, job=Job(MemoryBudget(2**23)))) == 10
    with pytest.raises(QueryTooLargeError):
        engine.explanations({}, over, top=MAX_TOP, job=Job(MemoryBudget(2**23)))
