"""Tables that could be read in two ways, as pandas and other programs make them."""

from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pytest

from beliefd import InvalidQueryError
from beliefd_server.data.files import read_rows
from beliefd_server.examples import MOVING_ROBOT
from tests.cli.running import run


def test_the_unnamed_sizes_of_groups_are_no_variable(local):
    cases = pd.DataFrame({"Soil": list("wwwwwddd"), "Crop": list("ggggpgpp")})
    counts = cases.groupby(["Soil", "Crop"]).size().reset_index()
    with pytest.raises(InvalidQueryError, match="pass weights='0'"):
        local.learn_parameters("m", counts, edges=[])
    model = local.learn_parameters("m", counts, edges=[], weights="0", pseudo_count=0).model
    assert model.posterior("Soil")["Soil"]["w"] == pytest.approx(5 / 8)
    unnamed = counts.set_axis([1, 2, 0], axis=1)
    assert len(local.learn_parameters("m", unnamed, edges=[]).model.variables) == 3


def test_a_group_is_not_a_time_for_a_word_in_its_name(local):
    robot, seen = local.register("robot", MOVING_ROBOT), {"T": list("yyny")}
    with pytest.raises(InvalidQueryError, match="groups by 'day_unit'"):
        robot.filter("X", seen | {"day_unit": list("abab")})
    times = {"time_ms": [5, 5, 9, 9], "week_day": ["Mo", "Mo", "Tu", "Tu"]}
    assert robot.filter("X", seen | times).ignored == list(times)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("machine", [1.1] * 7 + [1.2] * 5),
        ("PumpID", [1.1, 1.1, 1.2] * 4),
        ("where", [1.1, 1.2, 2.1] * 4),
        ("located_at", ["pier"] * 7 + ["dock"] * 5),
        ("birth_year", [1961, 1987] * 6),
        ("install_date", ["2021-03-01", "2019-07-15"] * 6),
        ("install_date", ["2019-07-15"] * 7 + ["2021-03-01"] * 5),
        ("since", ["2019-07-15"] * 7 + ["2021-03-01"] * 5),
        ("start_time", ["2019-07-15 08:00", "2021-03-01 09:30", "2021-03-01 09:30"] * 4),
        ("where", [1.1] * 7 + [1.2] * 5),
        ("where", [1.1, 1.2, 1.2, 1.1, 2.1, 1.1, 2.1, 2.1, 1.2, 1.1, 1.2, 1.1]),
        ("machine", [f"m{number}" for number in range(12)]),
        ("PatientID", range(12)),
        ("deviceid", range(12)),
        ("sensor_id", range(12)),
        ("ts_id", [1] * 7 + [2] * 5),
    ],
)
def test_keys_that_look_like_measurements_or_times_are_groups(local, tmp_path, name, keys):
    robot = local.register("robot", MOVING_ROBOT)
    frame = pd.DataFrame({"T": list("yyn" * 4), name: keys})
    frame.to_csv(tmp_path / "log.csv", index=False)
    for steps in frame, tmp_path / "log.csv":
        with pytest.raises(InvalidQueryError, match=f"groups by '{name}'"):
            robot.filter("X", steps)


def test_times_and_measurements_that_repeat_are_no_groups(local):
    others = {
        "hour": [6, 18] * 6,
        "day_of_year": [1, 182] * 6,
        "time_of_day": ["morning", "evening"] * 6,
        "date": ["2024-05-01"] * 6 + ["2024-05-02"] * 6,
        "sensor_1": np.arange(12) / 7,
        "meter": range(12),
        "warmth": [20.1, 20.2, 20.1, 20.3, 20.2, 20.2, 20.4, 20.3, 20.1, 20.0, 20.2, 20.21],
        "reading_id": range(12),
        "line": range(12),
        "Zeit": pd.date_range("2024-05-01", periods=12, freq="h"),
        "unit_price": np.linspace(1.5, 2.5, 12),
        "dose": [0.5, None] * 6,
    }
    robot = local.register("robot", MOVING_ROBOT)
    assert robot.filter("X", {"T": list("yyn" * 4)} | others).ignored == list(others)


def long_columns():
    random = np.random.default_rng(0)
    latitudes = random.uniform(40, 60, 2_000).round(4)
    measurements = {
        "exact": random.normal(size=4_000),
        "temperature": random.normal(20, 2, 4_000).round(1),
        "fine": random.normal(size=4_000).round(2),
        "drift": (20 + random.normal(0, 0.1, 4_000).cumsum()).round(1),
        "rain": (random.exponential(2, 4_000) * (random.random(4_000) < 0.2)).round(1),
    }
    keys = {
        "shuffled": random.choice(latitudes[:40], 4_000),
        "ragged": np.sort(random.choice(latitudes[:200], 4_000, p=random.dirichlet([1] * 200))),
        "stacked": np.repeat(latitudes[:2], 2_000),
        "fleet": np.append(latitudes, random.permutation(latitudes)),
        "numbered": random.choice(np.arange(11, 31) / 10, 4_000),
        "days": random.choice(pd.date_range("2020-01-01", periods=30).astype(str), 4_000),
    }
    return measurements, keys


def test_decimals_are_measurements_only_if_they_repeat_as_rounding_does(local, tmp_path):
    robot, (measurements, keys) = local.register("robot", MOVING_ROBOT), long_columns()
    frame = pd.DataFrame({"T": list("yn" * 2_000), **measurements, **keys})
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    for steps in frame, path:
        with pytest.raises(InvalidQueryError) as refusal:
            robot.filter("X", steps)
        assert f"ignore={list(keys)}" in str(refusal.value)
        assert len(robot.filter("X", steps, ignore=list(keys))) == 4_000
    assert f"ignore={list(keys)}" in run("track", MOVING_ROBOT, path).err


def test_the_refusal_suggests_the_likeliest_key(local):
    others = {"since": ["2020-01-01", "2021-01-01"] * 2, "kind": list("abab"), "unit": [1, 2] * 2}
    with pytest.raises(InvalidQueryError, match=r"by='unit'.*\['unit', 'kind', 'since'\]"):
        local.register("robot", MOVING_ROBOT).filter("X", {"T": list("yyny")} | others)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_asks_for_the_encoding(encoding):
    data = "Tide,Wind\nhigh,calm\n".encode(encoding)
    with pytest.raises(InvalidQueryError, match="name its encoding"):
        read_rows(data)
    assert read_rows(data, encoding=encoding).columns[1].values == ("calm",)


def test_parquet_columns_of_uuids_periods_and_bytes_are_read(local, tmp_path):
    robot, keys = local.register("robot", MOVING_ROBOT), [UUID(int=2**127 + at) for at in range(2)]
    others = {"blob": [b"\xff", b"a", None]}
    if hasattr(pl, "Extension"):  # older releases refuse the file, and name the type
        others["period"] = pd.period_range("2024-01", periods=3, freq="M")
        others["span"] = pd.interval_range(0, 3)
    frame = pd.DataFrame({"T": list("yny"), **others})
    frame.to_parquet(path := tmp_path / "log.parquet")
    assert robot.filter("X", path).ignored == list(others)
    assert len(run("track", MOVING_ROBOT, path).out.splitlines()) == 4

    frame.assign(unit=[key.bytes for key in (*keys, keys[0])]).to_parquet(path)
    token = robot.filter("X", path, by="unit").resume
    later = robot.filter("X", {"unit": list(map(str, keys))}, by="unit", resume=token)
    assert later.steps.tolist() == [2, 1]
