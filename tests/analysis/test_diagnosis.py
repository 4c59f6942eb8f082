"""The next test, decisions, impacts and conflict, against enumeration."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.stats import entropy

from beliefd.errors import DeadlineExceededError, QueryTooLargeError
from beliefd_server.analysis import information
from beliefd_server.analysis.conflict import conflict_of_case, conflict_of_rows
from beliefd_server.analysis.decision import decide
from beliefd_server.analysis.impact import explain_evidence
from beliefd_server.analysis.information import value_of_information
from beliefd_server.engine import Engine
from beliefd_server.resources.job import Job
from benchmarks.workload import chain
from tests.analysis.cases import possible_cases, torn_cause
from tests.oracle import network_of


def bits_of(table):
    return entropy(table.ravel(), base=2)


def pair_table(case, test, target):
    """P(test, target | evidence), where the two may be one variable."""
    return np.diag(case.posterior([test])) if test == target else case.posterior([test, target])


def test_bits_and_outcomes():
    for case in possible_cases(60):
        names = list(case.network.index)
        ranking = value_of_information(case.engine, names[:2], case.evidence, names, job=Job())
        assert list(ranking.bits) == sorted(ranking.bits, reverse=True)
        first = 0
        for test, bits in zip(ranking.variables.tolist(), ranking.bits, strict=True):
            pairs = [pair_table(case, test, target) for target in (0, 1)]
            shared = sum(bits_of(p.sum(0)) + bits_of(p.sum(1)) - bits_of(p) for p in pairs)
            assert bits == approx(shared, abs=1e-12)
            own, first = slice(first, first + len(pairs[0])), first + len(pairs[0])
            assert ranking.probabilities[own] == approx(pairs[0].sum(1))
            joints = ranking.posteriors[own] * ranking.probabilities[own, None]
            assert joints == approx(np.hstack(pairs))
        for left_out in set(range(len(names))) - set(ranking.variables):
            assert case.posterior([left_out]).max() == approx(1)


def test_the_passes_do_not_grow_with_the_candidates(monkeypatch):
    passes, marginals = [], information.marginals
    monkeypatch.setattr(information, "marginals", lambda *it: passes.append(1) or marginals(*it))
    ranking = value_of_information(Engine(chain(300, states=3)), ["x7"], {}, job=Job())
    assert (len(ranking.variables), len(passes)) == (299, 3)


def test_an_answer_too_large_to_send_is_refused():
    flat = ([], np.full(5_000, 1 / 5_000))
    with pytest.raises(QueryTooLargeError, match="name fewer candidates"):
        value_of_information(Engine(network_of(A=flat, B=flat)), ["A"], {}, job=Job())


def test_expected_payoffs():
    rng = np.random.default_rng(0)
    for case in possible_cases(30):
        target = case.network.variables[0]
        table = rng.normal(size=(3, len(target.states)))
        payoffs = {
            action: dict(zip(target.states[::-1], row[::-1], strict=True))
            for action, row in zip("abc", table, strict=True)
        }
        decision = decide(case.engine, target.name, payoffs, case.evidence, job=Job())
        expected = table @ case.posterior([0])
        assert decision.expected == approx(expected)
        assert decision.action == "abc"[expected.argmax()]


def test_of_actions_that_differ_by_rounding_the_first_wins():
    engine = Engine(network_of(A=([], [0.1, 0.2, 0.3, 0.4])))
    one, two = {"0": 0, "1": 0, "2": 1, "3": 0}, {"0": 1, "1": 1, "2": 0, "3": 0}
    for payoffs in ({"first": one, "second": two}, {"first": two, "second": one}):
        assert decide(engine, "A", payoffs, {}, job=Job()).action == "first"


def test_impacts_and_conflict():
    for case in possible_cases(60):
        account = explain_evidence(
            case.engine, case.network.variables[0].name, case.evidence, job=Job()
        )
        assert len(account.impacts) == len(case.evidence)
        bits = [impact.bits for impact in account.impacts]
        assert bits == sorted(bits, reverse=True)
        for impact in account.impacts:
            name = case.network.variables[impact.variable].name
            without = case.posterior([0], case.evidence | {name: None})
            assert impact.without == approx(without)
            assert impact.bits == approx(entropy(case.posterior([0]), without, base=2), abs=1e-12)
        apart = math.prod(case.joint(dict([each])).sum() for each in case.evidence.items())
        assert account.conflict == approx(math.log(apart / case.joint().sum()), abs=1e-12)


def test_conflict_where_all_the_findings_underflow():
    network, evidence = torn_cause(121)
    account = explain_evidence(Engine(network), "C", evidence, job=Job())
    assert account.conflict == approx(121 * math.log(0.0015) + 793.844093)


def test_conflict_where_one_finding_underflows():
    rare, follows = [1, 1e-200], [[1, 0], [1, 1e-200]]
    engine = Engine(network_of(A=([], rare), B=(["A"], follows)))
    evidence = {"A": "1", "B": "1"}
    log_evidence = engine.log_evidence(evidence)
    assert conflict_of_case(engine, evidence, log_evidence, Job()) == approx(math.log(1e-200))
    rows = np.ones((2, 1), np.int32)
    in_batch = conflict_of_rows(engine, [0, 1], rows, np.array([log_evidence]), Job())
    assert in_batch == approx([math.log(1e-200)])


def test_a_cancelled_job_stops():
    engine, job = Engine(chain(3)), Job()
    job.cancel()
    with pytest.raises(DeadlineExceededError):
        value_of_information(engine, ["x0"], {}, job=job)
    with pytest.raises(DeadlineExceededError):
        explain_evidence(engine, "x0", {"x1": "s0"}, job=job)


def test_equal_tests_keep_the_models_order():
    sign = (["C"], [[0.3, 0.7], [0.81, 0.19]])
    links = {f"M{at}": sign for at in range(30)}
    ends = {f"T{at}": ([f"M{at}"], sign[1]) for at in range(30)}
    engine = Engine(network_of(C=([], [0.37, 0.63]), **links, **ends))
    ranking = value_of_information(engine, ["C"], {}, job=Job())
    assert ranking.variables.tolist() == list(range(1, 61))


@pytest.mark.parametrize("own_finding", [None, {"0": 0.5, "1": 2.0}])
def test_a_finding_that_overturns_overwhelming_odds_has_the_largest_impact(own_finding):
    signs = {f"F{at}": (["C"], [[0.5, 0.5], [2**-101, 1]]) for at in range(12)}
    network = network_of(C=([], [0.5, 0.5]), Proof=(["C"], np.eye(2)), **signs)
    evidence = dict.fromkeys(signs, "0") | {"Proof": "1", "C": own_finding}
    strongest = explain_evidence(Engine(network), "C", evidence, job=Job()).impacts[0]
    assert (strongest.variable, strongest.bits) == (1, approx(1198 if own_finding else 1200))
