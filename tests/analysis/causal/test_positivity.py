"""`do` on a model whose data never showed some combination of causes."""

import numpy as np
import pytest
from pytest import approx

import beliefd_server
from beliefd import InvalidModelError, NotIdentifiableError

EDGES = [("Severe", "Drug"), ("Severe", "Recover"), ("Drug", "Recover"), ("Recover", "Home")]
UNTREATED = {"Drug": "no"}


def ward(severe_share=0.5):
    """Every severe case got the drug."""
    random = np.random.default_rng(0)
    severe = random.random(5_000) < severe_share
    drug = severe | (random.random(5_000) < 0.5)
    recover = random.random(5_000) < 0.7 - 0.6 * severe + 0.1 * drug
    home = random.random(5_000) < 0.1 + 0.8 * recover
    columns = {"Severe": severe, "Drug": drug, "Recover": recover, "Home": home}
    return {name: np.where(column, "yes", "no") for name, column in columns.items()}


@pytest.fixture(scope="module")
def client():
    with beliefd_server.local_client() as client:
        yield client


@pytest.fixture(scope="module")
def model(client):
    return client.learn_parameters("ward", ward(), edges=EDGES).model


def recovery(model, evidence=None, do=UNTREATED):
    return model.posterior("Recover", evidence, do=do)["Recover"]["yes"]


def is_refused(model, evidence=None):
    try:
        recovery(model, evidence)
    except NotIdentifiableError:
        return True
    return False


def test_the_refusal_names_the_variable_and_the_combination(model):
    with pytest.raises(
        NotIdentifiableError, match=r"'Recover' has .*'Severe' = 'yes' with 'Drug' = 'no'"
    ):
        recovery(model)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.posterior("Home", do=UNTREATED),
        lambda model: model.posterior("Severe", {"Home": "no"}, do=UNTREATED),
        lambda model: model.posterior("Home", do={"Drug": {"no": 0.5, "yes": 0.5}}),
        lambda model: model.posterior("Home", do=UNTREATED, method="sampling"),
        lambda model: model.joint(["Severe", "Home"], do=UNTREATED),
        lambda model: model.mpe(do=UNTREATED),
        lambda model: model.sample(5, do=UNTREATED),
        lambda model: model.explain_evidence("Home", {"Severe": "yes"}, do=UNTREATED),
        lambda model: model.counterfactual("Home", {"Severe": "yes"}, do=UNTREATED),
        lambda model: model.counterfactual("Home", {"Drug": "yes"}, do=UNTREATED),
    ],
)
def test_every_call_refuses(model, ask):
    with pytest.raises(NotIdentifiableError, match="no row of its data showed"):
        ask(model)


def test_what_does_not_rest_on_the_unseen_row_is_answered(model):
    assert recovery(model, do={"Drug": "yes"}) == approx(0.5, abs=0.03)
    assert recovery(model, {"Severe": "no"}) == approx(0.7, abs=0.03)
    assert model.posterior("Severe", do=UNTREATED)["Severe"]["yes"] == approx(0.5, abs=0.03)
    home = model.posterior("Home", {"Recover": "yes"}, do=UNTREATED)
    assert home["Home"]["yes"] == approx(0.9, abs=0.03)


def test_a_rare_unseen_case_is_refused_only_when_it_is_the_question(client):
    model = client.learn_parameters("mild", ward(severe_share=0.01), edges=EDGES).model
    assert recovery(model) == approx(0.694, abs=0.03)
    assert is_refused(model, {"Severe": "yes"})


def test_a_confounder_that_two_rows_show_is_not_adjusted_for(client):
    rows = ward()
    rows["Severe"], rows["Drug"][:2] = ["no", "yes"] + [None] * 4_998, "yes"
    assert is_refused(client.learn_parameters("blanks", rows, edges=EDGES).model)


def test_scattered_blanks_refuse_nothing(client):
    random = np.random.default_rng(2)
    rows = {name: np.where(random.random(5_000) < 0.3, None, it) for name, it in ward().items()}
    model = client.learn_parameters("blanks", rows, edges=EDGES).model
    assert recovery(model, do={"Drug": "yes"}) == approx(0.5, abs=0.03)


def test_a_batch_refuses_row_by_row(model):
    rows = {"Severe": ["no", "yes", None, "yes"], "Recover": [None, None, None, "no"]}
    errors = model.posterior_batch("Home", rows, do=UNTREATED).errors
    assert {row: type(error) for row, error in errors.items()} == dict.fromkeys(
        [1, 2], NotIdentifiableError
    )


def test_a_continuous_outcome_is_checked_too(client):
    rows = ward()
    days = np.random.default_rng(1).normal(10 - 2 * (rows["Drug"] == "yes"))
    rows = {"Severe": rows["Severe"], "Drug": rows["Drug"], "Days": days}
    edges = [("Severe", "Drug"), ("Severe", "Days"), ("Drug", "Days")]
    model = client.learn_parameters("days", rows, edges=edges, continuous=["Days"]).model
    assert model.posterior("Days", do={"Drug": "yes"})["Days"].mean == approx(8, abs=0.1)
    with pytest.raises(NotIdentifiableError, match="'Days'"):
        model.posterior("Days", do=UNTREATED)
    assert list(model.posterior_batch("Days", {"Severe": ["no", "yes"]}, do=UNTREATED).errors) == [
        1
    ]


def test_a_row_of_little_weight_was_still_seen(client):
    rows = {"X": ["a", "a", "b", "b"], "Y": ["u", "v", "u", "v"], "Share": [0.6, 0.3, 0.08, 0.02]}
    fit = client.learn_parameters(
        "light", rows, edges=[("X", "Y")], weights="Share", pseudo_count=0
    )
    assert fit.unseen == {}
    assert fit.model.posterior("Y", do={"X": "b"})["Y"]["u"] == approx(0.8)


@pytest.mark.parametrize("kind", ["json", "bif", "xdsl", "net"])
def test_an_export_remembers(client, model, kind):
    again = client.register("again", model.export(kind))
    assert is_refused(again) and not is_refused(again, {"Severe": "no"})


def test_learning_again_forgets_what_the_new_rows_show(client, model):
    untreated = {
        "Severe": ["yes"] * 9,
        "Drug": ["no"] * 9,
        "Recover": ["no"] * 9,
        "Home": ["no"] * 9,
    }
    assert is_refused(client.learn_parameters("same", ward(), like=model).model)
    assert is_refused(
        client.learn_parameters("more", ward(), like=model, equivalent_sample_size=100).model
    )
    assert not is_refused(
        client.learn_parameters("new", untreated, like=model, equivalent_sample_size=100).model
    )


def test_editing_vouches_for_just_the_rows_that_change(client, model):
    net = model.network().set_probability("Recover", "yes", {"Severe": "no", "Drug": "no"}, 0.6)
    net.add("Age", ["young", "old", "older"], table=[0.5, 0.3, 0.2]).add_edge("Age", "Recover")
    edited = client.register("edited", net)
    assert is_refused(edited) and not is_refused(edited, {"Severe": "no"})
    values = np.array(net.remove("Age").table("Recover").values)
    values[1, 0] = [0.9, 0.1]
    assert recovery(client.register("edited", net.set_table("Recover", values))) == approx(
        0.35, abs=0.02
    )


def test_flags_that_do_not_fit_the_parents_are_refused(client):
    model = b'{"variables": [{"name": "A", "states": ["a"], "table": [1], "unseen": "AAAA"}]}'
    with pytest.raises(InvalidModelError, match="a bit for each combination"):
        client.register("bad", model)


def test_the_unseen_shares_of_several_tables_add_up(client):
    random = np.random.default_rng(0)
    rows = {f"Risk{at}": random.random(5_000) < 0.03 for at in range(3)}
    rows["Fast"] = (random.random(5_000) < 0.5) & ~np.any(list(rows.values()), axis=0)
    rows |= {f"Fault{at}": random.random(5_000) < 0.01 for at in range(3)}
    edges = [(cause, f"Fault{at}") for at in range(3) for cause in (f"Risk{at}", "Fast")]
    model = client.learn_parameters("parts", rows, edges=edges).model
    faults, fast = ["Fault0", "Fault1", "Fault2"], {"Fast": True}
    assert model.posterior(faults, do=fast)["Fault0"][True] < 0.05
    with pytest.raises(NotIdentifiableError):
        model.joint(faults, do=fast)
    assert not model.posterior_batch(faults, {"Risk0": [None]}, do=fast).errors
    batch = model.mpe_batch({"Risk0": [False, None], "Risk1": [False, None]}, do=fast)
    assert list(batch.errors) == [1]


def test_blanks_show_nothing_new_of_a_continuous_outcome(client):
    rows, random = ward(), np.random.default_rng(1)
    days = random.normal(10 - 2 * (rows["Drug"] == "yes"))
    causes = {name: np.where(random.random(5_000) < 0.3, None, rows[name]) for name in EDGES[0]}
    edges = [("Severe", "Drug"), ("Severe", "Days"), ("Drug", "Days")]
    fit = client.learn_parameters("days", causes | {"Days": days}, edges=edges, continuous=["Days"])
    assert fit.unseen == {"Days": [{"Severe": "yes", "Drug": "no"}]}


def test_a_row_that_the_pseudo_counts_outweigh_was_not_seen(client):
    rows = {"X": ["a", "a", "b"], "Y": ["u", "v", "u"], "Cases": [60, 30, 1e-6]}
    fit = client.learn_parameters(
        "light", rows, edges=[("X", "Y")], weights="Cases", pseudo_count=1
    )
    assert fit.unseen == {"Y": [{"X": "b"}]}


def test_the_same_numbers_under_the_same_parents_fill_no_gap(client, model):
    net = model.network()
    net.set_table("Recover", net.table("Recover").values, parents=["Severe", "Drug"])
    assert is_refused(client.register("same", net))
