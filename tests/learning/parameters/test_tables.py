import math

import numpy as np
import pandas as pd
import pytest

import beliefd
from beliefd import ImpossibleEvidenceError, InvalidQueryError, QueryTooLargeError
from beliefd_server.network import NoisyMax
from tests.learning.samples import LAWN, LAWN_EDGES, draw, learned, table


@pytest.fixture
def expert(local):
    network = beliefd.Network()
    network.add("Flu", ["yes", "no"], table=[0.2, 0.8])
    network.add("Cough", ["yes", "no"], parents=["Flu"], table=[[1.0, 0.0], [0.25, 0.75]])
    return local.register("expert", network)


def test_declared_states_keep_their_order_and_get_the_pseudo_count(local):
    states = {"X": ["low", "mid", "high"]}
    fit = local.learn_parameters("m", {"X": ["low", "low", "high"]}, edges=[], states=states)
    assert fit.model.variables == {"X": ("low", "mid", "high")}
    assert table(fit, "X") == pytest.approx([3 / 6, 1 / 6, 2 / 6])
    assert fit.log_likelihood == pytest.approx(2 * math.log(3 / 6) + math.log(2 / 6))
    assert fit.bic == pytest.approx(fit.log_likelihood - math.log(3))
    assert (fit.rows, fit.blanks, fit.iterations, fit.converged) == (3, 0, 0, True)


def test_without_smoothing_each_table_is_the_frequencies(local):
    data = draw(LAWN, 500)
    fit = local.learn_parameters("m", data, edges=LAWN_EDGES, pseudo_count=0)
    frame = pd.DataFrame(data)
    wanted = pd.crosstab([frame.Sprinkler, frame.Rain], frame.Wet, normalize="index")
    assert table(fit, "Wet").reshape(4, 2) == pytest.approx(wanted.to_numpy())


def test_unseen_configurations_are_reported_and_uniform(local):
    data = {"A": list("aab"), "B": list("xyx"), "C": list("010")}
    fit = local.learn_parameters("m", data, edges=[("B", "C"), ("A", "C")], pseudo_count=0)
    assert fit.unseen == {"C": [{"B": "y", "A": "b"}]}
    assert fit.unseen_counts == {"C": 1}
    assert table(fit, "C")[1, 1] == pytest.approx([0.5, 0.5])


def test_like_gives_the_graph_and_states_but_not_the_numbers(local, expert):
    data = {"note": list("pqr"), "cough": ["no", "NO", "yes"], "Flu": ["no", "no", "no"]}
    fit = local.learn_parameters("m", data, like="expert")
    assert fit.model.variables == expert.variables
    assert table(fit, "Cough") == pytest.approx(np.array([[0.5, 0.5], [0.4, 0.6]]))
    assert fit.ignored == ["note"]


def test_a_prior_model_is_worth_its_equivalent_sample_size(local, expert):
    data = {"Flu": ["yes"] * 10, "Cough": ["yes"] * 5 + ["no"] * 5}
    fit = local.learn_parameters("expert", data, like=expert, equivalent_sample_size=50)
    # Of the 50 imaginary rows, 10 have flu, and all of those cough.
    assert table(fit, "Flu") == pytest.approx([20 / 60, 40 / 60])
    assert table(fit, "Cough") == pytest.approx(np.array([[15 / 20, 5 / 20], [0.25, 0.75]]))
    assert fit.version == 2


def test_data_with_blanks_can_overturn_a_zero_of_the_prior(local, expert):
    data = {"Flu": ["yes", "yes", None], "Cough": ["no", "no", "yes"]}
    fit = local.learn_parameters("m", data, like=expert, equivalent_sample_size=1)
    assert table(fit, "Cough")[0, 1] > 0.5


@pytest.mark.parametrize("flu", [["no", "yes", "no"], ["no", None, "no"]])
def test_a_fixed_table_stays(local, expert, flu):
    data = {"Flu": flu, "Cough": ["no", "yes", "no"]}
    fit = local.learn_parameters("m", data, like=expert, fixed="Cough")
    assert table(fit, "Cough").tolist() == [[1.0, 0.0], [0.25, 0.75]]
    assert table(fit, "Flu")[0] > 0.3


def test_a_fixed_noisy_or_stays_one(local):
    network = beliefd.Network()
    network.add("Flu", ["no", "yes"], table=[0.9, 0.1])
    network.add_noisy_or("Fever", ["no", "yes"], causes={"Flu": {"yes": 0.8}}, leak=0.01)
    like = local.register("noisy", network)
    fever = ["yes"] * 405 + ["no"] * 595
    fit = local.learn_parameters("m", {"Fever": fever}, like=like, fixed="Fever", latent={"Flu": 2})
    assert isinstance(learned(fit).variables[1].distribution, NoisyMax)
    assert table(fit, "Flu")[1] == pytest.approx((0.405 - 0.01) / 0.792, abs=1e-3)


def test_a_row_that_a_fixed_table_rules_out_is_named(local, expert):
    data = {"Flu": ["no", "yes"], "Cough": ["no", "no"]}
    with pytest.raises(ImpossibleEvidenceError, match=r"row 2 .* table of 'Cough'"):
        local.learn_parameters("m", data, like=expert, fixed=["Cough"])


def test_a_row_that_fixed_tables_rule_out_together_is_named(local):
    network = beliefd.Network()
    network.add("A", ["0", "1"], table=[1, 0])
    network.add("B", ["0", "1"], parents=["A"], table=[[1, 0], [0, 1]])
    like = local.register("certain", network)
    with pytest.raises(ImpossibleEvidenceError, match="row 3 "):
        local.learn_parameters("m", {"B": [0, 0, 1]}, like=like, fixed=["A", "B"])


def test_a_misspelt_heading_is_not_taken_for_a_hidden_variable(local, expert):
    with pytest.raises(InvalidQueryError, match=r"no column for 'Flu'.*'Flue'.*latent="):
        local.learn_parameters("m", {"Flue": ["no"], "Cough": ["no"]}, like=expert)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "like= or edges="),
        ({"like": "expert", "edges": [("Flu", "Cough")]}, "not both"),
        ({"edges": [], "fixed": ["Flu"]}, "need a model in like="),
        ({"edges": [("Flu", "Cough"), ("Cough", "Flu")]}, "cycle: 'Flu' -> 'Cough' -> 'Flu'"),
        ({"edges": [("Flu", "Flu")]}, "cycle"),
        ({"edges": [("Flu", "Fever")]}, "no column 'Fever'"),
        ({"edges": ("Flu", "Cough")}, "pairs of"),
        ({"edges": [], "pseudo_count": -1}, "pseudo_count"),
        ({"edges": [], "pseudo_count": math.nan}, "pseudo_count"),
        ({"edges": [], "max_iterations": 0}, "max_iterations"),
        ({"edges": [], "latent": {"H": 2}}, "no edge touches the latent 'H'"),
        ({"edges": [], "latent": {"Flu": 2}}, "has a column"),
        ({"like": "expert", "latent": {"Flu": 2}}, "has a column"),
        ({"like": "expert", "latent": {"Flu": 3}, "ignore": "Flu"}, "other states"),
        ({"like": "expert", "bins": {"Flu": 2}}, "declares the states"),
        ({"like": "expert", "fixed": ["Fever"]}, "unknown variable 'Fever'"),
        ({"like": "expert", "equivalent_sample_size": math.inf}, "equivalent_sample_size"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(local, expert, options, message):
    with pytest.raises(InvalidQueryError, match=message):
        local.learn_parameters("m", {"Flu": ["no"], "Cough": ["no"]}, **options)
    assert [each.id for each in local.models()] == ["expert"]


def test_a_table_past_the_limit_is_refused_before_it_is_made(local):
    data = {f"X{at}": [0, 1] for at in range(70)}
    with pytest.raises(QueryTooLargeError, match="'X0', with 69 parents"):
        local.learn_parameters("m", data, edges=[(name, "X0") for name in list(data)[1:]])
