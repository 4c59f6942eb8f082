import os
from pathlib import Path

import pytest

from beliefd_server.formats import read_network
from tests.cli.running import run
from tests.learning.samples import LAWN, LAWN_EDGES, draw, write_csv

GIVEN_GRAPH = [word for parent, child in LAWN_EDGES for word in ("--edge", f"{parent}:{child}")]


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "garden.csv", draw(LAWN, 3_000, blanks=0.05))


def test_a_file_becomes_a_model_file_with_no_server(data, tmp_path):
    outcome = run("learn", data, "-o", tmp_path / "m.bif", "--tier", "Cloudy", "--tier", "Rain,Wet")
    lines = outcome.out.splitlines()
    assert {"Cloudy -> Rain", "Rain -> Wet", f"wrote {tmp_path / 'm.bif'}"} < set(lines)
    assert sum(" -- " in line for line in lines) == 1
    assert read_network(tmp_path / "m.bif").variables[3].parents == ("Rain", "Sprinkler")


def test_a_file_is_registered_under_its_stem(data, shared_server):
    address = ("--address", shared_server.address)
    found = run("learn", data, "--method", "pc", "--json", *address).json
    assert (found["model"], found["version"], found["rows"]) == ("garden", 1, 3_000)
    again = run("learn", data, "--like", "garden", "--pseudo-count", 5, *address)
    assert again.out.endswith("registered garden@2\n")
    ranked = run("compare", data, "garden@2", "garden@1", "--json", *address).json
    assert [each["model"] for each in ranked] == ["garden@1", "garden@2"]


def test_model_files_can_be_refitted_and_compared(data, tmp_path):
    true, hidden, refit = (tmp_path / f"{name}.json" for name in ("true", "hidden", "refit"))
    run("learn", data, *GIVEN_GRAPH, "-o", true)
    options = ("--edge", "H->Rain", "--latent", "H=dry,humid", "--restarts", 0)
    assert run("learn", data, *options, "-o", hidden, "--json").json["hidden"] == ["H"]
    assert run("learn", data, "--like", true, "--fixed", "Wet,Slip", "-o", refit).code == 0
    assert run("compare", data, hidden, refit).out.splitlines()[1].startswith(str(refit))


def test_columns_are_read_as_the_options_say(tmp_path):
    columns = {"id": range(4), "age": [5, 20, 70, "n/a"], "size": list("SLSL"), "pay": range(4)}
    options = ["--ignore", "id", "--bins", "age=18,", "--bins", "pay=2", "--blanks", "n/a"]
    options += ["--states", 'size=S,"M,L",L', "-o", tmp_path / "m.json"]
    assert run("learn", write_csv(tmp_path / "rows.csv", columns), *options).code == 0
    assert [each.states for each in read_network(tmp_path / "m.json").variables] == [
        ("(-inf, 18)", "[18, inf)"),
        ("S", "M,L", "L"),
        ("(-inf, 2)", "[2, inf)"),
    ]


def test_independence_is_tested_on_a_file(data):
    found = run("test-independence", data, "Rain", "Slip", "--given", "Wet", "--json").json
    assert found["degrees_of_freedom"] == 4
    assert found["p_value"] > 0.01


@pytest.mark.parametrize(
    "options",
    [
        ("--edge", "Rain-"),
        ("--edge", "Rain:Wet", "--method", "pc"),
        ("--bins", "Rain"),
        ("--states", "Rain"),
        ("--like", "folder/model.bif"),
    ],
)
def test_mistaken_options_are_usage_errors(data, options, shared_server):
    assert run("learn", data, *options, "--address", shared_server.address).code == 2


@pytest.mark.parametrize("output", ["model.txt", "nowhere/model.bif"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(data, tmp_path, output):
    assert run("learn", data, "--restarts", 2**31, "-o", tmp_path / output).code == 2


@pytest.mark.parametrize("words", [("learn", "--like"), ("compare",)])
def test_a_missing_model_file_is_named_as_such(data, words, shared_server):
    outcome = run(words[0], data, *words[1:], "absent.bif", "--address", shared_server.address)
    assert "there is no file 'absent.bif' here" in outcome.err


def test_the_data_is_never_overwritten(data):
    before = data.read_bytes()
    assert run("learn", data, "-o", data).code == 2
    assert data.read_bytes() == before


@pytest.mark.skipif("BELIEFD_CORPUS" not in os.environ, reason="needs BELIEFD_CORPUS")
@pytest.mark.parametrize("method", ["search", "pc"])
@pytest.mark.parametrize(
    ("name", "options", "target", "state", "raises", "lowers"),
    [
        ("titanic.csv", (), "Survived", "True", "Gender=Female", "Gender=Male"),
        ("sachs.tsv", (), "mek", "3", "raf=3", "raf=1"),
        ("census.csv", ("--bins", 4), "income", "1", "capital-gain=12345", "capital-gain=0"),
        (
            "house-votes-84.csv",
            (),
            "Name",
            "democrat",
            "physician-fee-freeze=n",
            "physician-fee-freeze=y",
        ),
    ],
)
def test_real_data_becomes_a_model_that_answers(
    tmp_path, method, name, options, target, state, raises, lowers
):
    data, model = Path(os.environ["BELIEFD_CORPUS"], "data", name), tmp_path / "model.json"
    assert run("learn", data, "--method", method, *options, "-o", model, "--json").json["converged"]
    assert all("?" not in each.states for each in read_network(model).variables)
    high, low = (
        run("posterior", model, target, "-e", finding, "--json").json["posterior"][target][state]
        for finding in (raises, lowers)
    )
    assert high > low + 0.3
