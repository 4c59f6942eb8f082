"""A value means the same in learning, in evidence, in a batch and in an answer."""

from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import beliefd
from beliefd import InvalidQueryError
from beliefd_server import examples
from tests.cli.running import run
from tests.client.networks import coin_with_states, flu
from tests.temporal.models import weather

LEVELS = {"x": [1, 2, 3, 4, 5, 6, 7, 8, -999], "y": list("aaaabbbbb")}


@pytest.fixture
def learned(local):
    options = {"edges": [("x", "y")], "bins": {"x": 2}, "blanks": [-999]}
    return local.learn_parameters("learned", LEVELS, **options).model


@pytest.mark.parametrize(
    "index", [[1, 0], ["b", "b"], pd.MultiIndex.from_tuples([(1, 2), (0, 3)])], ids=str
)
def test_answers_keep_the_index_of_their_rows(client, fresh_id, index):
    model, frame = client.register(fresh_id, flu()), pd.DataFrame({"Cough": ["yes", "no"]}, index)
    frame["risk"] = model.posterior_batch("Flu", frame).to_pandas()["Flu=yes"]
    singles = [model.posterior("Flu", {"Cough": each})["Flu"]["yes"] for each in ("yes", "no")]
    assert frame["risk"].tolist() == approx(singles)
    assert model.mpe_batch({"Cough": frame["Cough"]}).to_pandas().index.equals(frame.index)


def test_each_streamed_part_keeps_its_own_index(local, monkeypatch):
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", 2)
    frame, parts = pd.DataFrame({"Cough": ["yes", "no", "often"]}, [7, 5, 3]), []
    local.register("flu", flu()).stream_posteriors("Flu", frame, parts.append, unknown="blank")
    assert [part.to_pandas().index.tolist() for part in parts] == [[7, 5], [3]]
    assert [part.blanked for part in parts] == [{}, {0: ["Cough"]}]


def test_columns_with_their_labels_in_another_order_are_refused(local):
    columns = {"Cough": pd.Series(["yes", "no"]), "Rash": pd.Series(["mild", "None"], [1, 0])}
    with pytest.raises(InvalidQueryError, match="label their rows differently"):
        local.register("flu", flu()).posterior_batch("Flu", columns)


@pytest.mark.parametrize("blank", [-999, -999.0, "-999", " -999.0", "?"], ids=repr)
def test_a_model_remembers_what_meant_a_blank(learned, blank):
    prior, case = learned.posterior("y")["y"], {"x": blank}
    assert prior != approx(learned.posterior("y", {"x": -998})["y"])
    assert learned.posterior("y", case)["y"] == approx(prior)
    assert learned.mpe(case).log_joint == approx(learned.mpe({}).log_joint)
    assert learned.explain_evidence("y", case).impacts == learned.explain_evidence("y", {}).impacts
    batch = learned.posterior_batch("y", {"x": [blank, 0.5, 1.5, 2.5, 3.5]})
    assert (batch["y", "a"][0], batch.errors, batch.blanked) == (approx(prior["a"]), {}, {})
    with pytest.raises(InvalidQueryError):
        learned.posterior("y", do=case)


def test_blanks_are_remembered_in_files_and_by_what_is_learned_next(local, learned, tmp_path):
    pd.DataFrame(LEVELS).astype({"x": float}).to_csv(path := tmp_path / "rows.csv", index=False)
    assert learned.posterior_batch("y", path).log_evidence[-1] == approx(0)
    assert local.learn_parameters("next", path, like=learned).blanks == 1
    fit = local.learn_parameters("next", path, like=learned, fixed="x", blanks=[-1])
    assert fit.model.describe().blanks["x"] == ("-999", "-1")


def test_a_dynamic_model_remembers_blanks_too(local):
    steps = {"Umbrella": ["yes", "n/a", "no"]}
    like = local.register("weather", weather())
    model = local.learn_sequences("m", steps, like=like, blanks="n/a", restarts=0).model
    expected = model.smooth("Rain", {"Umbrella": ["yes", None, "no"]})["Rain"]
    assert model.smooth("Rain", steps)["Rain"] == approx(expected)


def test_an_unknown_value_fails_its_row_or_counts_as_a_blank(client, fresh_id):
    model = client.register(fresh_id, flu())
    rows = {
        "Cough": ["yes", "often", "often", {"yes": -1, "no": 1}],
        "Rash": ["mild", "mild", 7, 7],
    }
    assert list(model.posterior_batch("Flu", rows).errors) == [1, 2, 3]
    batch = model.posterior_batch("Flu", rows, unknown="blank")
    known = {"Cough": ["yes", None, None], "Rash": ["mild", "mild", None]}
    assert batch["Flu"][:3] == approx(model.posterior_batch("Flu", known)["Flu"])
    assert (batch.blanked, list(batch.errors)) == ({1: ["Cough"], 2: ["Cough", "Rash"]}, [3])
    assert batch.to_polars()["blanked"].to_list() == [None, "Cough", "Cough, Rash", None]
    assert model.mpe_batch(rows, unknown="blank").blanked == batch.blanked
    with pytest.raises(InvalidQueryError, match="'error' or 'blank'"):
        model.posterior_batch("Flu", rows, unknown="skip")


def test_score_says_which_values_it_did_without(tmp_path):
    (path := tmp_path / "rows.csv").write_text("Fever,Cough\nhöher,yes\n,yes\n", "cp1252")
    ran = run(
        "score",
        examples.FLU,
        path,
        "-t",
        "Flu",
        "--unknown",
        "blank",
        "--encoding",
        "cp1252",
        "--json",
    )
    assert [row["blanked"] for row in ran.json] == ["Fever", None]
    assert (ran.code, ran.json[0]["Flu=yes"]) == (0, approx(ran.json[1]["Flu=yes"]))


@pytest.mark.parametrize(
    ("states", "key"),
    [(["x", "True"], True), (["x", "TRUE"], np.True_), (["2", "1"], 1.0), (["2.0", "1.0"], 1)],
)
def test_an_answer_takes_the_values_that_evidence_does(local, states, key):
    model = local.register("coin", coin_with_states(states))
    answer = model.posterior("X", {"X": key})
    assert (answer["X"][key], answer["X"].get(key), key in answer["X"]) == (1, 1, True)
    assert answer.standard_error["X"][key] == 0
    assert model.posterior_batch(None, {"X": [key]})["X", key] == [1]
    assert (answer["X"], answer["X"].get("y")) == (dict(zip(states, [0, 1], strict=True)), None)


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_time_is_the_same_in_every_library(local, unit, tmp_path):
    waits = pd.to_timedelta([1, 26], "h").as_unit(unit)
    days = pd.to_datetime(["2024-05-01", "2024-05-02"]).as_unit(unit)
    frame = pd.DataFrame({"wait": waits, "day": days})
    model = local.learn_parameters("m", frame, edges=[]).model
    for wait in (waits[1], waits.to_numpy()[1], timedelta(hours=26)):
        assert model.posterior("wait", {"wait": wait})["wait"][wait] == 1
    for day in (days[1], days.to_numpy()[1]):
        assert model.posterior("day", {"day": day})["day"][day] == 1
    frame[["wait"]].to_parquet(path := tmp_path / "waits.parquet")
    arrays = {name: column.to_numpy() for name, column in frame.items()}
    for rows in (frame, pl.from_pandas(frame), arrays, path):
        assert model.posterior_batch(None, rows)["wait", waits[1]].tolist() == [0, 1]


def test_intervals_of_pandas_keep_their_edges(local):
    ages = list(pd.interval_range(0, 40, 2))
    cpd = SimpleNamespace(
        variable="age", variables=["age"], values=[0.4, 0.6], state_names={"age": ages}
    )
    pgmpy = SimpleNamespace(cpds=[cpd], nodes=lambda: ["age"], predecessors=lambda _: [])
    model = local.register("ages", beliefd.Network.from_pgmpy(pgmpy))
    assert [model.posterior("age", {"age": age})["age"][ages[0]] for age in (20, 20.5)] == [1, 0]


def test_a_files_content_is_not_taken_for_its_path(client, fresh_id):
    model = client.register(fresh_id, flu())
    for text in (model.export("json").decode(), '{"variables": []}', model.export("bif").decode()):
        with pytest.raises(beliefd.InvalidModelError, match="content"):
            client.register(fresh_id, text)
    with pytest.raises(InvalidQueryError, match="a table's content"):
        model.posterior_batch("Flu", "Cough\nyes\n")


def test_a_slip_in_a_heading_does_not_take_its_findings_away(local):
    names = ["capital-gain", "Fever", "Height", "Sensor 1", "Dose 1.5", "Cough"]
    model = local.learn_parameters("m", dict.fromkeys(names, ("a", "b")), edges=[]).model
    for slip in ("capital.gain", "Capital_Gain", "Fevr", "Feaver", "Fveer", "sensor1"):
        with pytest.raises(InvalidQueryError, match=f"'{slip}' is no variable, but"):
            model.posterior_batch(None, {"Cough": ["a"], slip: ["a"]})
    others = ["Weight", "Sensor 2", "Sensor 11", "Dose 15", "Fever2", "Fever before", "Cuogh"]
    assert (
        model.posterior_batch(None, {name: ["a"] for name in ["Cough", *others]}).ignored == others
    )


def test_rows_of_likelihoods_and_sets_are_answered_as_single_queries_are(local):
    model = local.register("flu", flu())
    coughs = [{"yes": 8, "no": 2}, {"yes": 1e-300, "no": 1e300}, {"yes", "no"}, "no", None]
    rows = [{"Cough": each, "Rash": rash} for each in coughs for rash in ("mild", {"None", "mild"})]
    batch, best = model.posterior_batch("Flu", rows, conflict=True), model.mpe_batch(rows)
    for at, row in enumerate(rows):
        single = model.explain_evidence("Flu", row)
        assert batch["Flu", "yes"][at] == approx(model.posterior("Flu", row)["Flu"]["yes"])
        assert batch.log_evidence[at] == approx(single.log_evidence)
        assert batch.conflict[at] == approx(single.conflict, abs=1e-9)
        assert best.log_joint[at] == approx(model.mpe(row).log_joint)
