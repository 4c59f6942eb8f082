"""Decisions whose consequences a learned table knows nothing about."""

import numpy as np
import pytest
from pytest import approx

import beliefd_server
from beliefd import ImpossibleEvidenceError, NotIdentifiableError
from tests.analysis.causal.test_positivity import EDGES, ward

MILD = {"Severe": "no"}
ROWS = {"Severe": ["no", "yes", None]}


@pytest.fixture(scope="module")
def client():
    with beliefd_server.local_client() as client:
        yield client


def with_decision(learned):
    net = learned.network().add_decision("Treat", ["no", "yes"], ["Severe"])
    net.set_table("Drug", np.eye(2), parents=["Treat"])
    return net.add_utility("Health", ["Recover"], [0, 100])


@pytest.fixture(scope="module")
def learned(client):
    return client.learn_parameters("ward", ward(), edges=EDGES).model


@pytest.fixture(scope="module")
def model(client, learned):
    return client.register("choice", with_decision(learned))


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.solve(),
        lambda model: model.solve({"Severe": "yes"}),
        lambda model: model.solve(do={"Drug": "no"}),
        lambda model: model.value_of_observing("Severe"),
        lambda model: model.posterior("Treat"),
        lambda model: model.posterior("Home", {"Treat": "no"}),
        lambda model: model.mpe(),
    ],
)
def test_an_option_that_no_row_tried_is_not_weighed(model, ask):
    with pytest.raises(NotIdentifiableError, match=r"'Severe' = 'yes' with 'Drug' = 'no'"):
        ask(model)


def test_what_does_not_rest_on_the_gap_is_answered(model):
    mild = model.solve(MILD)
    assert (mild.best, mild.expected_utility) == ("yes", approx(80, abs=3))
    assert model.solve({"Treat": "yes"}).expected_utility == approx(50, abs=3)
    assert model.solve(do={"Drug": "yes"}).expected_utility == approx(50, abs=3)
    assert model.posterior("Severe")["Severe"]["yes"] == approx(0.5, abs=0.03)
    assert model.posterior("Treat", MILD)["Treat"]["yes"] == 1


def test_batches_refuse_row_by_row(model):
    solved = model.solve_batch(ROWS)
    assert np.isnan(solved.expected_utility).tolist() == [False, True, True]
    for batch in solved, model.posterior_batch("Home", ROWS), model.mpe_batch(ROWS):
        errors = {row: type(error) for row, error in batch.errors.items()}
        assert errors == dict.fromkeys([1, 2], NotIdentifiableError)
    assert not model.posterior_batch("Home", ROWS | {"Treat": ["yes"] * 3}).errors


def test_an_unseen_case_that_is_forbidden_does_not_count(client, learned):
    net = with_decision(learned).add_utility("Rule", ["Severe", "Treat"], [[0, 0], [-np.inf, 0]])
    model = client.register("ruled", net)
    assert model.solve().expected_utility == approx(50, abs=3)
    assert not model.solve_batch(ROWS).errors


def test_impossible_evidence_is_told_in_the_models_own_names(model):
    with pytest.raises(ImpossibleEvidenceError) as error:
        model.posterior("Home", {"Treat": "yes", "Drug": "no"})
    assert "Health" not in str(error.value)


def test_a_hidden_variable_that_confounds_no_decision_refuses_nothing(client):
    rows = {name: column for name, column in ward(0).items() if name != "Severe"}
    edges = [("Drug", "Recover"), ("Frail", "Recover"), ("Recover", "Home")]
    net = client.learn_parameters("frail", rows, edges=edges, latent={"Frail": 2}).model.network()
    net.add_decision("Treat", ["no", "yes"]).set_table("Drug", np.eye(2), parents=["Treat"])
    model = client.register("frail", net.add_utility("Health", ["Recover"], [0, 100]))
    assert model.solve().expected_utility == approx(80, abs=3)
    assert not model.posterior_batch("Recover", {"Treat": ["no", None]}).errors


@pytest.mark.parametrize("sizes", [(3, 3, 3), (30,)])
def test_one_untried_course_among_many_is_not_picked_for_its_pseudo_counts(client, sizes):
    random, names = np.random.default_rng(0), [f"Dial{at}" for at in range(len(sizes))]
    courses = np.unravel_index(random.integers(np.prod(sizes) - 1, size=3_000), sizes)
    rows = dict(zip(names, courses, strict=True)) | {"Buy": random.random(3_000) < 0.1}
    states = {name: range(size) for name, size in zip(names, sizes, strict=True)}
    edges = [(name, "Buy") for name in names]
    net = client.learn_parameters("shop", rows, edges=edges, states=states).model.network()
    for at, name in enumerate(names):
        net.add_decision(f"Set{at}", states[name], [f"Set{at - 1}"] * bool(at))
        net.set_table(name, np.eye(sizes[at]), parents=[f"Set{at}"])
    model = client.register("shop", net.add_utility("Profit", ["Buy"], [0, 100]))
    for ask in model.solve, lambda: model.posterior("Buy"):
        with pytest.raises(NotIdentifiableError, match="'Buy'"):
            ask()
    assert list(model.solve_batch({"Set0": [0, None]}).errors) == [1]


def test_a_rare_situation_refuses_its_rule_but_not_an_average(client):
    learned = client.learn_parameters("mild", ward(severe_share=0.02), edges=EDGES).model
    model = client.register("mild", with_decision(learned))
    with pytest.raises(NotIdentifiableError, match="'Severe' = 'yes'"):
        model.solve()
    assert model.posterior("Recover")["Recover"]["yes"] == approx(0.79, abs=0.03)
