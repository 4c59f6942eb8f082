"""Small inputs that other tools get wrong, with the right values."""

import math

import numpy as np
import pytest

from beliefd.errors import ImpossibleEvidenceError, InvalidQueryError, QueryTooLargeError
from beliefd_server.engine import Engine
from beliefd_server.network import Network, NoisyMax, Table, Variable
from tests.oracle import network_of


def rows(*chances):
    """Binary rows, from the chance of state "1"."""
    return [[1 - chance, chance] for chance in chances]


def naive_bayes(*groups):
    chances = [pair for count, pair in groups for _ in range(count)]
    children = {f"F{at}": (["C"], rows(*pair)) for at, pair in enumerate(chances)}
    return Engine(network_of(C=([], [0.5, 0.5]), **children)), dict.fromkeys(children, "1")


def test_evidence_below_the_smallest_double():
    engine, evidence = naive_bayes((61, (0.001, 0.002)), (60, (0.002, 0.001)))
    posterior = engine.posterior(["C"], evidence)
    assert posterior["C"][1] == pytest.approx(2 / 3, abs=1e-12)
    assert posterior.log_evidence == pytest.approx(-793.844093, abs=1e-6)
    assert engine.joint(["C"], evidence).table[1] == pytest.approx(2 / 3, abs=1e-12)
    assert engine.mpe(evidence).log_joint == pytest.approx(-793.844093 + math.log(2 / 3), abs=1e-6)


def test_a_state_that_underflows_comes_back():
    engine, evidence = naive_bayes((2000, (0.001, 0.002)), (2000, (0.002, 0.001)))
    posterior = engine.posterior(["C"], evidence)
    assert posterior["C"] == pytest.approx([0.5, 0.5], abs=1e-9)
    assert posterior.log_evidence == pytest.approx(2000 * math.log(2e-6))

    states = np.ones((4000, 3))
    states[:, 1] = -1
    batch = engine.posterior_batch(["C"], range(1, 4001), states)
    np.testing.assert_allclose(batch.probabilities, 0.5, atol=1e-9)
    assert batch.log_evidence == pytest.approx([posterior.log_evidence, 0, posterior.log_evidence])


def test_the_only_state_left_had_underflowed():
    engine, evidence = naive_bayes((300, (0.9, 0.001)), (1, (0.0, 0.5)))
    posterior = engine.posterior(["C"], evidence)
    assert posterior["C"].tolist() == [0, 1]
    assert posterior.log_evidence == pytest.approx(300 * math.log(0.001) + math.log(0.25))


def test_likelihoods_whose_ratio_underflows():
    engine = Engine(network_of(X=([], [0, 1])))
    posterior = engine.posterior(["X"], {"X": {"0": 1e300, "1": 1e-300}})
    assert posterior["X"].tolist() == [0, 1]
    assert posterior.log_evidence == pytest.approx(math.log(1e-300))


@pytest.fixture(scope="module")
def either():
    return Engine(
        network_of(
            Far=([], [0.3, 0.7]),
            Lung=([], [0.9, 0.1]),
            Tub=([], [0.99, 0.01]),
            Either=(["Lung", "Tub"], [rows(0, 1), rows(1, 1)]),
            Xray=(["Either"], rows(0.05, 0.98)),
        )
    )


@pytest.mark.parametrize(
    "ask",
    [
        lambda engine, evidence: engine.posterior(["Xray"], evidence),
        lambda engine, evidence: engine.posterior(["Far"], evidence),
        lambda engine, evidence: engine.posterior(["Either"], evidence),
        lambda engine, evidence: engine.joint(["Far", "Xray"], evidence),
        lambda engine, evidence: engine.mpe(evidence),
    ],
)
def test_impossible_evidence_is_an_error_whatever_is_asked(either, ask):
    with pytest.raises(ImpossibleEvidenceError, match="'Either' = '1'") as raised:
        ask(either, {"Either": "1", "Lung": "0", "Tub": "0", "Far": "1"})
    assert set(raised.value.findings) == {"Either", "Lung", "Tub"}


def test_an_intervention_makes_it_possible(either):
    forced = either.intervened({"Either": "1"})
    assert forced.posterior(["Xray"], {"Lung": "0", "Tub": "0"})["Xray"][1] == pytest.approx(0.98)
    with pytest.raises(ImpossibleEvidenceError, match="do"):
        forced.posterior(["Xray"], {"Either": "0"})


def test_seeing_is_not_doing():
    engine = Engine(
        network_of(
            C=([], [0.5, 0.5]),
            S=(["C"], rows(0.5, 0.1)),
            R=(["C"], rows(0.2, 0.8)),
            W=(["S", "R"], [rows(0, 0.9), rows(0.9, 0.99)]),
        )
    )
    assert engine.posterior(["W"], {"S": "1"})["W"][1] == pytest.approx(0.927)
    assert engine.intervened({"S": "1"}).posterior(["W"], {})["W"][1] == pytest.approx(0.945)
    assert engine.intervened({"S": "1"}).posterior(["W"], {"R": "1"})["W"][1] == pytest.approx(0.99)


def test_a_rare_cause_keeps_its_digits():
    engine = Engine(network_of(Fraud=([], rows(1e-9)[0]), Alert=(["Fraud"], rows(1e-6, 0.99))))
    assert engine.posterior(["Fraud"], {"Alert": "1"})["Fraud"][1] == pytest.approx(9.890209e-4)


def test_the_mpe_is_not_the_marginal_modes():
    engine = Engine(
        network_of(A=([], [0.4, 0.6]), B=(["A"], [[0.9, 0.05, 0.05], [0.4, 0.35, 0.25]]))
    )
    best = engine.mpe({})
    assert (best.assignment, math.exp(best.log_joint)) == (
        {"A": "0", "B": "0"},
        pytest.approx(0.36),
    )
    assert engine.joint(["B", "A"], {}).table[1, 1] == pytest.approx(0.21)


@pytest.mark.parametrize(
    ("states", "value", "position"),
    [
        (("2", "1"), 1, 1),
        (("2", "1"), 1.0, 1),
        (("2", "1"), "1.0", 1),
        (("1", "01"), "01", 1),
        (("TRUE", "FALSE"), True, 0),
        (("1", "True"), True, 1),
        (("low", "LOW"), "LOW", 1),
        (("low", "high"), " High ", 1),
        (("tea", "caf\u00e9"), "cafe\u0301", 1),
    ],
)
def test_a_value_is_a_name_and_never_a_position(states, value, position):
    engine = Engine(Network([Variable("X", states, (), Table(np.array([0.5, 0.5])))]))
    assert engine.posterior(["X"], {"X": value})["X"][position] == 1


@pytest.fixture(scope="module")
def pair():
    return Engine(network_of(X=([], [0.9, 0.1]), Y=(["X"], rows(0.2, 0.9))))


@pytest.mark.parametrize("scale", [1, 5])
def test_likelihoods_count_as_given(pair, scale):
    posterior = pair.posterior(None, {"X": {"1": 0.8 * scale, "0": 0.2 * scale}})
    assert (posterior["X"][1], posterior["Y"][1]) == pytest.approx((0.307692, 0.415385), abs=1e-6)
    assert posterior.log_evidence == pytest.approx(math.log(0.26 * scale))


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"X": {"0": -1, "1": 2}}, "zero or more"),
        ({"X": {"0": math.nan, "1": 2}}, "finite"),
        ({"X": {"0": 0, "1": 0}}, "allows no state"),
        ({"X": {"1": 0.8}}, "leave out '0'"),
        ({"X": set()}, "allows no state"),
        ({"X": 2}, "no state '2'; its states are '0', '1'"),
        ({"X": "01"}, "no state '01'"),
        ({"X": "0", "x": "1"}, "twice"),
        ({"Z": None}, "unknown variable 'Z'"),
    ],
)
def test_bad_evidence_is_refused_and_leaves_no_trace(pair, evidence, cause):
    with pytest.raises(InvalidQueryError, match=cause):
        pair.posterior(["Y"], evidence)
    assert pair.posterior(["X"], {})["X"][1] == pytest.approx(0.1)


def test_an_observed_target_is_a_point_mass(pair):
    assert pair.posterior(["X"], {"X": "1"})["X"].tolist() == [0, 1]
    np.testing.assert_allclose(pair.joint(["Y", "X"], {"X": "1"}).table, [[0, 0.1], [0, 0.9]])


def test_a_grid_too_wide_is_refused_and_still_answers_small_queries():
    def cell(row, column):
        parents = [f"{r},{c}" for r, c in [(row - 1, column), (row, column - 1)] if min(r, c) >= 0]
        return parents, np.broadcast_to([0.25, 0.75], [2] * len(parents) + [2])

    engine = Engine(network_of(**{f"{r},{c}": cell(r, c) for r, c in np.ndindex(40, 40)}))
    with pytest.raises(QueryTooLargeError, match=r"would take about .* years"):
        engine.posterior(["0,0"], {"39,39": "1"})
    assert engine.posterior(["0,0"], {"3,3": "1"}).log_evidence == pytest.approx(math.log(0.75))
    batch = engine.posterior_batch(["0,0"], [1599], [[1, -1] * 5000])
    assert list(batch.errors) == list(range(0, 10_000, 2))
    assert batch.probabilities[1].tolist() == pytest.approx([0.25, 0.75])
    with pytest.raises(QueryTooLargeError, match="joint"):
        engine.joint([f"0,{column}" for column in range(40)], {})


def noisy_or(causes, prior):
    effect = NoisyMax((np.array(rows(0, 0.5)),) * causes, leak=np.array([1.0, 0.0]))
    names = tuple(f"C{at}" for at in range(causes))
    roots = [Variable(name, ("0", "1"), (), Table(np.array(rows(prior)[0]))) for name in names]
    return Engine(Network([*roots, Variable("E", ("0", "1"), names, effect)]))


def test_a_noisy_or_needs_no_full_table():
    engine = noisy_or(40, 0.01)
    assert engine.posterior(["E"], {})["E"][1] == pytest.approx(0.181680, abs=1e-6)
    posterior = engine.posterior(None, {"E": "1"})
    assert len(posterior) == 41
    assert posterior["C7"][1] == pytest.approx(0.032408, abs=1e-6)
    assert noisy_or(100, 0.01).posterior(["E"], {})["E"][1] == pytest.approx(1 - 0.995**100)


def test_the_mpe_sums_out_a_noisy_variables_helpers():
    best = noisy_or(2, 0.6).mpe({"E": "1"})
    assert best.assignment == {"C0": "1", "C1": "1", "E": "1"}
    assert math.exp(best.log_joint) == pytest.approx(0.27)


def test_a_long_chain():
    length, stay = 10_000, 0.7
    links = {f"X{at}": ([f"X{at - 1}"], rows(1 - stay, stay)) for at in range(1, length)}
    engine = Engine(network_of(X0=([], [0.5, 0.5]), **links))
    posterior = engine.posterior(None, {"X5000": "1"})
    for at in (0, 4997, 5003, length - 1):
        assert posterior[f"X{at}"][1] == pytest.approx(0.5 + 0.4 ** abs(at - 5000) / 2)
    best = engine.mpe({"X5000": "1"})
    assert best.states.all()
    assert best.log_joint == pytest.approx(math.log(0.5) + (length - 1) * math.log(stay))
    faint = dict.fromkeys(engine.network.index, {"0": 1, "1": 1e-200}) | {"X9": "1"}  # noqa: RUF024
    expected = math.log(0.5) + 2 * math.log(1 - stay) + (length - 3) * math.log(stay)
    assert engine.log_evidence(faint) == pytest.approx(expected)
