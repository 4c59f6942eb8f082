"""Learning regressions, mixtures and graphs from continuous and mixed columns."""

import json
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import beliefd
from tests.continuous.reference import Reference
from tests.continuous.test_models import fever

EDGES = [("Flu", "Temp"), ("Age", "Temp")]


def gaussians(model):
    variables = json.loads(model.export("json"))["variables"]
    return {each["name"]: each["gaussian"] for each in variables if "gaussian" in each}


def draws(local, net, count):
    return local.register("truth", net).sample(count, seed=1).to_pandas()


def with_blanks(frame, share):
    return frame.mask(np.random.default_rng(0).random(frame.shape) < share)


def test_complete_data_gives_least_squares(local):
    data = draws(local, fever(), 2_000)
    data["Age"] += 1e6  # far from zero, where plain sums of squares lose their digits
    fit = local.learn_parameters("m", data, edges=EDGES, continuous=["Age", "Temp"])
    found = gaussians(fit.model)["Temp"]
    for at, state in enumerate(fit.model.variables["Flu"]):
        own = data[data["Flu"] == state]
        line = stats.linregress(own["Age"], own["Temp"])
        variance = own["Temp"].var(ddof=0) * (1 - line.rvalue**2)
        assert [found[part][at] for part in found] == approx([line.intercept, line.slope, variance])
    assert fit.log_likelihood == approx(fit.model.posterior_batch(None, data).log_evidence.sum())
    [score] = local.compare_models([fit.model], data)
    assert (score.log_likelihood, score.bic) == approx((fit.log_likelihood, fit.bic))


def test_a_weight_counts_like_copies_of_its_row(local):
    data = with_blanks(draws(local, fever(), 300), 0.1)
    counts = np.arange(300) % 3
    options = {"edges": EDGES, "continuous": True, "tolerance": 1e-13}
    weighted = local.learn_parameters("m", data, weights=counts, **options)
    copied = local.learn_parameters("m", data.loc[data.index.repeat(counts)], **options)
    assert weighted.log_likelihood == approx(copied.log_likelihood)
    assert gaussians(weighted.model)["Temp"]["variance"] == approx(
        gaussians(copied.model)["Temp"]["variance"], rel=1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_em_ends_where_no_parameter_can_gain(local, seed):
    reference = Reference(seed, discrete=2, continuous=3)
    data = with_blanks(draws(local, reference.network(), 1_500), 0.25)
    fit = local.learn_parameters("m", data, like="truth", pseudo_count=0, tolerance=1e-12)

    def log_likelihood(model):
        return model.posterior_batch(None, data).log_evidence.sum()

    assert fit.converged and fit.log_likelihood == approx(log_likelihood(fit.model))
    assert fit.log_likelihood > log_likelihood(local.model("truth"))
    for at, part, step in product(range(3), ("intercept", "weights", "variance"), (-0.003, 0.003)):
        moved = json.loads(fit.model.export("json"))
        if numbers := moved["variables"][at]["gaussian"].get(part):
            numbers[0] += step
            nearby = local.register("nearby", json.dumps(moved).encode())
            assert log_likelihood(nearby) < fit.log_likelihood


@pytest.mark.slow
def test_a_gaussian_mixture_is_one_call(local):
    random = np.random.default_rng(0)
    centres = np.array([[0, 100], [6, 100], [3, 140]]).repeat([600, 300, 100], axis=0)
    data = pd.DataFrame(centres + random.normal(0, [1, 5], centres.shape), columns=["X", "Y"])
    edges = [("Kind", "X"), ("Kind", "Y")]
    fit = local.learn_parameters("m", data, edges=edges, latent={"Kind": 3}, continuous=True)
    found = gaussians(fit.model)
    assert sorted(found["X"]["intercept"]) == approx([0, 3, 6], abs=0.3)
    assert found["Y"]["variance"] == approx([25] * 3, rel=0.3)
    assert sorted(fit.model.posterior("Kind")["Kind"].values()) == approx([0.1, 0.3, 0.6], abs=0.01)


@pytest.mark.slow
def test_no_variance_collapses(local):
    random = np.random.default_rng(0)
    data = {"X": np.concatenate([np.zeros(100), random.normal(5, 1, 200).round(1), [60.0]])}
    fit = local.learn_parameters(
        "m", data, edges=[("Kind", "X")], latent={"Kind": 3}, continuous="X"
    )
    assert min(gaussians(fit.model)["X"]["variance"]) > 1e-4 and np.isfinite(fit.log_likelihood)


def test_degenerate_columns_still_give_a_usable_model(local):
    x = np.random.default_rng(0).normal(size=50)
    data = {"X": x, "Copy": 2 * x, "Y": x + np.sin(99 * x), "Group": ["a"] * 49 + ["b"]}
    edges = [("X", "Copy"), ("X", "Y"), ("Copy", "Y"), ("Group", "Y")]
    fit = local.learn_parameters(
        "m", data, edges=edges, continuous=True, states={"Group": ["a", "b", "c"]}
    )
    found = gaussians(fit.model)
    assert 0 < found["Copy"]["variance"][0] < 1e-10
    assert min(found["Y"]["variance"]) > 0.1 and fit.unseen == {"Y": [{"Group": "c"}]}


def test_a_model_is_a_prior_or_stays_fixed(local):
    local.register("old", fever())
    data = {"Flu": ["no"] * 2, "Age": [70.0, 70.0], "Temp": [36.0, 36.2]}
    fit = local.learn_parameters("m", data, like="old", equivalent_sample_size=8, fixed="Temp")
    found = gaussians(fit.model)
    assert found["Temp"] == gaussians(local.model("old"))["Temp"]
    assert found["Age"]["intercept"] == approx([46])
    assert found["Age"]["variance"] == approx([0.8 * (100 + 6**2) + 0.2 * 24**2])


def chain():
    """A -> X -> Z <- Y, and Z -> W <- B."""
    net = beliefd.Network().add("A", ["a", "b", "c"], table=[0.3, 0.3, 0.4])
    net.add("B", ["a", "b"], table=[0.5, 0.5]).add_gaussian("X", ["A"], [0, 2, 4], variance=1)
    net.add_gaussian("Y", variance=4).add_gaussian("Z", ["X", "Y"], 0, [1, -0.5], 1)
    return net.add_gaussian("W", ["B", "Z"], [0, 2], [[1], [0.5]], [1, 2])


@pytest.mark.parametrize("blanks", [0, 0.05])
@pytest.mark.parametrize("method", ["search", "pc"])
def test_the_graph_of_mixed_columns_is_found(local, method, blanks):
    data = with_blanks(draws(local, chain(), 3_000), blanks)
    found = local.learn_structure("m", data, method=method, continuous=True)
    assert set(found.edges) == {("A", "X"), ("X", "Z"), ("Y", "Z"), ("Z", "W"), ("B", "W")}
    assert not found.undirected


@pytest.mark.parametrize("seed", range(1, 5))
def test_search_reaches_the_best_bic_of_any_graph(local, seed):
    data = draws(local, Reference(seed, discrete=1, continuous=3).network(), 400)

    def bic(child, parents):
        total, numbers = 0.0, [name for name in parents if name != "D0"]
        for own in [own for _, own in data.groupby("D0")] if "D0" in parents else [data]:
            design = np.column_stack([np.ones(len(own)), own[numbers]])
            variance = np.linalg.lstsq(design, own[child], rcond=None)[1][0] / len(own)
            total -= len(own) * (np.log(2 * np.pi * variance) + 1) / 2
            total -= (len(numbers) + 2) * np.log(len(data)) / 2
        return total

    def best(child, earlier):
        masks = product([0, 1], repeat=len(earlier))
        return max(bic(child, np.compress(mask, earlier).tolist()) for mask in masks)

    expected = max(
        sum(best(child, ["D0", *order[:at]]) for at, child in enumerate(order))
        for order in permutations(["X0", "X1", "X2"])
    )
    found = local.learn_structure("m", data, continuous=True, pseudo_count=0)
    root = local.learn_parameters("root", data[["D0"]], edges=[], pseudo_count=0)
    assert found.bic - root.bic == approx(expected)


def test_background_knowledge_holds(local, tmp_path):
    draws(local, chain(), 2_000).to_csv(tmp_path / "data.csv", index=False)
    found = local.learn_structure(
        "m",
        tmp_path / "data.csv",
        continuous=True,
        required=[("B", "Y")],
        forbidden=[("A", "X")],
        tiers=[["Z"], ["X"]],
        max_parents=2,
        bootstrap=3,
    )
    assert ("B", "Y") in found.edges and not {("A", "X"), ("X", "Z")} & set(found.edges)
    assert max(map(len, found.model.describe().parents.values())) == 2
    assert found.strength["Z", "W"] == 1


def test_an_edge_without_direction_determines_no_effect(local):
    data = draws(local, chain(), 500)[["Y", "Z"]]
    model = local.learn_structure("m", data, continuous=True).model
    with pytest.raises(beliefd.NotIdentifiableError):
        model.posterior("Z", do={"Y": 1.0})


def test_a_test_of_numbers_is_that_of_their_partial_correlation(local):
    data = draws(local, chain(), 60)
    found = local.test_independence(data, "X", "Y", given="W", continuous=True)
    x, y = (data[end] - np.polyval(np.polyfit(data["W"], data[end], 1), data["W"]) for end in "XY")
    r = stats.pearsonr(x, y).statistic
    assert found.p_value == approx(2 * stats.t.sf(abs(r) * (57 / (1 - r**2)) ** 0.5, 57), rel=0.02)


def test_a_marker_of_blanks_is_remembered(local):
    data = {"X": [1.5, -999, 2.5, 3.5, "N/A"]}
    model = local.learn_parameters("m", data, edges=[], continuous="X", blanks=[-999, "N/A"]).model
    assert model.posterior("X", {"X": -999.0})["X"].mean == approx(2.5)


def test_a_mixed_model_is_evaluated_as_a_classifier(local):
    data = draws(local, fever(), 1_000)
    assert local.model("truth").evaluate("Flu", data).accuracy > 0.97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'X'.*continuous="),
        ({"continuous": ["X", "Same"]}, "'Same' does not have two different values"),
        ({"continuous": ["X", "Word"]}, "row 1 .*'Word'.*'a' is not a number"),
        ({"continuous": ["X", "Huge"]}, "row 2 .*'Huge'.*finite"),
        ({"continuous": "X", "bins": {"X": 3}}, "'X' cannot be continuous and"),
        ({"continuous": "X", "required": [("X", "Word")]}, "discrete 'Word'.*continuous 'X'.*bins"),
        ({"continuous": "X", "score": "bdeu"}, "BDeu is for discrete"),
        ({"continuous": "Z"}, "no column 'Z'"),
    ],
)
def test_a_mistake_is_named(local, options, message):
    data = {"X": np.arange(100) / 7, "Same": [1.5] * 100, "Word": ["a", "b"] * 50}
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        local.learn_structure("m", data | {"Huge": [1, np.inf] * 50}, **options)
