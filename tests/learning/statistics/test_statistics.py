import math

import numpy as np
import pytest
from scipy import stats

import beliefd
from beliefd import InvalidQueryError
from beliefd_server.learning.statistics import independence
from beliefd_server.learning.statistics.cases import arrange
from beliefd_server.resources.job import Job
from tests.learning.samples import LAWN, LAWN_EDGES, contingency, draw


def by_scipy(counts, statistic):
    """Summed over the strata of a table with axes (*given, y, x)."""
    total, freedom = 0.0, 0
    for stratum in counts.reshape(-1, *counts.shape[-2:]):
        stratum = stratum[stratum.any(axis=1)][:, stratum.any(axis=0)]
        if min(stratum.shape) > 1:
            power = "pearson" if statistic == "chi2" else "log-likelihood"
            found = stats.chi2_contingency(stratum, correction=False, lambda_=power)
            total, freedom = total + found.statistic, freedom + found.dof
    return total, freedom


@pytest.mark.parametrize("statistic", ["g2", "chi2"])
@pytest.mark.parametrize("rows", [1, 63, 2_049, 140_000])
def test_both_ways_of_counting_agree_with_scipy(statistic, rows):
    rng = np.random.default_rng(rows)
    sizes = np.array([2, 3, 1, 4, 40, 9, 2])
    codes = rng.integers(1, sizes[:, None] + 1, (7, rows)).astype(np.uint16)
    codes[1::2] *= rng.random((3, rows)) > 0.2
    cases = arrange(codes, sizes)
    for width in 2, 3, 4:
        tests = np.array([rng.permutation(7)[:width] for _ in range(3)])
        tests = np.vstack([tests, tests[-1]])
        tests[-1, -1] = min(set(range(7)) - set(tests[-1]))
        outcomes = independence.run(cases, tests, statistic, Job())
        for at, test in enumerate(tests):
            counts = contingency(codes, sizes, test)
            total, freedom = by_scipy(counts, statistic)
            assert outcomes.statistics[at] == pytest.approx(total, abs=1e-6)
            assert (outcomes.degrees_of_freedom[at], outcomes.rows[at]) == (freedom, counts.sum())


@pytest.mark.parametrize("commonest", [0, 1, 3])
@pytest.mark.parametrize("weight_values", [5, 500])
def test_weighted_counts_are_those_of_repeated_rows(commonest, weight_values):
    rng = np.random.default_rng(commonest)
    sizes, weights = np.array([3, 3, 3]), rng.integers(weight_values, size=900)
    codes = np.where(rng.random((3, 900)) < 0.5, commonest, rng.integers(4, size=(3, 900)))
    cases = arrange(codes.astype(np.uint16), sizes, weights.astype(float))
    counts = contingency(codes.repeat(weights, axis=1), sizes, [0, 1, 2])

    outcomes = independence.run(cases, np.array([[0, 1, 2]]), "g2", Job())

    assert outcomes.statistics[0] == pytest.approx(by_scipy(counts, "g2")[0])
    assert outcomes.rows[0] == counts.sum()
    assert (cases.first_bitset >= 0).all() == (weight_values == 5)


def test_conditioning_on_the_common_cause_removes_the_dependence(local):
    data = draw(LAWN, 3_000) | {"id": list(range(3_000))}
    assert local.test_independence(data, "Rain", "Sprinkler").p_value < 1e-20
    found = local.test_independence(data, "Rain", "Sprinkler", given="Cloudy", test="chi2")
    assert found.p_value == pytest.approx(stats.chi2.sf(found.statistic, 2))
    assert found.p_value > 0.01
    assert (found.degrees_of_freedom, found.rows, found.reliable) == (2, 3_000, True)


def test_a_test_on_too_little_says_so(local):
    assert not local.test_independence({"X": [0, 1, 1], "Y": [0, 1, None]}, "X", "Y").reliable
    with pytest.raises(InvalidQueryError, match="no row has a value for each"):
        local.test_independence({"X": [0, None], "Y": [None, 1]}, "X", "Y")
    with pytest.raises(InvalidQueryError, match="different columns"):
        local.test_independence({"X": [0], "Y": [1]}, "X", "Y", given=["x"])


@pytest.mark.parametrize("blanks", [0, 0.2])
def test_models_score_as_they_did_when_fitted_and_the_true_graph_wins(local, blanks):
    data = draw(LAWN, 2_000, blanks=blanks)
    graphs = {"none": [], "true": LAWN_EDGES, "more": [*LAWN_EDGES, ("Cloudy", "Slip")]}
    fits = [local.learn_parameters(name, data, edges=edges) for name, edges in graphs.items()]
    scores = local.compare_models(["none", fits[1].model, "more@1"], data)
    assert [score.bic for score in scores] == pytest.approx([fit.bic for fit in fits])
    assert [score.free_parameters for score in scores] == [6, 13, 17]
    assert max(scores, key=lambda score: score.bic).model_id == "true"


def test_impossible_rows_are_counted(local):
    network = beliefd.Network()
    network.add("X", ["a", "b"], table=[1, 0])
    (score,) = local.compare_models(local.register("sure", network), {"X": list("abb")})
    assert (score.log_likelihood, score.impossible_rows, score.rows) == (-math.inf, 2, 3)


def test_models_of_different_events_are_not_compared(local):
    data = {"X": [1, 2, 3, 4], "Y": list("abab")}
    local.learn_parameters("both", data, edges=[], bins={"X": [2]})
    local.learn_parameters("finer", data, edges=[], bins={"X": [2, 3]})
    local.learn_parameters("fewer", data, edges=[], ignore="X")
    for other in "finer", "fewer":
        with pytest.raises(InvalidQueryError, match="cannot be compared on 'X'"):
            local.compare_models(["both", other], data)
        scores = local.compare_models(["both", other], data, ignore="X")
        assert [each.log_likelihood for each in scores] == pytest.approx([4 * math.log(0.5)] * 2)
