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


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_asks_for_the_encoding(encoding):
    data = "Tide,Wind\nhigh,calm\n".encode(encoding)
    with pytest.raises(InvalidQueryError, match="name its encoding"):
        read_rows(data)
    assert read_rows(data, encoding=encoding).columns[1].values == ("calm",)
