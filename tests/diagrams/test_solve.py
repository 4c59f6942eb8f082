"""What a diagram answers, and what it refuses."""

import asyncio
from math import inf

import numpy as np
import pandas as pd
import pytest

import beliefd
from beliefd import errors
from beliefd_server.examples import FLU
from tests.cli.running import run
from tests.diagrams.samples import WORTH, XDSL, orchard

YES_NO = ["yes", "no"]
PAYOFFS = {"treat": {"yes": 10, "no": -8}, "wait": -1}


@pytest.fixture
def model(local):
    return local.register("orchard", orchard())


def monitored_machine(months):
    """Its wear is never seen, so every reading matters to every later repair."""
    net = beliefd.Network().add("Worn0", YES_NO, table=[0.1, 0.9])
    wear = [[[0.5, 0.5], [0.9, 0.1]], [[0.1, 0.9], [0.2, 0.8]]]
    for at in range(months):
        net.add(f"Noisy{at}", YES_NO, [f"Worn{at}"], [[0.8, 0.2], [0.1, 0.9]])
        net.add_decision(f"Fix{at}", YES_NO, [f"Noisy{at}", *[f"Fix{at - 1}"] * bool(at)])
        net.add_utility(f"Bill{at}", [f"Fix{at}"], [-1, 0])
        net.add(f"Worn{at + 1}", YES_NO, [f"Worn{at}", f"Fix{at}"], wear)
    return net.add_utility("Sale", [f"Worn{months}"], [3, 10])


def test_a_policy_has_just_what_matters(model):
    strategy = model.solve()
    assert strategy.expected_utility == pytest.approx(WORTH)
    assert (strategy.order, strategy.decision, strategy.best) == (["Buy", "Heat"], "Buy", "yes")
    heat = strategy.policy["Heat"]  # Buy is known too, but the forecast gives it away
    assert heat.to_pandas().to_dict("list") == {
        "Forecast": ["cold", "mild", "none"],
        "Heat": ["yes", "no", "no"],
    }
    assert heat["cold"] == heat[{"Forecast": "cold", "Buy": "yes"}] == "yes"
    assert "cold" in strategy._repr_html_()
    assert strategy.to_pandas()["best"].tolist() == [True, False]


def test_options_are_for_acting_now_while_the_policy_waits(model):
    strategy = model.solve({"Buy": "yes"})
    assert strategy.options == pytest.approx({"yes": 69, "no": 77})
    assert strategy.expected_utility == pytest.approx(WORTH)
    done = model.solve({"Buy": "no", "Heat": "yes"})
    assert (done.decision, done.best, done.options, done.policy) == (None, None, {}, {})
    assert done.expected_utility == pytest.approx(72)


def test_an_intervention_cuts_a_variable_from_its_causes(model):
    assert model.solve(do={"Forecast": "cold"}).options == pytest.approx({"yes": 77, "no": 80})
    assert model.solve(do={"Frost": {"yes": 0.5, "no": 0.5}}).options["no"] == pytest.approx(67.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.solve({"Forecast": "cold"}), "'Forecast' is a consequence of .* 'Buy'"),
        (lambda m: m.solve({"Buy": {"yes", "no"}}), "'Buy' is a decision"),
        (lambda m: m.solve(do={"Buy": {"yes": 0.5, "no": 0.5}}), "'Buy' is a decision"),
        (lambda m: m.solve({"Crop": 60}), "'Crop' is a utility"),
        (lambda m: m.posterior("Crop"), "'Crop' is a utility"),
        (lambda m: m.posterior("Frost", {"Buy": {"yes", "no"}}), "'Buy' is a decision"),
        (lambda m: m.value_of_observing("Buy", before="Heat"), "'Buy' is not a chance"),
        (lambda m: m.value_of_observing("Frost", before="Frost"), "'Frost' is not a decision"),
        (lambda m: m.value_of_observing("Frost", {"Buy": "no"}, before="Buy"), "already taken"),
        (lambda m: m.independence("Frost", "Heat"), "'Buy' is a decision"),
        (lambda m: m.posterior_batch("Frost", [{"Buy": "no"}], conflict=True), "no conflict"),
    ],
)
def test_a_question_without_an_answer_says_why(model, call, message):
    with pytest.raises(errors.InvalidQueryError, match=message):
        call(model)


def test_impossible_evidence_is_named(model):
    with pytest.raises(errors.ImpossibleEvidenceError, match="'Forecast' = 'cold'"):
        model.solve({"Buy": "no", "Forecast": "cold"})
    with pytest.raises(errors.ImpossibleEvidenceError, match="best policy for 'Buy'"):
        model.posterior("Frost", {"Forecast": "none"})


def test_every_kind_of_probability_follows_the_policy(model):
    posterior = model.posterior("Frost", {"Heat": "no", "Forecast": "cold"}, do={"Buy": "yes"})
    assert posterior["Frost"]["yes"] == pytest.approx(0.18 / 0.38)
    assert posterior.followed_policy == []
    heated = model.posterior("Heat")
    assert heated["Heat"]["yes"] == pytest.approx(0.38)
    assert "with the best policy for Buy, Heat" in repr(heated)
    assert model.posterior("Frost", {"Forecast": "cold"})["Frost"] == pytest.approx(
        posterior["Frost"]
    )
    assert model.joint(["Frost", "Heat"]).followed_policy == ["Buy", "Heat"]
    assert model.mpe().assignment == {"Frost": "no", "Buy": "yes", "Forecast": "mild", "Heat": "no"}
    draws = model.sample(50, seed=1).to_pandas()
    assert ((draws["Forecast"] == "cold") == (draws["Heat"] == "yes")).all()
    account = model.explain_evidence("Frost", {"Buy": "yes", "Forecast": "cold"})
    assert [impact.variable for impact in account.impacts] == ["Forecast"]
    assert model.decide("Heat", {"a": {"yes": 1, "no": 0}}).expected["a"] == pytest.approx(0.38)
    assert model.value_of_information("Frost", candidates="Forecast")[0].bits > 0.1
    assert [test.variable for test in model.value_of_information("Frost")] == ["Forecast"]


def test_decisions_without_a_utility_are_inputs(local):
    net = beliefd.Network().add_decision("Dose", YES_NO).add("Rain", YES_NO, table=[0.3, 0.7])
    model = local.register("m", net.add("Well", YES_NO, ["Dose"], [[0.9, 0.1], [0.4, 0.6]]))
    posterior = model.posterior("Well", {"Dose": "no"})
    assert (posterior["Well"]["yes"], posterior.log_evidence) == pytest.approx((0.4, 0))
    assert model.posterior("Rain")["Rain"]["yes"] == pytest.approx(0.3)
    with pytest.raises(errors.InvalidQueryError, match="what is decided for 'Dose'"):
        model.posterior("Well")
    with pytest.raises(errors.InvalidQueryError, match="no utility"):
        model.solve()


def test_evidence_too_improbable_for_plain_numbers_changes_no_digit(local):
    net, evidence = orchard(), {}
    for at in range(400):  # they cancel in pairs
        net.add(f"S{at}", YES_NO, ["Frost"], [[0.01, 0.99], [0.02, 0.98]][:: (-1) ** at])
        evidence[f"S{at}"] = "yes"
    options = local.register("m", net).solve(evidence).options
    assert options == pytest.approx({"yes": WORTH, "no": 80}, rel=1e-10)


def test_a_huge_penalty_wipes_out_no_other_option(local):
    net = orchard().add_utility("Ban", ["Forecast", "Heat"], [[0, 0], [-1e23, 0], [-inf, 0]])
    assert local.register("m", net).solve().expected_utility == pytest.approx(WORTH)


def test_a_noisy_variable_is_solved_through_its_chain(local):
    net, causes = beliefd.Network().add_decision("Guard", YES_NO), {"Guard": {"no": 0.5}}
    for at in range(40):
        net.add(f"C{at}", YES_NO, table=[0.1, 0.9])
        causes[f"C{at}"] = {"yes": 0.3}
    net.add_noisy_or("Alarm", ["no", "yes"], causes).add_utility("Loss", ["Alarm"], [0, -1])
    options, quiet = local.register("m", net).solve().options, 0.97**40
    assert options == pytest.approx({"yes": quiet - 1, "no": quiet / 2 - 1})


@pytest.mark.parametrize("is_shared", [False, True])
def test_many_unordered_decisions_are_solved_if_they_are_apart(local, is_shared):
    net = beliefd.Network().add("Sky", YES_NO, table=[0.5, 0.5])
    for at in range(12):
        state = "Sky" if is_shared else f"Sky{at}"
        net.add(f"Sky{at}", YES_NO, table=[0.5, 0.5])
        net.add(f"Sign{at}", YES_NO, [state], [[0.8, 0.2], [0.2, 0.8]])
        net.add_decision(f"Bet{at}", YES_NO, [f"Sign{at}"])
        net.add_utility(f"Win{at}", [state, f"Bet{at}"], np.eye(2))
    model = local.register("m", net)
    if is_shared:
        with pytest.raises(errors.InvalidQueryError, match="order of the decisions 'Bet"):
            model.solve()
    else:
        assert model.solve().expected_utility == pytest.approx(12 * 0.8)


def test_a_strategy_too_large_is_refused_until_enough_is_known(local):
    model = local.register("m", monitored_machine(40))
    with pytest.raises(errors.QueryTooLargeError, match="'Fix39' depends on 79 observations"):
        model.solve()
    history = {f"{name}{at}": "no" for at in range(37) for name in ("Noisy", "Fix")}
    assert model.solve(history).decision == "Fix37"


def test_solving_stops_at_the_deadline(local):
    with pytest.raises(errors.DeadlineExceededError):
        local.register("m", monitored_machine(12)).solve(timeout=0.002)


def test_a_batch_keeps_its_frames_index_and_ignores_utilities(model):
    rows = {"Buy": [None, "yes", None], "Forecast": [None, "cold", "cold"], "Crop": [1, 2, 3]}
    batch = model.solve_batch(pd.DataFrame(rows, index=list("abc")))
    table = batch.to_pandas()
    assert table.loc["b", ["decision", "best"]].tolist() == ["Heat", "yes"]
    assert table.loc["a", "Buy=no"] == pytest.approx(80)
    assert (list(batch.errors), batch.ignored) == ([2], ["Crop"])


def test_rows_with_scattered_blanks_get_their_own_answers(local):
    net, rng = orchard(), np.random.default_rng(0)
    for at in range(6):
        net.add(f"S{at}", ["a", "b", "c"], ["Frost"], rng.dirichlet(np.ones(3), 2))
    model = local.register("m", net)
    values = ["a", "b", "c", None, {"a", "c"}]
    rows = [{f"S{at}": values[rng.integers(5)] for at in range(6)} for _ in range(200)]
    singles = [list(model.solve(row).options.values()) for row in rows]
    np.testing.assert_allclose(model.solve_batch(rows)["Buy"], singles)


def test_a_test_is_worth_what_deciding_after_it_gains(local):
    flu, case = local.register("flu", FLU), {"Season": "winter", "Cough": "yes"}
    now = flu.decide("Flu", PAYOFFS, case)
    assert now.expected["wait"] == pytest.approx(-1)
    tests = flu.value_of_information("Flu", case, payoffs=PAYOFFS)
    assert [test.value for test in tests] == sorted((test.value for test in tests), reverse=True)
    assert tests[0].value > 0
    for test in tests:
        after = 0
        for state, outcome in test.outcomes.items():
            then = flu.decide("Flu", PAYOFFS, case | {test.variable: state})
            assert test.actions[state] == then.action
            after += outcome.probability * then.expected[then.action]
        assert test.value == pytest.approx(after - now.expected[now.action], abs=1e-12)
    with pytest.raises(errors.InvalidQueryError, match="one target"):
        flu.value_of_information(["Flu", "Fever"], payoffs=PAYOFFS)


def test_the_commands_answer(tmp_path):
    (path := tmp_path / "orchard.xdsl").write_text(XDSL)
    answer = run("solve", path, "--json").json
    assert answer["expected_utility"] == pytest.approx(WORTH)
    assert answer["policy"]["Heat"]["best"] == ["yes", "no", "no"]
    assert run("worth", path, "Frost", "--json").json["gain"] == pytest.approx(92 - WORTH)
    assert run("posterior", path, "Heat", "--json").json["followed_policy"] == ["Buy", "Heat"]
    assert "best policy for Buy, Heat" in run("posterior", path, "Heat").err
    actions = "-a", "treat=yes:10,no:-8", "-a", "wait=-1"
    assert run("next-test", FLU, "Flu", *actions, "--json").json["tests"][0]["value"] > 0


def test_a_table_is_solved_on_the_command_line(tmp_path):
    (path := tmp_path / "orchard.xdsl").write_text(XDSL)
    (rows := tmp_path / "nights.csv").write_text("id,Buy,Forecast\n7,,\n8,yes,cold\n9,yes,mild\n")
    answers = run("score", path, rows, "--solve", "--json").json
    assert [(row["decision"], row["best"]) for row in answers] == [
        ("Buy", "yes"),
        ("Heat", "yes"),
        ("Heat", "no"),
    ]
    assert answers[0]["expected_utility"] == pytest.approx(WORTH)


@pytest.mark.parametrize("command", ["sample", "score", "mpe"])
def test_a_command_says_that_a_policy_was_followed(tmp_path, command):
    (path := tmp_path / "orchard.xdsl").write_text(XDSL)
    (rows := tmp_path / "nights.csv").write_text("Buy\nyes\n")
    rest = [rows, "-t", "Heat"] if command == "score" else []
    assert "with the best policy for" in run(command, path, *rest).err


@pytest.mark.slow
def test_the_asyncio_client_answers(shared_server):
    async def ask():
        async with beliefd.AsyncClient(shared_server.address) as client:
            model = await client.register("asyncio-orchard", orchard())
            return await model.solve(), await model.value_of_observing("Frost", before="Heat")

    strategy, gain = asyncio.run(ask())
    assert (strategy.expected_utility, gain) == pytest.approx((WORTH, 92 - WORTH))
