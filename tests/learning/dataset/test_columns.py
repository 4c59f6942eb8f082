import numpy as np
import pandas as pd
import pytest

from beliefd import InvalidQueryError, Network
from beliefd_server.formats import parse_network
from beliefd_server.learning.dataset.bins import choose_cuts
from tests.learning.samples import table

GAINS = [0] * 900 + list(range(100, 10_100, 100))


@pytest.fixture
def learn(local):
    return lambda data, **options: local.learn_parameters("m", data, edges=[], **options)


@pytest.mark.parametrize(
    ("column", "states"),
    [
        (["b", "a", "c"], ("a", "b", "c")),
        ([10, 9, -1.5, 2.0], ("-1.5", "2", "9", "10")),
        (["10", "9", "many", "02"], ("02", "9", "10", "many")),
        (["(9, 10]", "(10, 13]", "(0.5, 9]"], ("(0.5, 9]", "(9, 10]", "(10, 13]")),
        ([True, False], ("False", "True")),
        ([" a", "a ", "", "  ", "?", None, float("nan"), "None"], ("None", "a")),
        (["1", "1.0", 1, "2.0"], ("1", "2")),
        (["1", "1.0", "1.5", "2.0"], ("1", "1.5", "2.0")),
        (pd.Categorical(["lo", "hi"], ["lo", "mid", "hi"]), ("lo", "mid", "hi")),
        (pd.Categorical([3, 1], [3, 2, 1]), ("3", "2", "1")),
    ],
)
def test_states_and_their_order(learn, column, states):
    assert learn({"X": column}).model.variables == {"X": states}


def test_a_frame_and_its_saved_file_give_the_same_states(learn, tmp_path):
    frame = pd.DataFrame({"Kids": [0, 2, None], "Town": list("abc")})
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    assert learn(path).model.variables["Kids"] == learn(frame).model.variables["Kids"] == ("0", "2")


def test_decimals_that_differ_in_final_zeros_must_be_declared(learn):
    with pytest.raises(InvalidQueryError, match=r"has both '3\.1' and '3\.10'"):
        learn({"X": ["3.1", "3.10"]})
    fit = learn({"X": ["3.1", "3.10", "3.10"]}, states={"X": ["3.1", "3.10"]})
    assert table(fit, "X") == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("right", "inside"),
    [(True, {0: 0, 18: 0, 18.1: 1, 65: 1, 99: 1}), (False, {-1: 0, 17.9: 0, 18: 1, 65: 1})],
)
def test_a_column_that_came_binned_takes_any_number(learn, as_text, right, inside):
    ages = pd.cut([40, 5], [0, 18, 65], right=right)
    model = learn({"age": list(map(str, ages)) if as_text else ages}).model
    for age, state in inside.items():
        assert model.posterior("age", {"age": age})["age"][str(ages.categories[state])] == 1


def test_declared_intervals_sort_numbers_into_them(learn):
    fit = learn({"age": [5, 18, 40]}, states={"age": ["(0, 18]", "(18, 65]"]}, pseudo_count=0)
    assert table(fit, "age") == pytest.approx([2 / 3, 1 / 3])
    with pytest.raises(InvalidQueryError, match="outside every interval"):
        fit.model.posterior("age", {"age": 66})


def test_intervals_compare_with_a_model_that_has_only_their_names(local, learn):
    data, by_hand = {"age": ["(0, 18]", "(18, 65]"]}, Network()
    by_hand.add("age", data["age"], table=[0.2, 0.8])
    scores = local.compare_models([learn(data).model, local.register("by-hand", by_hand)], data)
    assert [score.log_likelihood for score in scores] == pytest.approx(np.log([0.25, 0.16]))


@pytest.mark.parametrize("other", ["(20, 30]", "[10, 20]", "(10, 5]", "more"])
def test_intervals_that_do_not_join_stay_mere_names(learn, other):
    model = learn({"age": ["(0, 10]", other]}).model
    with pytest.raises(InvalidQueryError, match="has no state"):
        model.posterior("age", {"age": 10})


def test_an_unknown_state_is_named_with_its_row_and_column(learn):
    with pytest.raises(InvalidQueryError, match=r"row 3 \(index 2\), column 'X'.*'maybe'"):
        learn({"X": ["no", "yes", "maybe"]}, states={"X": ["no", "yes"]})


def test_a_marker_in_a_file_is_a_blank_unless_declared(learn, tmp_path):
    (path := tmp_path / "rows.csv").write_text("Region,Vote\nNA,y\nEU,?\nEU,n\n")
    assert learn(path).model.variables == {"Region": ("EU",), "Vote": ("n", "y")}
    fit = learn(path, states={"Region": ["EU", "NA"]}, pseudo_count=0)
    assert table(fit, "Region") == pytest.approx([2 / 3, 1 / 3])
    assert fit.blanks == 1


def test_only_the_user_can_say_what_a_doubtful_marker_means(learn):
    data = {"X": ["a", "N/A"], "Y": [-999, 1]}
    with pytest.raises(InvalidQueryError, match=r"row 2 .*'N/A' may be a state or a blank"):
        learn(data)
    assert learn(data, blanks=[]).model.variables["X"] == ("N/A", "a")
    assert learn(data, blanks=["N/A", -999]).model.variables == {"X": ("a",), "Y": ("1",)}


@pytest.mark.parametrize("marker", ["*", "-", ".", "missing", "N.A."])
def test_a_sign_among_numbers_may_be_a_blank_too(learn, marker):
    data = {"X": ["1", marker, "2"]}
    with pytest.raises(InvalidQueryError, match=r"row 2 .*may be a state or a blank"):
        learn(data)
    assert learn(data, blanks=marker).model.variables == {"X": ("1", "2")}


@pytest.mark.parametrize("states", [("*", "**"), ("+", "-"), ("-", "x"), ("1", "many")])
def test_signs_and_words_may_well_be_states(learn, states):
    assert learn({"X": list(states)}).model.variables == {"X": states}


@pytest.mark.parametrize("distinct", [1, 5, 30])
def test_bins_for_all_take_amounts_that_are_mostly_zero(learn, distinct):
    losses = [0] * (1000 - distinct) + [1400 + 37 * at for at in range(distinct)]
    codes = {"month": np.arange(1000) % 12, "dose": [0.5, 1, 2, 40] * 250}
    model = learn({"loss": losses} | codes, bins=5).model
    assert model.posterior_batch("dose", {"loss": [-1, 1401, 99_999]}).errors == {}
    assert [len(model.variables[name]) for name in codes] == [12, 4]


@pytest.mark.parametrize("again", ["Tide,Wind,Sky", "Tide,Winds,Sky"])
def test_a_second_header_is_found_however_far_down(learn, again, tmp_path):
    rows = "high,calm,grey\nlow,gale,blue\n" * 500
    (path := tmp_path / "joined.csv").write_text(f"Tide,Wind,Sky\n{rows}{again}\n{rows}")
    for data in (path, pd.read_csv(path)):
        with pytest.raises(InvalidQueryError, match=r"row 1001 .* repeats the header"):
            learn(data)


def test_a_state_may_have_its_variables_name(learn):
    assert learn({"Rain": ["Rain"] + ["Dry"] * 9}).model.variables == {"Rain": ("Dry", "Rain")}


def test_a_spreadsheets_error_is_not_taken_for_a_state(learn):
    data = {"X": ["0.5", "#DIV/0!"]}
    with pytest.raises(InvalidQueryError, match=r"row 2 .*--blanks '#DIV/0!'"):
        learn(data)
    assert learn(data, blanks="#DIV/0!").model.variables == {"X": ("0.5",)}


@pytest.mark.parametrize("other", ["BONN", "Bonn.", "Ｂｏｎｎ", "Bonn\0", "\x1b[1mBonn\x1b[0m"])
def test_spellings_that_may_be_one_state_must_be_declared(learn, other):
    with pytest.raises(InvalidQueryError, match="has both"):
        learn({"X": ["Bonn", other]})
    fit = learn({"X": ["Bonn", other, other]}, states={"X": ["Bonn", other]})
    assert table(fit, "X") == pytest.approx([0.4, 0.6])


def test_numbers_with_a_decimal_comma_are_not_taken_for_categories(learn):
    with pytest.raises(InvalidQueryError, match="measurement"):
        learn({"X": [f"{at % 50},5" for at in range(500)]})


def test_a_state_that_pandas_lost_is_noticed(learn, tmp_path):
    (path := tmp_path / "rows.csv").write_text("Pain\nNone\nMild\n")
    with pytest.raises(InvalidQueryError, match="pandas reads as NaN"):
        learn(pd.read_csv(path), states={"Pain": ["None", "Mild"]})


def test_ids_and_measurements_are_all_named_in_one_error(learn):
    data = {"name": [f"p{at}" for at in range(1000)], "gain": GAINS, "sex": ["f", "m"] * 500}
    with pytest.raises(InvalidQueryError, match=r"'gain' .* measurement.*'name' .* an ID"):
        learn(data)
    fit = learn(data, bins=3, ignore="name")
    assert (list(fit.model.variables), fit.ignored) == (["gain", "sex"], ["name"])


def test_many_categories_that_repeat_are_no_id(learn):
    fit = learn({"country": [f"c{at % 60}" for at in range(300)]})
    assert len(fit.model.variables["country"]) == 60


def test_a_dominant_value_gets_its_own_bin_and_queries_take_any_number(learn):
    fit = learn({"gain": GAINS}, bins={"gain": 3}, pseudo_count=0)
    states = ("(-inf, 1)", "[1, 5100)", "[5100, inf)")
    assert fit.model.variables["gain"] == states
    assert table(fit, "gain") == pytest.approx([0.9, 0.05, 0.05])
    for number, state in [(-5, 0), (0, 0), (1, 1), (5099.9, 1), (5100, 2), (1e12, 2)]:
        assert fit.model.posterior("gain", {"gain": number})["gain"][states[state]] == 1


def test_edges_are_cuts_and_survive_an_export(learn):
    fit = learn({"age": [5, 18, 40, 70, None]}, bins={"age": [18, 65]}, pseudo_count=0)
    assert table(fit, "age") == pytest.approx([0.25, 0.5, 0.25], abs=1e-3)
    (age,) = parse_network(fit.model.export("json"), "model.json").variables
    assert age.edges == (-np.inf, 18, 65, np.inf)


@pytest.mark.parametrize(
    ("values", "counts", "bins", "cuts"),
    [
        (range(8), [1] * 8, 4, [2, 4, 6]),
        ([1, 5], [9, 1], 4, [5]),
        ([20, 30, 40, 50, 60], [1, 1, 9, 1, 1], 3, [40, 41]),
        ([0.1, 0.2, 0.3, 0.7], [1, 9, 1, 1], 3, [0.2, 0.3]),
        ([1, 2, 3, 4], [1, 1, 1, 9], 2, [4]),
    ],
)
def test_cuts(values, counts, bins, cuts):
    assert choose_cuts(np.array(values, float), np.array(counts), bins) == cuts


def test_no_bin_is_empty_and_their_number_is_as_asked():
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = np.unique(rng.normal(size=rng.integers(2, 30)).round(rng.integers(1, 17)))
        counts, bins = rng.zipf(1.6, len(values)), int(rng.integers(3, 9))
        cuts = choose_cuts(values, counts, bins)
        assert set(np.searchsorted(cuts, values, "right")) == set(range(min(bins, len(values))))
        assert len(cuts) == min(bins, len(values)) - 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"X": []}, {}, "no rows"),
        ({"X": [1]}, {"ignore": "X"}, "no columns"),
        ({"X": [None, "?"], "Y": [1, 2]}, {}, "'X' is blank in every row"),
        ({"X": [{"a", "b"}]}, {}, "sets of states"),
        ({"X": [1, "two"]}, {"bins": {"X": 2}}, r"row 2 .*'two' is not a number"),
        ({"X": [1, 2]}, {"bins": {"X": [3, 3]}}, "rising"),
        ({"X": [1, 2]}, {"bins": {"X": [float("nan")]}}, "rising"),
        ({"X": [1, 2]}, {"bins": {"X": 1}}, "from 2"),
        ({"X": [1, 2]}, {"bins": {"Y": 2}}, "no column 'Y'"),
        ({"X": [1, 2]}, {"bins": {"X": 2}, "states": {"X": [1, 2]}}, "both states and bins"),
        ({"X": [1, 2]}, {"states": {"X": [1, 1.0]}}, "each named once"),
        ({"X": [1, 2]}, {"states": {"X": "12"}}, "must be a list"),
    ],
)
def test_unusable_columns_are_refused(learn, data, options, message):
    with pytest.raises(InvalidQueryError, match=message):
        learn(data, **options)
