"""Numbers in data files, as spreadsheets and pandas write them."""

import pytest

import beliefd
from beliefd.errors import InvalidQueryError
from beliefd_server.data.files import read_rows

STATES = {"Weight": ("light", "heavy")}


def weights(cells, states, separator=";"):
    text = "".join(f'"{cell}"{separator}x\n' for cell in ["Weight", *cells])
    column = read_rows(text.replace("x", "Id", 1).encode(), states).columns[0]
    return [column.values[code - 1] for code in column.codes]


@pytest.mark.parametrize(
    ("cells", "states", "separator", "expected"),
    [
        (["2,5", "1,250", "-0,5", "7"], STATES, ";", [2.5, 1.25, -0.5, "7"]),
        (["2,5", "heavy", "n/a"], STATES, "\t", [2.5, "heavy", "n/a"]),
        (["2,5", "3"], None, ";", ["2.5", "3"]),
        (["1,250", "3"], STATES, ";", ["1,250", "3"]),
        (["1,2", "1,2,3"], None, ";", ["1,2", "1,2,3"]),
        (["1,2", "3"], None, ",", ["1,2", "3"]),
        (["1,2", "1.5"], None, ";", ["1,2", "1.5"]),
        (["1,2", "1.0", "01"], {"Weight": ("1,2", "1.0", "1")}, ";", ["1,2", "1.0", "01"]),
    ],
)
def test_a_comma_is_a_decimal_mark_where_nothing_speaks_against_it(
    cells, states, separator, expected
):
    assert weights(cells, states, separator) == expected


@pytest.mark.parametrize("rain", ["2,5", "3"])
def test_a_point_that_may_stand_between_thousands_is_refused(local, rain, tmp_path):
    (path := tmp_path / "rows.csv").write_text(f"Rain;Times\n{rain};1.290\n1;85\n")
    with pytest.raises(InvalidQueryError, match=r"'Times', '1\.290' may have a decimal point"):
        local.learn_parameters("m", path, edges=[], weights="Times")
    path.write_text("Rain;Times\n2.5;1.290\n1;85\n")
    assert local.learn_parameters("m", path, edges=[], weights="Times").cases == 86.29


def test_a_variable_with_both_marks_is_refused():
    with pytest.raises(InvalidQueryError, match=r"'Weight' has both '2,5' and '1\.250'"):
        weights(["2,5", "1.250"], STATES)


@pytest.mark.parametrize("text", ["Weight,Legs\n2.5,2.0\n0.5,\n", "Weight;Legs\n2,5;2,0\n0,5;\n"])
def test_decimals_select_intervals_and_whole_states(text, local, tmp_path):
    network = beliefd.Network().add("Bird", ["no", "yes"], table=[0.5, 0.5])
    network.add("Weight", STATES["Weight"], ["Bird"], [[0.2, 0.8], [0.6, 0.4]], edges=[0, 1, 9])
    network.add("Legs", ["2", "4"], ["Bird"], [[0.25, 0.75], [1, 0]])
    (path := tmp_path / "rows.csv").write_text(text)

    batch = local.register("animals", network).posterior_batch(["Bird"], path)

    assert batch["Bird", "yes"] == pytest.approx([0.4 / (0.4 + 0.8 * 0.25), 0.75])
