import enum
import pickle
from math import log

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import beliefd
from tests import oracle
from tests.client.networks import chain, coin_with_states, flu
from tests.servers import wait_until


def test_each_kind_of_query(client, fresh_id):
    model, evidence = client.register(fresh_id, flu()), {"Cough": "yes"}

    posterior = model.posterior(["Flu"], evidence)
    assert dict(posterior) == {"Flu": approx({"no": 2 / 3, "yes": 1 / 3})}
    assert (posterior.log_evidence, posterior.exact) == (approx(log(0.27)), True)
    assert posterior.standard_error == {"Flu": {"no": 0, "yes": 0}}
    assert list(model.posterior()) == ["Flu", "Cough", "Rash"]
    assert model.posterior("Flu", do=evidence)["Flu"]["yes"] == approx(0.1)

    joint = model.joint(["Rash", "Flu"], evidence)
    assert joint.table == approx(np.array([[0.18, 0.045], [0, 0.027], [0, 0.018]]) / 0.27)

    best = model.mpe(evidence)
    assert best.assignment == {"Flu": "no", "Cough": "yes", "Rash": "None"}
    assert (best.log_joint, best.probability) == approx((log(0.18), 2 / 3))
    assert best.runners_up == []

    assert model.independence("Cough", "Rash").open_path == ["Cough", "Flu", "Rash"]
    assert model.independence(["Cough"], ["Rash"], given=["Flu"]).blockers == ["Flu"]
    assert model.markov_blanket("Flu") == ["Cough", "Rash"]
    assert (model.separator("Cough", "Rash"), model.separator("Cough", "Flu")) == (["Flu"], None)

    description = model.describe()
    assert description.parents == {"Flu": (), "Cough": ("Flu",), "Rash": ("Flu",)}
    assert (description.free_parameters, description.full_joint_parameters) == (7, 11)


def test_errors_keep_their_type_and_text(client, fresh_id):
    model = client.register(fresh_id, flu())
    with pytest.raises(beliefd.ImpossibleEvidenceError) as caught:
        model.posterior("Cough", {"Flu": "no", "Cough": "no", "Rash": "mild"})
    assert set(pickle.loads(pickle.dumps(caught.value)).findings) == {"Flu", "Rash"}
    with pytest.raises(beliefd.InvalidQueryError, match=r"'größer'.*'mild'"):
        model.mpe({"Rash": "größer"})
    with pytest.raises(beliefd.ModelNotFoundError, match="no label 'prod'"):
        client.model(f"{fresh_id}@prod").describe()


@pytest.mark.parametrize("seed", range(15))
def test_answers_equal_enumeration(model_of, seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, zeros=0)
    model, evidence = model_of(network), oracle.random_evidence(rng, network)
    joint = oracle.full_joint(network, evidence)
    if not (total := joint.sum()):
        with pytest.raises(beliefd.ImpossibleEvidenceError):
            model.posterior(None, evidence)
        return
    asked = rng.permutation(len(network.variables))[:3].tolist()
    names = [network.variables[index].name for index in asked]
    posterior = model.posterior(names, evidence)
    assert list(posterior) == names
    assert posterior.log_evidence == approx(log(total))
    for index, name in zip(asked, names, strict=True):
        assert list(posterior[name].values()) == approx(oracle.marginalise(joint, [index]) / total)
    assert model.joint(names, evidence).table == approx(oracle.marginalise(joint, asked) / total)
    assert model.mpe(evidence).probability == approx(joint.max() / total)


class Colour(str, enum.Enum):  # noqa: UP042 (its str() is "Colour.RED", which is the trap)
    RED = "red"


@pytest.mark.parametrize(
    ("states", "value", "position"),
    [
        (["2", "1"], 1, 1),
        (["2", "1"], 1.0, 1),
        (["1.0", "1"], 1.0, 1),
        (["2", "1"], np.int8(2), 0),
        (["2", "1"], {1.0}, 1),
        (["2", "1"], {2: 0, 1: 0.5}, 1),
        (["2", "1"], pd.Series({"2": 0, "1": 0.5}), 1),
        (["0.2", "0.1"], np.float32(0.1), 1),
        (["FALSE", "TRUE"], True, 1),
        (["1", "True"], np.True_, 1),
        (["blue", "red"], Colour.RED, 1),
        (["blue", "red"], " RED ", 1),
        ([str(2**60), str(2**60 + 1)], 2**60 + 1, 1),
    ],
)
def test_a_value_is_a_name_alone_and_in_a_batch(local, states, value, position):
    model = local.register("coin", coin_with_states(states))
    assert model.posterior("Y", {"X": value})["Y"][f"at{position}"] == approx(1)
    assert model.posterior_batch("Y", [{"X": value}])["Y"][0, position] == approx(1)


@pytest.mark.parametrize("blank", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT])
def test_a_blank_is_not_observed(local, blank):
    model = local.register("coin", coin_with_states(["None", "nan"]))
    assert model.posterior("Y", {"X": blank})["Y"]["at0"] == approx(0.5)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: model.posterior({"Cough": "yes"}), "evidence="),
        (lambda model: model.posterior("Flu", ["Cough"]), "maps variables to states"),
        (lambda model: model.posterior("Flu", {"Cuogh": None}), "unknown variable"),
        (lambda model: model.posterior("Flu", {"Cough": set()}), "allows no state"),
        (lambda model: model.posterior("Flu", {"Cough": {}}), "leave out"),
        (lambda model: model.posterior("Flu", {"Cough": ""}), "no state ''"),
        (lambda model: model.posterior("Flu", {"Cough": {"no": "x"}}), "not a number"),
        (lambda model: model.posterior("Flu", {1: "a", "1": "b"}), "two findings"),
        (lambda model: model.posterior("Flu", method="fast"), "'auto'"),
        (lambda model: model.posterior("Flu", seed=-1), "seed"),
        (lambda model: model.mpe(top=0), "top"),
        (lambda model: model.joint([]), "at least one"),
        (lambda model: model.marginal_map([]), "at least one"),
    ],
)
def test_mistakes_are_named(local, mistake, message):
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        mistake(local.register("flu", flu()))


def test_runners_up_and_marginal_map(local):
    network = beliefd.Network().add("A", [0, 1], table=[0.4, 0.6])
    network.add("B", [0, 1, 2], "A", [[0.9, 0.05, 0.05], [0.4, 0.35, 0.25]])
    model = local.register("m", network)
    best = model.mpe(top=3)
    assert [each.probability for each in (best, *best.runners_up)] == approx([0.36, 0.24, 0.21])
    assert best.runners_up[1].assignment == {"A": "1", "B": "1"}
    cause = model.marginal_map("A")
    assert (cause.assignment, cause.probability) == ({"A": "1"}, approx(0.6))


def test_a_local_call_honours_its_timeout(local, monkeypatch):
    def wait_for_cancellation(self, evidence, *, job):
        wait_until(lambda: job.stop[0])
        job.check()

    monkeypatch.setattr("beliefd_server.engine.Engine.mpe", wait_for_cancellation)
    with pytest.raises(beliefd.DeadlineExceededError):
        local.register("flu", flu()).mpe(timeout=0.01)


def test_too_many_explanations_are_refused(local):
    with pytest.raises(beliefd.QueryTooLargeError, match="limit is 1,000"):
        local.register("flu", flu()).mpe(top=1_001)


def test_an_answer_is_found_under_the_callers_spelling(local):
    posterior = local.register("flu", flu()).posterior(["rash", "flu", "rash"])
    assert list(posterior) == ["Rash", "Flu"]
    assert posterior["flu"] == posterior["Flu"] == approx({"no": 0.9, "yes": 0.1})
    with pytest.raises(KeyError, match="'Rash', 'Flu'"):
        posterior["Cough"]


def test_results_print_convert_and_pickle(local):
    model = local.register("flu", flu())
    posterior, joint, best = model.posterior("Flu"), model.joint(["Rash", "Flu"]), model.mpe()
    assert "flu@1: Flu: {no: 0.9, yes: 0.1}" in repr(posterior)
    assert pickle.loads(pickle.dumps(posterior))["Flu"] == posterior["Flu"]
    assert posterior.to_polars().row(1) == ("Flu", "yes", approx(0.1))
    assert joint.to_polars().row(3) == ("mild", "yes", approx(0.03))
    assert joint.to_pandas().iloc[3].tolist() == ["mild", "yes", approx(0.03)]
    assert best.to_pandas().loc[0, ["Rash", "probability"]].tolist() == ["None", approx(0.72)]


@pytest.mark.slow
def test_answers_larger_than_a_message(shared_server, fresh_id):
    length, prefix = 5_000, "x" * 900
    with shared_server.client() as client:
        model = client.register(fresh_id, chain(length, prefix))
        assert model.posterior()[f"{prefix}{length - 1}"]["a"] == approx(2 / 3)
        assert set(model.mpe().assignment.values()) == {"a"}
        assert len(model.variables) == length
        assert model.describe().full_joint_parameters == 2**length - 1
        with pytest.raises(beliefd.QueryTooLargeError, match="4 MiB"):
            model.mpe(dict.fromkeys(model.variables, "a"))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([0, 1], "likelihoods or states"),
        (np.array([0.2, 0.8]), "likelihoods or states"),
        ({"0", None}, "names no state"),
        ({"0": 1, "1": 1, float("nan"): 1}, "names no state"),
        ({"user": "anyone"}, "not a number"),
    ],
)
def test_a_doubtful_finding_is_refused_and_spoils_only_its_row(local, value, message):
    model = local.register("coin", coin_with_states(["0", "1", "none"]))
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        model.posterior("Y", {"X": value})
    batch = model.posterior_batch("Y", [{"X": value}, {"X": {0, 1}, "notes": value}])
    assert (list(batch.errors), batch.ignored) == ([0], ["notes"])
    assert batch["Y"][1] == approx([0.5, 0.5, 0])


def test_misplaced_evidence_is_told_where_to_go(local):
    model = local.register("flu", flu())
    with pytest.raises(beliefd.InvalidQueryError, match="posterior_batch"):
        model.posterior("Flu", pd.DataFrame({"Cough": ["yes"]}))
    with pytest.raises(beliefd.InvalidQueryError, match="`do` sets 'Rash' to one state"):
        model.posterior("Flu", do={"Rash": {"mild", "severe"}})


def test_an_explanation_lists_its_variables(local):
    best = local.register("flu", flu()).marginal_map(["Flu"], top=2.0)
    assert (list(best), "Flu" in best, "Rash" in best) == (["Flu"], True, False)
    with pytest.raises(KeyError, match="which has 'Flu'"):
        best["Rash"]
