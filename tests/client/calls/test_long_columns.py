"""A long column reads as a short one does."""

import numpy as np
import pandas as pd
import pytest

import beliefd
from beliefd.display.picture import draw


@pytest.fixture
def gauge(local):
    levels = np.random.default_rng(0).uniform(0, 4, 400).round(3)
    rows = {"x": [*levels, 2.5], "y": [*np.where(levels > 2, "a", "b"), "a"]}
    return local.learn_parameters("m", rows, edges=[("x", "y")], bins={"x": 4}, blanks=[2.5]).model


def test_a_late_none_shows_that_pandas_lost_no_state(local):
    network = beliefd.Network()
    network.add("Rash", ["None", "mild"], table=[0.75, 0.25])
    model = local.register("rash", network)
    rows = pd.DataFrame({"Rash": [np.nan, *["mild"] * 70_000, "None"]})
    assert model.posterior_batch(None, rows)["Rash", "None"][[0, -1]] == pytest.approx([0.75, 1])
    with pytest.raises(beliefd.InvalidQueryError, match="has NaN but never"):
        model.posterior_batch(None, rows[:-1])


def test_measurements_fall_in_the_bins_of_single_queries(local, gauge):
    network = beliefd.Network()
    network.add("x", ["top", "point", "low"], edges=[4, 2, 2, 0], table=[0.5, 0.3, 0.2])
    numbers = [*np.linspace(-1, 5, 241), np.nan, np.inf, 2.5, 2.0]
    for model in (gauge, local.register("descending", network)):
        batch = model.posterior_batch(None, {"x": np.array(numbers)})
        for row, number in enumerate(numbers):
            try:
                alone = list(model.posterior("x", {"x": number})["x"].values())
                assert batch["x"][row] == pytest.approx(alone)
            except beliefd.InvalidQueryError as error:
                assert str(batch.errors[row]).split()[:3] == str(error).split()[:3]


@pytest.mark.parametrize("blank", [2.5, "2.50", "?"])
def test_a_picture_shows_no_finding_for_a_blank(gauge, blank):
    assert draw(gauge, {"x": blank}) == draw(gauge) != draw(gauge, {"x": 2.6})
