"""Classifiers, their scores beside scikit-learn's, cross-validation and the bootstrap."""

import numpy as np
import pandas as pd
import pytest

import beliefd
from beliefd_server.examples import FLU
from beliefd_server.learning.classifiers.cuts import supervised_cuts

COUNTED = {"Y": list("aabb"), "X": list("uvuv"), "Freq": [120, 7, 33, 90]}


def customers(rows=600, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.integers(classes, size=rows)
    size = rng.normal(2 * label)
    return pd.DataFrame(
        {
            "Size": np.where(rng.random(rows) < 0.1, np.nan, size),
            "Copy": size + rng.normal(0, 0.1, rows),
            "Kind": np.where(rng.random(rows) < 0.3 + 0.2 * label, "a", "b"),
            "Y": [f"c{each}" for each in label],
        }
    )


def test_cuts_fall_where_the_classes_change():
    values = np.arange(90.0)
    is_middle = (values >= 30) & (values < 70)
    assert supervised_cuts(values, 5.0 * np.array([is_middle, ~is_middle])) == [29.5, 69.5]


@pytest.mark.parametrize("values", [[1.0, np.nextafter(1, 2)], [-1e308, 1e308], [0, 5e-324]])
def test_a_cut_parts_any_two_numbers(values):
    [cut] = supervised_cuts(np.array(values), 50 * np.eye(2))
    assert values[0] < cut <= values[1]


@pytest.mark.parametrize("method", ["tan", "auto"])
def test_a_number_that_never_varied_says_nothing_and_fails_no_row(local, method):
    data = {"Left": ["no"] * 15 + ["yes"] * 5, "Plan": ["a", "b"] * 10, "Refunds": [0] * 20}
    model = local.learn_classifier("m", data, "Left", method=method).model
    for refunds in -1, 0, 3:
        found = model.posterior("Left", {"Refunds": refunds})["Left"]["yes"]
        assert found == pytest.approx(6 / 22)


def test_naive_bayes_is_counting_with_one_more(local):
    data = {"Y": list("aaab"), "X": list("uuvv")}
    model = local.learn_classifier("m", data, "Y", method="naive").model
    assert model.table("X").values == pytest.approx(np.array([[3 / 5, 2 / 5], [1 / 3, 2 / 3]]))


def test_tan_joins_the_features_that_repeat_each_other(local):
    fit = local.learn_classifier("m", customers(), target="Y", method="tan")
    assert {("Y", "Size"), ("Y", "Copy"), ("Y", "Kind"), ("Size", "Copy")} < set(fit.edges)
    assert len(fit.edges) == 5
    with pytest.raises(beliefd.NotIdentifiableError):
        fit.model.posterior("Size", do={"Y": "c0"})


def test_auto_takes_the_least_loss_and_leaves_out_what_cannot_help(local):
    data = customers().assign(Row=range(600), Name=[f"n{at}" for at in range(600)], Void=None)
    data.loc[:9, "Y"] = None
    fit = local.learn_classifier("m", data, target="y")
    assert fit.method == min(fit.log_losses, key=fit.log_losses.get)
    assert (fit.rows, sorted(fit.ignored), len(fit.notes)) == (590, ["Name", "Row", "Void"], 4)
    assert fit.model.evaluate("Y", customers(seed=1)).accuracy > 0.8


def test_bins_are_learned_inside_each_fold(local):
    """Were they learned from all rows, so many columns of noise would seem to predict."""
    rng = np.random.default_rng(0)
    data = {f"X{at}": rng.random(60) for at in range(150)} | {"Y": ["a", "b"] * 30}
    assert local.cross_validate(data, "Y", method="naive").auc < 0.65


@pytest.mark.parametrize(("classes", "is_weighted"), [(2, False), (3, False), (3, True)])
def test_scores_equal_scikit_learns(local, classes, is_weighted):
    metrics = pytest.importorskip("sklearn.metrics")
    from sklearn.calibration import calibration_curve

    model = local.learn_classifier("m", customers(classes=classes), "Y", method="tan").model
    data = customers(classes=classes, seed=1)
    weights = np.random.default_rng(0).uniform(0, 3, len(data)) if is_weighted else None
    found = model.evaluate("Y", data, weights=weights, positive="c1")
    chances, truth = model.posterior_batch("Y", data)["Y"], data.Y.str[1].astype(int)
    scores, options = chances[:, 1] if classes == 2 else chances, {"sample_weight": weights}
    assert found.scores == pytest.approx(
        (
            metrics.accuracy_score(truth, chances.argmax(axis=1), **options),
            metrics.log_loss(truth, chances, **options),
            metrics.brier_score_loss(truth, scores, **options),
            metrics.roc_auc_score(truth, scores, multi_class="ovr", **options),
        )
    )
    confusion = metrics.confusion_matrix(truth, chances.argmax(axis=1), **options)
    assert found.confusion == pytest.approx(confusion)
    if not is_weighted:
        curve = calibration_curve(truth == 1, chances[:, 1], n_bins=10)
        assert np.array(found.calibration) == pytest.approx(np.array(curve))


def test_failed_rows_are_counted_and_warned_of(local):
    model = local.register("flu", FLU)
    rows = {"Flu": ["yes", "no", None, "no", "perhaps"], "Cough": ["yes", "no", "no", "loud", "no"]}
    with pytest.warns(UserWarning, match="3 of the 5 rows failed"):
        found = model.evaluate("Flu", rows)
    assert (list(found.errors), found.confusion.sum()) == ([2, 3, 4], 2)
    with pytest.warns(UserWarning, match="2 of the 5"):
        assert model.evaluate("Flu", rows, unknown="blank").blanked == 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "tan"},
        {"learner": "structure", "bins": 4},
        {"learner": "parameters", "edges": [("Y", "Copy")], "bins": 4},
    ],
)
def test_any_learner_cross_validates_and_registers_nothing(local, options):
    found = local.cross_validate(customers(), "Y", folds=3, **options)
    assert found.confusion.sum() == 600
    assert found.log_loss == pytest.approx(np.mean([fold.log_loss for fold in found.folds]))
    assert 0.3 < found.log_loss < 0.5
    assert local.models() == []


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.learn_classifier("m", customers(), "Z"), "no column 'Z'"),
        (lambda c: c.learn_classifier("m", customers(), "Size"), "continuous measurement"),
        (lambda c: c.learn_classifier("m", customers(classes=1), "Y"), "no two different"),
        (lambda c: c.learn_classifier("m", customers()[["Y"]], "Y"), "no column to predict"),
        (lambda c: c.learn_classifier("m", customers()[:0], "Y"), "no rows"),
        (lambda c: c.learn_classifier("m", customers(), "Y", method="svm"), "method is"),
        (lambda c: c.learn_classifier("m", COUNTED, "Y"), "weights="),
        (lambda c: c.cross_validate(customers(4), "Y"), "no more than rows"),
        (lambda c: c.cross_validate(customers(), "Y", learner="forest"), "learner is"),
    ],
)
def test_a_refusal_registers_nothing(local, ask, message):
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        ask(local)
    assert local.models() == []


@pytest.mark.parametrize("weights", [None, [3.0] * 500])
def test_a_bootstrap_is_sure_of_a_collider_and_unsure_of_a_lone_direction(local, weights):
    rng = np.random.default_rng(0)
    a, b, d, noise = rng.random((4, 500)) < [[0.5], [0.5], [0.5], [0.1]]
    data = {"A": a, "B": b, "C": (a | b) ^ noise, "D": d, "E": d ^ (rng.random(500) < 0.1)}
    fit, again = (
        local.learn_structure("m", data, bootstrap=12, seed=1, weights=weights) for _ in range(2)
    )
    assert (fit.strength["A", "C"], fit.strength["E", "D"]) == (1, 1)
    assert fit.strength["A", "E"] < 0.5
    assert fit.direction["A", "C"] > 0.7 > fit.direction["D", "E"] > 0.3
    assert dict(fit.strength) == dict(again.strength)
    assert "100%" in fit.picture().svg
    with pytest.raises(KeyError):
        fit.strength["A", "Z"]


def test_a_table_of_frequencies_validates_as_its_cases_do(local):
    random = np.random.default_rng(0)
    first, second = random.integers(3, size=2_000), random.integers(2, size=2_000)
    chances = 0.1 + 0.15 * first + 0.5 * second
    cases = pd.DataFrame({"A": first, "B": second, "Y": random.random(2_000) < chances})
    counted = cases.value_counts().rename("Freq").reset_index()
    whole, short = (
        local.cross_validate(cases, "Y"),
        local.cross_validate(counted, "Y", weights="Freq"),
    )
    assert short.scores == pytest.approx(whole.scores, abs=0.02)
    assert (short.rows, short.confusion.sum()) == (12, 2_000)
    model = local.learn_classifier("counted", counted, target="Y", weights="Freq").model
    assert model.posterior("Y", {"A": 2, "B": 1})["Y"][True] == pytest.approx(0.9, abs=0.04)
