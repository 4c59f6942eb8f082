import csv
import io
from math import log

import polars
import pytest

import beliefd
from beliefd_server.examples import ROBOT
from tests.cli.running import run

TOP_GIVEN = {("y", "n"): 0.4275 / 0.43, ("y", ""): 0.475 / 0.525, ("", "n"): 0.45 / 0.475}


@pytest.fixture
def score(tmp_path):
    def score(text, *options, model=ROBOT, target="X"):
        (path := tmp_path / "rows.csv").write_text(text, encoding="utf-8", newline="")
        return run("score", model, path, "--target", target, *options)

    return score


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_other_columns_are_kept_and_the_targets_own_is_no_evidence(score):
    outcome = score('id,T,note,B,X\n007,y,"a, b",n,b\n1.50,y,NA,,b\n')
    first, second = rows_of(outcome.out)
    assert list(first) == ["id", "T", "note", "B", "X", "X=t", "X=b", "log_evidence", "error"]
    assert [first["id"], first["note"], second["id"], second["note"]] == [
        "007",
        "a, b",
        "1.50",
        "NA",
    ]
    assert float(first["X=t"]) == pytest.approx(TOP_GIVEN["y", "n"], abs=1e-12)
    assert float(second["log_evidence"]) == pytest.approx(log(0.525), abs=1e-12)
    assert outcome.code == 0
    assert "note: not used as evidence: id, note, X\n" in outcome.err


@pytest.mark.parametrize(("options", "code"), [([], 1), (["--allow-errors"], 0)])
def test_a_failed_row_is_kept_with_its_reason(score, options, code):
    outcome = score("T,B\ny,n\nmaybe,n\ny,n\n", *options)
    rows = rows_of(outcome.out)
    assert [bool(row["X=t"]) for row in rows] == [True, False, True]
    assert "no state 'maybe'" in rows[1]["error"]
    assert "row 2: 'T' has no state 'maybe'" in outcome.err
    assert outcome.code == code


def test_no_cell_is_a_formula(score, with_states):
    model = with_states({"=X": ["a", "b"], "T": ["+", "-"]})
    out = score("T,@note\n+,=1+1\n-,-2.5\n", model=model, target="=X").out
    header, first, second = csv.reader(io.StringIO(out))
    assert header[:3] == ["T", "'@note", "'=X=a"]
    assert (first[:2], second[:2]) == (["+", "'=1+1"], ["-", "-2.5"])


def test_a_file_saved_by_a_spreadsheet_scores_the_same(score):
    saved = "\ufeffSensor log;\r\n;\r\nT;B\r\ny;n\r\ny;\r\n;\r\n"
    assert score(saved).out == score("T,B\ny,n\ny,\n").out != ""


def test_scoring_a_file_in_place_twice_loses_no_column(score, tmp_path):
    path = tmp_path / "rows.csv"
    summary = score("T,B\ny,n\n", "-o", path, "--json").json
    assert (summary["rows"], summary["failed"]) == (1, 0)
    [row] = rows_of(score(path.read_text(), "--do", "T=y").out)
    assert float(row["X=t"]) == pytest.approx(TOP_GIVEN["y", "n"])
    assert float(row["X=t_"]) == pytest.approx(TOP_GIVEN["", "n"])


def test_a_file_with_no_usable_column_is_an_error_and_writes_nothing(score, tmp_path):
    outcome = score("X,colour\nt,red\n", "-o", tmp_path / "out.csv")
    assert outcome.code == 1
    assert "no column can be used as evidence" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_csv_is_never_written_under_another_formats_name(score, tmp_path):
    assert "the output is CSV" in score("T,B\ny,n\n", "-o", tmp_path / "out.xlsx").err


def test_a_header_alone_gives_a_header(score):
    assert score("T,B\n").out == "T,B,X=t,X=b,log_evidence,error\n"
    assert score("T,B\n", "--json").json == []


def test_rows_as_json(score):
    good, bad = score("T,B\ny,\n?!,n\n", "--json", "--allow-errors").json
    assert (good["X=t"], good["error"]) == (pytest.approx(TOP_GIVEN["y", ""]), None)
    assert (bad["T"], bad["X=t"]) == ("?!", None)


def test_many_measurements_from_parquet(save, tmp_path):
    network = beliefd.Network()
    network.add("Level", ["low", "high"], edges=[0, 1_000, 3_000], table=[0.5, 0.5])
    network.add("Alert", ["no", "yes"], parents=["Level"], table=[[1, 0], [0, 1]])
    polars.DataFrame({"Level": range(3_000)}).write_parquet(path := tmp_path / "rows.parquet")
    rows = rows_of(run("score", save(network), path, "-t", "Alert").out)
    assert [float(row["Alert=yes"]) for row in rows] == [0] * 1_000 + [1] * 2_000


@pytest.mark.usefixtures("on_server")
def test_rows_stay_beside_their_answers_across_many_parts(score):
    run("register", ROBOT, "--id", "cli-score")
    cases = list(TOP_GIVEN) * 50_000
    cases[140_000] = ("y", "broken")
    text = "".join(f"case {at},{t},{b}\n" for at, (t, b) in enumerate(cases))
    outcome = score("id,T,B\n" + text, model="cli-score")
    table = polars.read_csv(outcome.out.encode(), infer_schema_length=None)
    assert table["id"].to_list() == [f"case {at}" for at in range(len(cases))]
    expected = polars.Series([TOP_GIVEN.get(case, -1.0) for case in cases])
    assert (table["X=t"].fill_null(-1) - expected).abs().max() < 1e-12
    assert table["error"].is_not_null().arg_true().to_list() == [140_000]
    assert "row 140,001: " in outcome.err
