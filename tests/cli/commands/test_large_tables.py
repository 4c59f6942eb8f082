"""Tables that come in many pieces or files, and go out in either format."""

import datetime
import gzip
import io
import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import beliefd
from beliefd_server import limits
from beliefd_server.data import parquet
from beliefd_server.data.csv import reader
from beliefd_server.examples import MOVING_ROBOT, ROBOT
from tests.cli.running import run

TOP_GIVEN = {("y", "n"): 0.4275 / 0.43, ("y", None): 0.475 / 0.525, (None, "n"): 0.45 / 0.475}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK_CHARACTERS", 12_000)
    monkeypatch.setattr(parquet, "_ROWS_AT_ONCE", 700)


def cases(count, first=0):
    rows = [list(TOP_GIVEN)[at] for at in np.random.default_rng(first).integers(3, size=count)]
    frame = pl.DataFrame(rows, dict.fromkeys("TB", pl.String), orient="row")
    return frame.with_row_index("id", first).cast({"id": pl.Int64})


def save_as(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (frame.write_parquet if path.suffix == ".parquet" else frame.write_csv)(path)
    return path


def load(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    return pl.read_csv(path, infer_schema_length=None)


def scored(source, output, *options):
    outcome = run("score", ROBOT, source, "-t", "X", "-o", output, *options)
    assert outcome.code == 0, outcome.err
    return load(output)


def assert_answers_fit_their_rows(table, count):
    assert table["id"].cast(int).to_list() == list(range(count))
    expected = [TOP_GIVEN[case] for case in table.select("T", "B").rows()]
    np.testing.assert_allclose(table["X=t"].cast(float), expected, atol=1e-12)


@pytest.mark.parametrize("source", ["in.csv", "in.parquet"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("count", [0, 3_000])
def test_either_format_to_either_past_the_limits_of_a_call(
    tmp_path, monkeypatch, source, output, count
):
    monkeypatch.setattr(limits, "MAX_ROWS", 2_000)
    table = scored(save_as(cases(count), tmp_path / source), tmp_path / output)
    assert table.columns == ["id", "T", "B", "X=t", "X=b", "log_evidence", "error"]
    assert_answers_fit_their_rows(table, count)


def test_parquet_keeps_its_types_and_its_text_as_it_is(tmp_path):
    frame = cases(2).with_columns(
        pl.Series("^.*$", ["=1+1", 'a,"b"']),
        day=datetime.date(2020, 1, 2),
        tags=[1, 2],
        ok=True,
        ratio=pl.lit(0.1, pl.Float32),
        T=pl.Series(["y", "odd"], dtype=pl.Enum(["odd", "y"])),
    )
    source = save_as(frame, tmp_path / "in.parquet")
    table = scored(source, tmp_path / "out.parquet", "--allow-errors")
    assert_frame_equal(table[:, : frame.width], frame)
    assert table["X=t"].is_null().to_list() == table["error"].is_not_null().to_list() == [0, 1]
    first, second = scored(source, tmp_path / "out.csv", "--allow-errors").rows()
    assert (first[3:8], second[3]) == (("'=1+1", "2020-01-02", "[1, 2]", True, 0.1), 'a,"b"')


def test_a_folder_is_one_table_in_the_order_of_its_names(tmp_path):
    folder = tmp_path / "rows"
    save_as(cases(5), folder / "part-1.parquet")
    save_as(cases(900, 5).select("B", "T", "id"), folder / "part-2.csv")
    (folder / "part-10.csv.gz").write_bytes(gzip.compress(cases(5, 905).write_csv().encode()))
    for name, text in {"_SUCCESS": "", ".a.crc": "?", "part-3.csv": "", "README.md": "Hi"}.items():
        (folder / name).write_text(text)
    for _ in range(2):  # the second time, the first one's output is in the folder
        assert_answers_fit_their_rows(scored(folder, folder / "out.parquet"), 910)
    assert "README.md" in run("score", ROBOT, folder, "-t", "X", "-o", folder / "out.parquet").err


def test_a_partition_is_evidence(tmp_path):
    for at, (value, b) in enumerate([("__HIVE_DEFAULT_PARTITION__", "n"), ("y", None)]):
        save_as(pl.DataFrame({"id": [at], "B": [b]}), tmp_path / f"rows/T={value}/0.parquet")
    assert_answers_fit_their_rows(scored(tmp_path / "rows", tmp_path / "out.parquet"), 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.csv", "id,T\n1,y\n", "a.csv has the columns 'B'"),
        ("b.csv", "id,T,B\n1,y,n\n2,y\n", "b.csv: line 3 has 2 cells"),
        ("b.csv", "id,T,B\n1,y,n\n2,odd,n\n", "b.csv: row 2: 'T' has no state 'odd'"),
        ("_delta_log/0.json", "{}", "may hold deleted rows"),
    ],
)
def test_a_fault_in_a_folder_names_its_file(tmp_path, name, text, message):
    save_as(cases(3), tmp_path / "a.csv")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    outcome = run("score", ROBOT, tmp_path, "-t", "X")
    assert (outcome.code, message in outcome.err) == (1, True), outcome.err


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("ending", ["1,y\n", "Total,,\n"])
def test_a_late_fault_leaves_the_earlier_output(tmp_path, output, ending):
    (source := tmp_path / "in.csv").write_text(cases(6_000).write_csv() + ending)
    (tmp_path / output).write_text("earlier")
    assert run("score", ROBOT, source, "-t", "X", "-o", tmp_path / output).code == 1
    assert (tmp_path / output).read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
    assert not run("score", ROBOT, source, "-t", "X", "--json").out.endswith("]\n")


@pytest.mark.parametrize("output", ["full.csv", "full.parquet"])
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_an_error(tmp_path, output):
    (tmp_path / output).symlink_to("/dev/full")
    source = save_as(cases(6_000), tmp_path / "in.csv")
    outcome = run("score", ROBOT, source, "-t", "X", "-o", tmp_path / output)
    assert (outcome.code, "No space left" in outcome.err) == (1, True), outcome.err


@pytest.mark.parametrize(("last", "gaps"), [("y,n\n", 0), (",n\ny,\n", 9_000)])
def test_empty_rows_are_judged_by_the_whole_file(tmp_path, last, gaps):
    text = "T,B\ny,n\n" + ",\n" * 9_000 + "y,n\n" * 5_000 + last + ",\n" * 9_000
    (source := tmp_path / "in.csv.gz").write_bytes(gzip.compress(text.encode()))
    table = scored(source, tmp_path / "out.parquet")
    assert table.height == 5_001 + gaps + last.count("\n")
    assert table["T"][1 : 1 + gaps].null_count() == gaps


@pytest.fixture
def gauge(save):
    network = beliefd.Network()
    network.add("Level", ["low", "high"], edges=[0, 1_000, 3_000], table=[0.5, 0.5])
    network.add("Alert", ["no", "yes"], parents=["Level"], table=[[1, 0], [0, 1]])
    return save(network)


def test_marks_between_thousands_show_across_pieces(tmp_path, gauge):
    (source := tmp_path / "in.csv").write_text("Level;n\n" + "85;a\n" * 2_400 + "1.290;a\n" * 3_000)
    assert "a mark between thousands" in run("score", gauge, source, "-t", "Alert").err


def test_many_measurements_read_as_a_few_do(tmp_path, gauge):
    odd = ["1000", "1e3", "999.9", "3000", "-1", "inf", "NA", "", "0"]
    answers = []
    for many in ([], [f"{at}.5" for at in range(600)]):
        source = save_as(pl.DataFrame({"Level": many + odd, "n": 1}), tmp_path / "in.csv")
        rows = run("score", gauge, source, "-t", "Alert", "--json", "--allow-errors").json
        answers.append([(row["Level"], row["Alert=yes"]) for row in rows[len(many) :]])
    assert answers[0] == answers[1]
    assert [answer for _, answer in answers[0][:3]] == [1, 1, 0]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK_CHARACTERS", 2**16)
    peaks = []
    for count in (100, 40_000, 160_000):
        source = save_as(cases(count), tmp_path / "in.csv")
        tracemalloc.start()
        assert run("score", ROBOT, source, "-t", "X", "-o", tmp_path / "out.csv").code == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_parquet_through_a_pipe():
    cases(3).write_parquet(data := io.BytesIO())
    command = [sys.executable, "-m", "beliefd_server.cli", "score", ROBOT, "-", "-t", "X"]
    out = subprocess.run(command, input=data.getvalue(), capture_output=True, check=True).stdout
    assert_answers_fit_their_rows(pl.read_csv(out), 3)


def test_a_reader_that_stops_early_is_no_error_to_report(tmp_path):
    source = save_as(cases(20_000), tmp_path / "in.csv")
    command = [sys.executable, "-m", "beliefd_server.cli", "score", ROBOT, source, "-t", "X"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"id,T,B")
        process.stdout.close()
        assert b"pipe" not in process.stderr.read()


def test_draws_are_the_same_in_either_format(tmp_path):
    paths = [tmp_path / "out.csv", tmp_path / "out.parquet"]
    for path in paths:
        assert run("sample", ROBOT, "-n", 500, "--seed=1", "-o", path).code == 0
    assert_frame_equal(load(paths[0]), load(paths[1]).cast(pl.String))


def test_steps_from_a_folder_are_tracked_as_from_one_file(tmp_path):
    frame = cases(1_500).with_columns(unit=pl.col("id") % 3 + 7)
    save_as(frame[:800], tmp_path / "days/1.parquet")
    save_as(frame[800:], tmp_path / "days/2.parquet")
    pairs = {save_as(frame, tmp_path / "in.csv"): "out.csv", tmp_path / "days": "out.parquet"}
    for source, output in pairs.items():
        command = ["track", MOVING_ROBOT, source, "-t", "X", "-o", tmp_path / output]
        refusal = "one sequence or one each" if source.is_dir() else "fall into groups by 'unit'"
        assert refusal in " ".join(run(*command).err.split())
        assert run(*command, "--by", "unit", "--predict", 1).code == 0
    table = load(tmp_path / "out.parquet")
    assert_frame_equal(load(tmp_path / "out.csv"), table)
    assert table[-3:].select("id", "unit", "step").rows() == [(None, at, 500) for at in (7, 8, 9)]
