"""Rows with readings and blanks, against the dense reference."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import beliefd
from beliefd_server.engine.continuous import patterns, rows
from tests.continuous.reference import Reference
from tests.continuous.test_models import fever
from tests.continuous.test_queries import switched


@pytest.mark.parametrize("route", ["together", "parted", "singly"])
@pytest.mark.parametrize("seed", range(5))
def test_rows_match_the_reference(local, monkeypatch, seed, route):
    if route == "parted":
        monkeypatch.setattr(patterns, "_NS_PER_BLOCK", 0)
    if route == "singly":
        monkeypatch.setattr(rows, "_LARGEST_JOINT", 0)
    reference = Reference(seed, discrete=3 * bool(seed))
    do = {"X1": 0.5, "D1": "s1"} if seed == 3 else {}
    cases = [reference.findings(0.5) | {"X4": 1.0} for _ in range(12)]
    cases = [{name: case[name] for name in case.keys() - do.keys()} for case in cases]
    if seed == 2:
        cases[0]["D0"] = {f"s{at}": 0.5 + at for at in range(reference.sizes["D0"])}
    batch = local.register("m", reference.network()).posterior_batch(None, cases, do=do)
    assert not batch.errors
    for row, case in enumerate(cases):
        expected = reference.answer(case, do)
        assert batch.log_evidence[row] == approx(expected.log_evidence, abs=1e-9)
        for name in reference.sizes:
            assert batch[name][row] == approx(expected.joint([name]), abs=1e-10)
        for name in reference.gaussians:
            found = batch[name].mean[row], batch[name].variance[row]
            assert found == approx((expected.mean(name), expected.covariance(name, name)), abs=1e-8)


def test_every_kind_of_table_gives_the_same_answers(local, tmp_path):
    model = local.register("m", fever())
    frame = model.sample(700, seed=1).to_pandas().set_axis(range(5, 705))
    frame.loc[::7, "Temp"] = np.nan
    frame.to_csv(tmp_path / "plain.csv", index=False)
    frame.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    other = pl.DataFrame({name: frame[name].to_numpy() for name in ("Temp", "Age")}).fill_nan(None)
    other.write_parquet(tmp_path / "table.parquet")
    expected = model.posterior_batch("Flu", frame)
    single = model.posterior("Flu", dict(frame.iloc[300][["Temp", "Age"]]))
    assert expected["Flu", "yes"][300] == approx(single["Flu"]["yes"])
    for table in (other, frame.to_dict("records"), frame.convert_dtypes(), *tmp_path.iterdir()):
        assert model.posterior_batch("Flu", table)["Flu"] == approx(expected["Flu"])
    answers = model.posterior_batch("Temp", frame).to_pandas()
    assert list(answers) == ["Temp.mean", "Temp.variance", "log_evidence"]
    assert answers.index.equals(frame.index)


def test_a_bad_reading_fails_its_row_alone(local):
    model, table = local.register("m", fever()), {"Temp": [38, math.inf, "hot", math.nan, "", 1e4]}
    batch = model.posterior_batch("Flu", table)
    assert "finite" in str(batch.errors[1]) and "'hot' is not a number" in str(batch.errors[2])
    assert batch["Flu", "yes"][3:] == approx([0.1, 0.1, 1])
    assert np.isfinite(batch.log_evidence[5])
    lenient = model.posterior_batch("Flu", table, unknown="blank")
    assert (list(lenient.errors), lenient.blanked) == ([1], {2: ["Temp"]})
    many = np.append(np.linspace(36, 40, 500), -np.inf)
    assert list(model.posterior_batch("Flu", pd.DataFrame({"Temp": many})).errors) == [500]


def test_a_row_that_breaks_an_exact_relation_names_it(local):
    model = local.register("m", fever().add_gaussian("Months", ["Age"], 0, [12], 0))
    batch = model.posterior_batch("Temp", {"Age": [2, 2], "Months": [24, 25]})
    assert (list(batch.errors), batch.errors[1].findings) == ([1], ("Age", "Months"))


def test_only_the_row_with_too_large_a_mixture_is_refused(local):
    everything = {f"X{at}": 1.0 for at in range(24)}
    cases = [{"X0": 1.0}, everything, everything | {"Hub": 0.0}]
    batch = local.register("m", switched(24)).posterior_batch("D0", cases)
    assert list(batch.errors) == [1] and isinstance(batch.errors[1], beliefd.QueryTooLargeError)
    assert batch["D0", "a"][[0, 2]] == approx([0.5, 0.5])


def test_conflicts_are_those_of_single_cases(local):
    model, case = local.register("m", fever()), {"Temp": 36.5, "Age": 70, "Flu": "yes"}
    batch = model.posterior_batch(None, [case, {"Age": 3}], conflict=True)
    assert batch.conflict == approx([model.explain_evidence("Flu", case).conflict, 0])


def test_a_diff_finds_the_row_whose_mean_moves_most(local):
    for weight in (1, 2):
        net = beliefd.Network().add_gaussian("X", variance=1)
        local.register("m", net.add_gaussian("Y", ["X"], 0, [weight], 1))
    [move, _] = local.diff("m@1", "m@2", rows={"X": [1.0, -3.0, 0.0]}, targets="Y").cases
    assert (move.row, move.before, move.after) == (1, -3, -6)
