"""`do` on a dynamic model whose data never showed some combination of causes."""

import json

import numpy as np
import pytest
from pytest import approx

import beliefd
import beliefd_server
from beliefd import InvalidModelError, NotIdentifiableError

FAST, SLOW = {"Speed": "fast"}, {"Speed": "slow"}
WEAR = [[[0.99, 0.01], [0.7, 0.3]], [[0.2, 0.8], [0.01, 0.99]]]


def mill():
    """Nobody runs it fast the step after it was worn."""
    net = beliefd.Network().add("Speed", ["slow", "fast"], table=[0.5, 0.5])
    net.add("Worn", ["no", "yes"], ["Speed"], [[0.99, 0.01], [0.98, 0.02]])
    net.add("Noise", ["low", "high"], ["Worn"], [[0.9, 0.1], [0.2, 0.8]])
    net.add("Shift", ["day", "night"], table=[0.5, 0.5])
    net.add_transition("Speed", ["Worn"], [[0.5, 0.5], [1, 0]])
    return net.add_transition("Worn", ["Worn"], WEAR)


@pytest.fixture(scope="module")
def client():
    with beliefd_server.local_client() as client:
        yield client


@pytest.fixture(scope="module")
def logs(client):
    drawn = client.register("mill", mill()).sample_sequences(300, 30, seed=0)
    return [{name: each[name] for name in ("Speed", "Worn", "Noise", "Shift")} for each in drawn]


@pytest.fixture(scope="module")
def model(client, logs):
    return client.learn_sequences("learned", logs, like="mill").model


def is_refused(model):
    try:
        model.filter("Worn", [{}] * 5, do=FAST)
    except NotIdentifiableError:
        return True
    return False


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.filter("Worn", [{}] * 5, do=FAST),
        lambda model: model.smooth("Noise", [{}] * 5, do=FAST),
        lambda model: model.most_likely_path([{}] * 5, do=FAST),
        lambda model: model.sample_sequences(2, 5, do=FAST),
    ],
)
def test_every_call_refuses_at_the_first_step_that_rests_on_the_gap(model, ask):
    with pytest.raises(NotIdentifiableError, match=r"^step 2: .*'Worn' has .*set_transition"):
        ask(model)


def test_what_does_not_rest_on_the_gap_is_answered(client, model):
    for steps, do in ([{}] * 9, SLOW), ([{}] * 2, FAST), ([{"Worn": "no"}] * 8 + [{}], FAST):
        expected = client.model("mill").filter("Worn", steps, do=do)["Worn"]
        assert model.filter("Worn", steps, do=do)["Worn"] == approx(expected, abs=0.03)
    assert model.smooth("Shift", [{}] * 9, do=FAST)["Shift"] == approx(0.5, abs=0.03)


def test_a_resumed_fleet_is_judged_by_each_machines_own_past(model):
    token = model.filter("Worn", {"m": list("ab"), "Worn": ["no", "yes"]}, by="m").resume
    assert len(model.filter("Worn", {"m": ["a"]}, by="m", resume=token, do=FAST)) == 1
    with pytest.raises(NotIdentifiableError, match=r"^step 1 of sequence 'b'"):
        model.filter("Worn", {"m": list("ab")}, by="m", resume=token, do=FAST)
    steps = {"m": list("abab"), "Worn": ["no", "yes", None, None]}
    with pytest.raises(NotIdentifiableError, match=r"^step 1 of sequence 'b'"):
        model.smooth("Worn", steps, by="m", do=FAST)


def test_the_fit_names_the_combination(client, logs):
    fit = client.learn_sequences("learned", logs, like="mill")
    assert fit.unseen == {"Worn": [{"Worn[t-1]": "yes", "Speed": "fast"}]}


def test_small_shares_add_up_until_a_step_shows_the_whole_state(client, monkeypatch):
    net = beliefd.Network().add("Load", ["low", "high"], table=[0.98, 0.02])
    net.add("Speed", ["slow", "fast"], ["Load"], [[0.5, 0.5], [1, 0]])
    net.add("Broken", ["no", "yes"], ["Load", "Speed"], np.tile([0.9, 0.1], (4, 1)))
    net.add_transition("Broken", ["Broken"], [[0.99, 0.01]] * 4 + [[0, 1]] * 4)
    drawn = client.register("rare", net).sample_sequences(200, 30, seed=0)
    logs = [{name: each[name] for name in net.variables} for each in drawn]
    model = client.learn_sequences("rare-fit", logs, like="rare").model
    monkeypatch.setattr("beliefd.encoding.rows.source._PIECE_ROWS", 3)
    assert len(model.filter("Broken", [{}, {"Broken": "no"}] * 20, do=FAST)) == 40
    assert len(model.filter("Broken", {"m": list("abcde" * 2)}, by="m", do=FAST)) == 10
    for ask in model.filter, model.smooth:
        with pytest.raises(NotIdentifiableError, match=r"^step 2 of sequence 'a'"):
            ask("Broken", {"m": list("abcde" * 3)}, by="m", do=FAST)


def test_a_row_that_the_kept_zeros_settle_is_no_gap(client, logs):
    certain = np.array(WEAR)
    certain[1, 1] = [0, 1]
    client.register("certain", mill().set_transition("Worn", certain))
    fit = client.learn_sequences("settled", logs, like="certain", keep_zeros=True)
    assert not is_refused(fit.model)


def test_a_first_table_counts_at_the_first_step_alone(client, logs):
    started_slow = [log for log in logs if log["Speed"][0] == "slow"]
    model = client.learn_sequences("slow", started_slow, like="mill").model
    with pytest.raises(NotIdentifiableError, match=r"^step 0: .*set_table"):
        model.filter("Worn", [{}], do=FAST)
    token = model.filter("Worn", [{"Worn": "no"}]).resume
    later = model.filter("Worn", [{}], do=FAST, resume=token)
    assert later["Worn", "yes"] == approx(0.3, abs=0.04)


def test_blanks_that_em_fills_in_show_nothing(client, logs):
    random = np.random.default_rng(0)
    patchy = [
        {name: np.where(random.random(30) < 0.3, None, line) for name, line in log.items()}
        for log in logs
    ]
    assert is_refused(client.learn_sequences("patchy", patchy, like="mill").model)


def test_a_continuous_reading_is_checked_too(client):
    net = beliefd.Network().add("Worn", ["no", "yes"], table=[0.5, 0.5])
    net.add("Speed", ["slow", "fast"], ["Worn"], [[0.5, 0.5], [1, 0]])
    net.add_gaussian("Heat", ["Worn", "Speed"], intercept=[[1, 2], [3, 9]], variance=1)
    net.add_transition("Worn", ["Worn"], [[0.9, 0.1], [0.1, 0.9]])
    (drawn,) = client.register("hot", net).sample_sequences(1, 2_000, seed=0)
    log = {name: drawn[name] for name in ("Worn", "Speed", "Heat")}
    model = client.learn_sequences("heat", [log], like="hot").model
    assert len(model.filter("Heat", [{"Worn": "no"}], do=FAST)) == 1
    with pytest.raises(NotIdentifiableError, match=r"^step 1: .*'Heat'"):
        model.filter("Heat", [{"Worn": "no"}, {}], do=FAST)


@pytest.mark.parametrize("kind", ["json", "xdsl"])
def test_an_export_remembers(client, model, kind):
    again = client.register("again", model.export(kind))
    assert is_refused(again) and len(again.filter("Worn", [{}] * 5, do=SLOW)) == 5


def test_learning_again_keeps_a_gap_only_with_its_numbers(client, logs, model):
    def learn(data, **options):
        return client.learn_sequences("again", data, **options).model

    reckless = [{**log, "Speed": np.roll(log["Speed"], 7)} for log in logs]
    assert not is_refused(learn(reckless, like=model))
    assert is_refused(learn(reckless, like=model, fixed=["Worn"]))
    assert is_refused(learn(logs, like=model, pseudo_count=0))
    assert not is_refused(learn(logs, like="mill", pseudo_count=0))


def test_editing_moves_the_gap_and_new_numbers_fill_it(client, model):
    net = model.network().add_edge("Shift", "Worn")
    assert is_refused(client.register("edited", net))
    net.remove_edge("Shift", "Worn").set_table("Speed", [0.5, 0.5], states=["fast", "slow"])
    edited = client.register("edited", net)
    assert is_refused(edited) and len(edited.filter("Worn", [{}] * 5, do=SLOW)) == 5
    assert not is_refused(client.register("edited", model.network().set_transition("Worn", WEAR)))
    same = np.array(model.network().to_message().variables[1].transition.table)
    net = model.network().set_transition("Worn", same, previous=["Worn"])
    assert is_refused(client.register("edited", net))


def test_flags_that_do_not_fit_the_transition_are_refused(client):
    transition = {"previous": ["A"], "table": [1], "unseen": "AAAA"}
    variable = {"name": "A", "states": ["a"], "table": [1], "transition": transition}
    with pytest.raises(InvalidModelError, match="a bit for each combination"):
        client.register("bad", json.dumps({"variables": [variable]}).encode())
