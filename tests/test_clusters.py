"""The manual's recipes for Dask and Spark, on local clusters. `make clusters` installs both."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from beliefd_server.examples import ROBOT

pytestmark = pytest.mark.slow

TOP_GIVEN = {("y", "n"): 0.4275 / 0.43, ("y", None): 0.475 / 0.525, ("odd", "n"): np.nan}
CASES = list(TOP_GIVEN)[:2] * 500 + [("odd", "n")]


@pytest.fixture
def rows(tmp_path):
    """Two files, of which only the second has a row that fails."""
    frame = pd.DataFrame(CASES, columns=["T", "B"]).rename_axis("id").reset_index()
    (folder := tmp_path / "rows").mkdir()
    for at, part in enumerate([frame[:500], frame[500:]]):
        part.to_parquet(folder / f"{at}.parquet", index=False)
    return folder


@pytest.fixture
def scorers(shared_server, local):
    with shared_server.client() as client:
        yield [each.register("cluster-robot", ROBOT).scorer("X") for each in (client, local)]


def check(folder):
    scored = pd.read_parquet(folder).sort_values("id")
    np.testing.assert_allclose(scored["X=t"], [TOP_GIVEN[case] for case in CASES], atol=1e-12)
    assert scored["id"][scored["error"].notna()].tolist() == [1_000]


def test_dask(rows, scorers, tmp_path):
    dd, distributed = pytest.importorskip("dask.dataframe"), pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        for at, scorer in enumerate(scorers):
            dd.read_parquet(rows).map_partitions(scorer).to_parquet(tmp_path / f"scored-{at}")
            check(tmp_path / f"scored-{at}")


@pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
def test_spark(rows, scorers, tmp_path, monkeypatch):
    sql = pytest.importorskip("pyspark.sql")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    builder = sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        cases = spark.read.parquet(str(rows))
        for at, scorer in enumerate(scorers):
            scored = cases.mapInArrow(scorer.map, scorer.spark_schema(cases.schema))
            scored.write.parquet(str(tmp_path / f"scored-{at}"))
            check(tmp_path / f"scored-{at}")
