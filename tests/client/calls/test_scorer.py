"""A scorer: one version's answers beside a table's own columns, in any process."""

import asyncio
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import beliefd

ROWS = {"error": [7, 8, 9], "Wet": ["yes", "damp", None]}
TABLES = {
    "pandas": lambda rows: pd.DataFrame(rows, index=[5, 5, 0]),
    "polars": pl.DataFrame,
    "arrow table": pa.table,
    "arrow batch": pa.record_batch,
}


def lawn(rain):
    network = beliefd.Network()
    network.add("Rain", ["yes", "no"], table=[rain, 1 - rain])
    network.add("Wet", ["yes", "no"], parents=["Rain"], table=[[0.9, 0.1], [0.1, 0.9]])
    return network


def as_arrow(table):
    is_pandas = isinstance(table, pd.DataFrame)
    return pa.Table.from_pandas(table, preserve_index=False) if is_pandas else pa.table(table)


def risks(scorer):
    return scorer(pl.DataFrame({"Wet": ["yes"]}))["Rain=yes"].to_list()


@pytest.mark.parametrize("kind", TABLES)
def test_every_table_gains_the_same_columns_in_its_own_library(local, kind):
    scorer = local.register("lawn", lawn(0.5)).scorer("Rain")
    table = TABLES[kind](ROWS)
    scored = scorer(table)
    assert type(scored) is type(table)
    found = as_arrow(scored).to_pydict()
    assert list(found) == ["error", "Wet", "Rain=yes", "Rain=no", "log_evidence", "error_"]
    assert found["Rain=yes"] == [pytest.approx(0.9), None, pytest.approx(0.5)]
    assert [bool(error) for error in found["error_"]] == [False, True, False]
    assert as_arrow(table).to_pydict() == ROWS
    for part in (table[:0], table[:1]):
        assert as_arrow(scorer(part)).schema.equals(as_arrow(scored).schema)


def test_options_hold_and_mistakes_show_before_any_table(local):
    model = local.register("lawn", lawn(0.2))
    scored = model.scorer("Rain", unknown="blank", conflict=True)(pl.DataFrame(ROWS))
    assert scored["blanked"].to_list() == [None, "Wet", None]
    assert (scored["Rain=yes"][1], scored["conflict"][0]) == pytest.approx((0.2, 0))
    with pytest.raises(beliefd.InvalidQueryError, match="Snow"):
        model.scorer("Snow")
    with pytest.raises(beliefd.InvalidQueryError, match="not a LazyFrame"):
        model.scorer("Rain")(pl.LazyFrame(ROWS))


def test_a_local_scorer_takes_its_model_along(local):
    local.register("lawn", lawn(0.5))
    pickled = pickle.dumps(local.model("lawn").scorer("Rain"))
    local.delete("lawn")
    assert risks(pickle.loads(pickled)) == pytest.approx([0.9])


def test_a_scorer_answers_from_its_own_content_or_not_at_all(shared_server):
    async def scorer_from_asyncio():
        async with beliefd.AsyncClient(shared_server.address) as other:
            return await other.model("scorer-lawn").scorer("Rain")

    with shared_server.client() as client:
        digest = client.register("scorer-lawn", lawn(0.5)).digest
        made = [client.model("scorer-lawn").scorer("Rain"), asyncio.run(scorer_from_asyncio())]
        scorers = [*made, *pickle.loads(pickle.dumps(made))]
        client.register("scorer-lawn", lawn(0.1))
        for scorer in scorers:
            assert (scorer.digest, risks(scorer)) == (digest, pytest.approx([0.9]))
        client.delete("scorer-lawn")
        client.register("scorer-lawn", lawn(0.1))
        with pytest.raises(beliefd.ModelNotFoundError):
            risks(scorers[-1])
