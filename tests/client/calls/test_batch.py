from math import log

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import beliefd
from beliefd_server import limits
from tests import oracle
from tests.client.networks import coin_with_states, flu

COLUMNS = {"Cough": ["yes", None, "no", "yes"], "Rash": [None, "mild", "None", "None"]}
FLU = [1 / 3, 1, 0.005 / 0.725, 0.2]


def in_file(path, write):
    write(pl.DataFrame(COLUMNS), path)
    return path


FORMS = {
    "lists": lambda _: COLUMNS,
    "arrays": lambda _: {name: np.array(cells) for name, cells in COLUMNS.items()},
    "records": lambda _: pl.DataFrame(COLUMNS).to_dicts(),
    "sparse records": lambda _: (
        {name: cell for name, cell in row.items() if cell}
        for row in pl.DataFrame(COLUMNS).to_dicts()
    ),
    "pandas": lambda _: pd.DataFrame(COLUMNS, index=[3, 1, 1, 0]),
    "pandas objects": lambda _: pd.DataFrame(COLUMNS, dtype=object),
    "pandas strings": lambda _: pd.DataFrame(COLUMNS, dtype="string"),
    "pandas categories": lambda _: pd.DataFrame(COLUMNS, dtype="category"),
    "polars": lambda _: pl.DataFrame(COLUMNS),
    "polars lazy": lambda _: pl.LazyFrame(COLUMNS),
    "polars categories": lambda _: pl.DataFrame(COLUMNS).cast(pl.Categorical),
    "polars enums": lambda _: pl.DataFrame(COLUMNS).cast(
        pl.Enum(["unused", "no", "yes", "mild", "None"])
    ),
    "arrow": lambda _: pa.table(COLUMNS),
    "arrow dictionaries": lambda _: pa.table(pd.DataFrame(COLUMNS, dtype="category")),
    "csv": lambda folder: in_file(folder / "rows.csv", pl.DataFrame.write_csv),
    "parquet": lambda folder: str(in_file(folder / "rows.parquet", pl.DataFrame.write_parquet)),
}


@pytest.mark.parametrize("piece_rows", [1, 3, 100])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_rows(local, form, piece_rows, tmp_path, monkeypatch):
    if form in ("pandas", "pandas strings"):  # their NaN needs a "None" in its piece, or before
        piece_rows = max(piece_rows, 3)
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", piece_rows)
    batch = local.register("flu", flu()).posterior_batch("Flu", FORMS[form](tmp_path))
    assert batch["Flu", "yes"] == approx(FLU)
    assert (batch.errors, batch.ignored, batch.version) == ({}, [], 1)


@pytest.mark.parametrize(
    "column",
    [
        [1, 2, None],
        [1.0, "2", float("nan")],
        ["1", "2", ""],
        np.array([1, 2, np.nan], np.float32),
        np.ma.array([1, 2, 1], mask=[0, 0, 1]),
        pd.Series([1, 2, None]),
        pd.Series([1, 2, None], dtype="Int64"),
        pd.Categorical([1, 2, None]),
        pd.Categorical([1, 2, None], categories=range(-123, 3)),
        pd.Categorical([1, 2, None], categories=range(20_000)),
        pl.Series([1, 2, None]),
        pl.Series([1, 2, float("nan")], dtype=pl.Float32),
        pa.chunked_array([[1], [2, None]]),
    ],
    ids=lambda column: f"{type(column).__name__}-{getattr(column, 'dtype', '')}",
)
def test_numbers_are_names_in_every_kind_of_column(local, column):
    batch = local.register("coin", coin_with_states(["2", "1"])).posterior_batch("Y", {"X": column})
    assert batch["Y", "at1"] == approx([1, 0, 0.5])


@pytest.mark.parametrize("kind", [list, pd.Series, pl.Series, pa.array])
def test_a_column_of_blanks(local, kind):
    batch = local.register("flu", flu()).posterior_batch("Flu", {"Cough": kind([None, None])})
    assert batch["Flu", "yes"] == approx([0.1, 0.1])


@pytest.mark.parametrize("kind", [list, pd.Series])
def test_true_is_not_one(local, kind):
    model = local.register("coin", coin_with_states(["1", "True"]))
    assert model.posterior_batch("Y", {"X": kind([1, True, 1.0])})["Y", "at1"] == approx([0, 1, 0])


@pytest.mark.parametrize("edges", [[0, 10, 20, 300], [300, 20, 10, 0]])
def test_measurements_select_intervals_as_in_single_queries(local, edges):
    model = local.register("coin", coin_with_states(["a", "b", "c"], edges))
    numbers = np.r_[-1, 301, np.inf, edges, np.random.default_rng(0).uniform(0, 30, 300)]
    batch = model.posterior_batch("Y", {"X": numbers})
    assert list(batch.errors) == [0, 1, 2]
    singles = [list(model.posterior("Y", {"X": each})["Y"].values()) for each in numbers[3:]]
    assert batch["Y"][3:] == approx(np.array(singles))


@pytest.mark.parametrize("seed", range(8))
def test_each_row_equals_its_single_query(model_of, seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng)
    model = model_of(network)
    rows = [oracle.random_evidence(rng, network) for _ in range(150)]
    rows[7] = rows[7] | {"V0": "unheard of"}
    batch, explained = model.posterior_batch(None, rows), model.mpe_batch(rows)
    for at, row in enumerate(rows):
        try:
            single = model.posterior(None, row)
        except beliefd.BeliefdError as error:
            assert type(batch.errors[at]) is type(explained.errors[at]) is type(error)
            assert np.isnan(
                [*batch["V0"][at], batch.log_evidence[at], explained.log_joint[at]]
            ).all()
            assert explained["V0"][at] is None
            continue
        assert at not in batch.errors
        assert batch.log_evidence[at] == approx(single.log_evidence)
        assert all(batch[name][at] == approx(list(single[name].values())) for name in single)
        assert explained.log_joint[at] == approx(model.mpe(row).log_joint)
        states = tuple(int(state[1:]) for state in explained.assignment(at).values())
        assert log(oracle.full_joint(network, row)[states]) == approx(explained.log_joint[at])


def test_many_pieces_keep_their_order_and_their_errors(client, fresh_id):
    count = 200_000
    coughs = np.random.default_rng(1).integers(-1, 2, count)
    frame = pd.DataFrame({"Cough": pd.Categorical.from_codes(coughs, ["no", "yes", "maybe"])})
    frame["Flu"], frame["case"] = "no", np.arange(count)
    frame.loc[150_000, "Cough"] = "maybe"
    reports = []
    batch = client.register(fresh_id, flu()).posterior_batch(
        ["Flu"], frame, progress=lambda *report: reports.append(report)
    )
    expected = np.array([0.01 / 0.73, 1 / 3, 0.1])[coughs]
    expected[150_000] = np.nan
    np.testing.assert_allclose(batch["Flu", "yes"], expected, atol=1e-12)
    assert list(batch.errors) == [150_000]
    assert "'maybe'" in str(batch.errors[150_000])
    assert batch.ignored == ["Flu", "case"]
    assert len(reports) > 3
    assert reports[-1] == (count, count)


def test_streamed_parts_add_up_to_the_batch(local, monkeypatch):
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", 2)
    parts = []
    rows = {"Cough": ["yes", "no", None, "maybe", "yes"]}
    local.register("flu", flu()).stream_posteriors("Flu", rows, parts.append)
    assert [(part.start, list(part.errors)) for part in parts] == [(0, []), (2, [1]), (4, [])]
    assert parts[2]["Flu", "yes"] == approx([1 / 3])


def test_long_texts_are_cut_into_messages_that_fit(shared_server, fresh_id):
    notes = [f"{at:2000}" for at in range(3_000)]
    with shared_server.client() as client:
        model = client.register(fresh_id, flu())
        batch = model.posterior_batch("Flu", {"Cough": ["yes"] * 3_000, "notes": notes})
        assert batch["Flu", "yes"] == approx(1 / 3)
        with pytest.raises(beliefd.QueryTooLargeError, match="'notes'"):
            model.posterior_batch("Flu", [{"Cough": "yes", "notes": "x" * 2**22}])


def test_an_intervention_holds_in_every_row(local):
    model = local.register("flu", flu())
    batch = model.posterior_batch("Flu", COLUMNS, do={"Cough": "yes"})
    assert batch["Flu", "yes"] == approx([0.1, 1, 0.05 / 0.95, 0.05 / 0.95])
    assert batch.ignored == ["Cough"]
    assert model.mpe_batch(COLUMNS, do={"Flu": "yes"})["Flu"] == ["yes"] * 4


def test_a_state_that_pandas_read_as_nan_is_not_taken_for_a_blank(local, tmp_path):
    model = local.register("flu", flu())
    frame = pd.read_csv(FORMS["csv"](tmp_path))
    with pytest.raises(beliefd.InvalidQueryError, match=r"'Rash' has NaN but never .*'None'"):
        model.posterior_batch("Flu", frame)
    assert model.posterior_batch("Flu", frame[:2].fillna(""))["Flu", "yes"] == approx(FLU[:2])


def test_no_rows_give_no_answers(local):
    model = local.register("flu", flu())
    assert model.posterior_batch("Rash", [])["Rash"].shape == (0, 3)
    assert model.mpe_batch(pd.DataFrame(COLUMNS)[:0]).to_polars().shape == (0, 4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"Flu": ["yes"], "Couhg": ["no"]}, "no column can be used"),
        ([{}], "no columns"),
        ({"Cough": "yes"}, "single case in a list"),
        ({"Cough": ["yes"], "Rash": []}, "has 0 rows"),
        ({"Cough": ["yes"], "cough": ["no"]}, "both mean"),
        (pd.DataFrame([["yes", "no"]], columns=["Cough"] * 2), "two columns"),
        ([["yes"]], "one row is a list"),
        (7, "got int"),
    ],
)
def test_mistakes_are_named(local, rows, message):
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        local.register("flu", flu()).posterior_batch("Flu", rows)


def test_rows_past_the_limit_are_refused(local, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(beliefd.QueryTooLargeError, match="too many rows"):
        local.register("flu", flu()).mpe_batch(COLUMNS)


def test_batches_convert_to_frames_and_serve_as_rows(local):
    model = local.register("flu", flu())
    rows = {"Rash": ["mild", "odd"]}
    frame = model.posterior_batch("Flu", rows).to_polars()
    assert frame.columns == ["Flu=no", "Flu=yes", "log_evidence", "error"]
    assert frame["error"].is_null().to_list() == [True, False]
    explained = model.mpe_batch(rows)
    assert explained.to_pandas()["Cough"].dtype == "category"
    assert (explained["Cough"] == "yes").tolist() == [True, False]
    again = model.posterior_batch("Flu", {"Cough": explained["Cough"]})
    assert again["Flu", "yes"] == approx([1 / 3, 0.1])


def test_a_column_of_the_answer_is_named_as_in_evidence(local):
    model = local.register("coin", coin_with_states(["FALSE", "TRUE", "ab", "AB"]))
    batch = model.posterior_batch("X", {"Y": ["at1", "at3"]})
    assert (batch["X", True].tolist(), batch["X", "AB"].tolist()) == ([1, 0], [0, 1])
    with pytest.raises(KeyError, match="'Ab' is not in this answer"):
        batch["X", "Ab"]
