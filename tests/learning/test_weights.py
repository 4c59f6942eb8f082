"""A row of weight n counts as n rows, in every call that takes cases."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from beliefd import InvalidQueryError
from beliefd_server import examples
from tests.cli.running import run
from tests.learning.samples import table
from tests.temporal.models import weather

FIELDS = {"Soil": ["wet", "wet", "dry", "dry"], "Crop": ["good", "poor", "good", "poor"]}
COUNTS = [90, 5, 2, 3]


def weighted_cases(local, blanks):
    """Distinct rows with weights from 0 to 4, and the rows that they stand for."""
    rng = np.random.default_rng(0)
    frame = local.register("flu", examples.FLU).sample(400, seed=1).to_pandas()
    frame = frame.mask(rng.random(frame.shape) < blanks)
    weights = rng.integers(5, size=len(frame))
    return frame.assign(times=weights), frame.loc[frame.index.repeat(weights)]


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_tables_and_scores_are_those_of_repeated_rows(local, blanks):
    weighted, repeated = weighted_cases(local, blanks)
    ours = local.learn_parameters("a", weighted, like="flu", weights="times")
    theirs = local.learn_parameters("b", repeated, like="flu")
    assert (ours.rows, ours.cases, ours.ignored) == (400, len(repeated), [])
    assert (ours.log_likelihood, ours.bic) == approx((theirs.log_likelihood, theirs.bic))
    assert table(ours, "Fever") == approx(table(theirs, "Fever"), abs=1e-6)
    (score,) = local.compare_models(["flu"], weighted, weights="times")
    assert score.bic == approx(local.compare_models(["flu"], repeated)[0].bic)


@pytest.mark.parametrize("blanks", [0, 0.1])
@pytest.mark.parametrize("how", [{}, {"score": "bdeu"}, {"method": "pc"}], ids=str)
def test_graphs_are_those_of_repeated_rows_even_in_fractions(local, blanks, how):
    weighted, repeated = weighted_cases(local, blanks)
    split = pd.concat([weighted.assign(times=weighted.times * share) for share in (0.3, 0.7)])
    expected = local.learn_structure("b", repeated, **how)
    assert len(expected.edges) > 3
    for data in (weighted, split):
        fit = local.learn_structure("a", data, weights="times", **how)
        assert (fit.skeleton, fit.bic) == (expected.skeleton, approx(expected.bic))


@pytest.mark.parametrize("test", ["g2", "chi2"])
@pytest.mark.parametrize("scale", [1, 0.37, 1e9])
def test_a_statistic_grows_with_the_weights(local, test, scale):
    weighted, repeated = weighted_cases(local, 0.1)
    ask = {"x": "Fever", "y": "Cough", "given": "Flu", "test": test}
    found = local.test_independence(weighted, **ask, weights=weighted.times * scale)
    expected = local.test_independence(repeated, **ask)
    assert found.statistic == approx(scale * expected.statistic)
    assert found.degrees_of_freedom == expected.degrees_of_freedom
    assert found.rows == round(scale * expected.rows)


def test_bins_hold_equal_weight(local):
    data = {"x": [1, 2, 3, 4, 5, 6], "times": [3, 1, 1, 1, 1, 1]}
    fit = local.learn_parameters("m", data, edges=[], bins={"x": 2}, weights="times")
    assert fit.model.variables["x"] == ("(-inf, 3)", "[3, inf)")


def test_a_row_of_no_weight_may_be_impossible(local):
    exact = {"edges": [("Soil", "Crop")], "pseudo_count": 0, "weights": [1, 0, 0, 1]}
    model = local.learn_parameters("m", FIELDS, **exact).model
    (score,) = local.compare_models([model], FIELDS, weights=exact["weights"])
    assert (score.log_likelihood, score.impossible_rows) == (approx(np.log(0.25)), 0)


def test_a_sequence_of_weight_n_counts_n_times(local):
    days = [{"Umbrella": each} for each in (["yes", "yes", "no"], ["no", None, "no"], ["yes"])]
    options = {"like": local.register("weather", weather()), "restarts": 0}
    expected = local.learn_sequences("m", [days[0]] * 3 + [days[1]], **options)
    log = pd.concat(pd.DataFrame(each).assign(town=at) for at, each in enumerate(days))
    for fit in (
        local.learn_sequences("m", days, weights=[3, 1, 0], **options),
        local.learn_sequences("m", [days[0], *days], weights=[2.5, 0.5, 1, 0], **options),
        local.learn_sequences(
            "m", log.assign(w=log.town.map({0: 3, 1: 1, 2: 0})), by="town", weights="w", **options
        ),
    ):
        assert (fit.log_likelihood, fit.bic) == approx((expected.log_likelihood, expected.bic))
        assert table(fit, "Umbrella") == approx(table(expected, "Umbrella"), abs=1e-6)
    with pytest.raises(InvalidQueryError, match="step 1 of sequence 0 has another weight"):
        local.learn_sequences("m", log, by="town", weights=range(1, 8), **options)


@pytest.mark.parametrize("name", ["NumCases", "Freq", "count", "n", "Weight"])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_column_of_counts_is_refused_until_the_caller_says_what_it_is(
    local, name, as_file, tmp_path
):
    data = pd.DataFrame({name: COUNTS} | FIELDS)
    if as_file:
        data.to_csv(data := tmp_path / "fields.csv", index=False)
    fit = local.learn_parameters("m", data, edges=[("Soil", "Crop")], weights=name, pseudo_count=0)
    assert fit.model.posterior("Soil")["Soil"]["wet"] == approx(0.95)
    for ask in (
        lambda **options: local.learn_parameters("n", data, edges=[("Soil", "Crop")], **options),
        lambda **options: local.learn_parameters("n", data, like="m", **options),
        lambda **options: local.learn_structure("n", data, **options),
        lambda **options: local.compare_models(["m"], data, **options)[0],
        lambda **options: local.test_independence(data, "Soil", "Crop", **options),
    ):
        with pytest.raises(InvalidQueryError, match=f"weights='{name}'"):
            ask()
        assert ask(ignore=name).rows == 4
    for options in ({"edges": [("Soil", name)]}, {"edges": [], "bins": {name: 2}}):
        assert name in local.learn_parameters("n", data, **options).model.variables


@pytest.mark.parametrize(
    "column",
    [
        {"count": [1, 2, 3, 1, 2]},
        {"Weight": [60, 70, 80, 60, 70]},
        {"Freq": ["daily", "weekly", "never", "daily", "daily"]},
    ],
    ids=str,
)
def test_an_ordinary_variable_may_have_such_a_name(local, column):
    data = {name: [*cells, cells[0]] for name, cells in FIELDS.items()} | column
    assert list(local.learn_structure("m", data).model.variables) == list(data)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1, 1], r"row 2 .*got '-1'"),
        ([1, 1, None, 1], r"row 3 .*got a blank"),
        ([1, 1, 1, "1,200"], r"row 4 .*got '1,200'"),
        ([1, 1, 1, np.inf], "row 4"),
        ([0, 0, 0, 0], "add up to 0"),
        ([0.9, 0.05, 0.02, 0.03], "add up to 1, but each counts cases"),
        ([1, 2], "each of the 4 rows"),
        (pd.Series(COUNTS, index=[3, 2, 1, 0]), "label their rows differently"),
        ("Cases", "no column 'Cases'"),
    ],
    ids=range(9),
)
def test_unusable_weights_are_refused(local, weights, message):
    with pytest.raises(InvalidQueryError, match=message):
        local.learn_parameters("m", pd.DataFrame(FIELDS), edges=[], weights=weights)


def test_shares_give_tables_where_there_is_no_prior(local):
    shares = np.divide(COUNTS, 100)
    fit = local.learn_parameters("m", FIELDS, edges=[], weights=shares, pseudo_count=0)
    assert table(fit, "Soil") == approx([0.05, 0.95])


def test_the_commands_take_weights_and_an_encoding(tmp_path):
    text = "Freq;Böden;Crop\n89,5;wet;good\n5,5;wet;poor\n2;dry;good\n3;dry;poor\n"
    (path := tmp_path / "fields.csv").write_text(text, encoding="cp1252")
    options, model = ("--weights", "Freq", "--encoding", "cp1252", "--json"), tmp_path / "m.json"
    fit = run(
        "learn", path, "--edge", "Böden:Crop", "--pseudo-count", "0", "-o", model, *options
    ).json
    assert (fit["rows"], fit["cases"]) == (4, 100)
    assert run("posterior", model, "--json").json["posterior"]["Böden"]["wet"] == approx(0.95)
    assert run("compare", path, model, *options).json[0]["bic"] == approx(fit["bic"])
    assert run("test-independence", path, "Böden", "Crop", *options).json["rows"] == 100
