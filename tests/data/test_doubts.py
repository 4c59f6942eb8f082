"""Tables that could be read in two ways, as pandas and other programs make them."""

import pandas as pd
import pytest

from beliefd import InvalidQueryError
from beliefd_server.data.files import read_rows
from beliefd_server.examples import MOVING_ROBOT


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
        "time_id": [0.5] * 6 + [1.5] * 6,
        "unit_price": [1.5] * 6 + [2.5] * 6,
        "NO": [0.1, 0.1, 0.2] * 4,
        "dose": [0.5, None] * 6,
    }
    robot = local.register("robot", MOVING_ROBOT)
    assert robot.filter("X", {"T": list("yyn" * 4)} | others).ignored == list(others)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_asks_for_the_encoding(encoding):
    data = "Tide,Wind\nhigh,calm\n".encode(encoding)
    with pytest.raises(InvalidQueryError, match="name its encoding"):
        read_rows(data)
    assert read_rows(data, encoding=encoding).columns[1].values == ("calm",)
