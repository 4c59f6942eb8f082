"""Continuous variables on the command line, and their errors through a server."""

import io

import pandas as pd
import pytest
from pytest import approx

import beliefd
from tests.cli.running import run
from tests.continuous.test_models import fever
from tests.continuous.test_queries import switched


@pytest.fixture
def model(local, tmp_path):
    (path := tmp_path / "fever.net").write_bytes(local.register("m", fever()).export("net"))
    return path


def test_a_posterior_and_its_explanation(model):
    assert "40 ± 10" in run("posterior", model, "Age").out
    temp = run("posterior", model, "Temp", "-e", "Age=70", "--json").json["posterior"]["Temp"]
    assert (temp["mean"], len(temp["components"])) == (approx(36.81), 2)
    assert "without Age" in run("explain", model, "Temp", "-e", "Age=70").out
    impact = run("explain", model, "Temp", "-e", "Age=70", "--json").json["impacts"][0]
    assert impact["without"]["mean"] == approx(36.78)


def test_draws_are_scored_and_learned_from(model, tmp_path):
    data, learned = tmp_path / "data.csv", tmp_path / "learned.json"
    assert run("sample", model, "-n", 2_000, "--seed", 1, "-o", data).code == 0
    scored = pd.read_csv(io.StringIO(run("score", model, data, "-t", "Age").out))
    assert scored["Age.variance"].max() == approx(100)
    fit = run("learn", data, "--continuous", "all", "-o", learned, "--json").json
    assert ["Flu", "Temp"] in fit["edges"]
    test = run("test-independence", data, "Flu", "Temp", "--continuous", "Temp", "--json").json
    assert test["p_value"] < 1e-10


def test_readings_are_tracked(local, tmp_path):
    net = fever().add_transition("Flu", ["Flu"], [[0.9, 0.1], [0.2, 0.8]])
    (model := tmp_path / "course.json").write_bytes(local.register("m", net).export("json"))
    (data := tmp_path / "steps.csv").write_text("Temp\n36.5\n39.25\n")
    found = pd.read_csv(io.StringIO(run("track", model, data, "-t", "Flu", "-t", "Age").out))
    assert found["Flu=yes"].round().tolist() == [0, 1] and found["Age.mean"][1] > 40


def test_errors_keep_their_types_through_a_server(shared_server):
    with shared_server.client() as client:
        model = client.register("continuous-errors", switched(24))
        with pytest.raises(beliefd.InvalidQueryError, match="not a number"):
            model.posterior("Hub", {"X0": "high"})
        with pytest.raises(beliefd.QueryTooLargeError, match="normals"):
            model.posterior("Hub", {f"X{at}": 0.5 for at in range(24)})
