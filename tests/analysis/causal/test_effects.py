"""`do` on learned models, through every call that takes it, and `do` with a distribution."""

import math

import numpy as np
import pytest
from pytest import approx

import beliefd
import beliefd_server
from beliefd import InvalidQueryError, NotIdentifiableError
from beliefd_server.engine import Engine
from beliefd_server.engine.ordering.uncached import NoOrders
from beliefd_server.network import Network, Table, Variable
from tests.cli.running import run
from tests.oracle import full_joint, marginalise, random_evidence, random_network

NO_YES = ["no", "yes"]
EDGES = [("Severe", "Drug"), ("Severe", "Recover"), ("Drug", "Recover")]
TREATED = {"Drug": "yes"}


def coins(random, chances):
    return random.random(20_000) < chances


def named(**columns):
    return {name: np.where(column, "yes", "no") for name, column in columns.items()}


def trial():
    """The drug adds 0.1 to the chance of recovery, and severe cases get it more often."""
    random = np.random.default_rng(0)
    severe = coins(random, 0.5)
    drug = coins(random, 0.2 + 0.6 * severe)
    recover = coins(random, 0.7 - 0.4 * severe + 0.1 * drug)
    home = coins(random, 0.1 + 0.8 * recover)
    return named(Severe=severe, Drug=drug, Recover=recover, Home=home, Rain=coins(random, 0.3))


def effect(model):
    yes, no = (model.posterior("Recover", do={"Drug": each}) for each in ("yes", "no"))
    return yes["Recover"]["yes"] - no["Recover"]["yes"]


@pytest.fixture(scope="module")
def client():
    with beliefd_server.local_client() as client:
        yield client


@pytest.fixture(scope="module")
def confounded(client):
    edges = [*EDGES, ("Recover", "Home")]
    options = {"ignore": ["Severe"], "latent": {"Severe": 2}, "restarts": 0}
    return client.learn_parameters("confounded", trial(), edges=edges, **options).model


@pytest.mark.parametrize("method", ["search", "pc"])
def test_an_undirected_edge_refuses_the_effect_until_knowledge_directs_it(client, method):
    fit = client.learn_structure("found", trial(), method=method)
    assert set(fit.model.describe().undirected) == set(fit.undirected) != set()
    again = client.learn_parameters("again", trial(), like="found").model
    copies = [client.register("copy", fit.model.export(each)) for each in ("json", "bif")]
    for model in fit.model, again, *copies:
        with pytest.raises(NotIdentifiableError, match=r"'Recover'.*the edge 'Drug' - .*tiers="):
            effect(model)
        assert model.posterior("Rain", do=TREATED)["Rain"]["yes"] == approx(0.3, abs=0.02)
    tiers = [["Severe"], ["Drug"], ["Recover"]]
    directed = client.learn_structure("found", trial(), method=method, tiers=tiers).model
    assert effect(directed) == approx(0.1, abs=0.025)


def test_a_hidden_variable_stays_so_until_data_shows_it(client, confounded):
    assert confounded.describe().hidden == ["Severe"]
    recorded = trial() | {"Severe": (trial()["Severe"] == "yes").astype(int)}
    for options in {"equivalent_sample_size": 100}, {"fixed": ["Drug"]}:
        model = client.learn_parameters("next", recorded, like="confounded", **options).model
        with pytest.raises(NotIdentifiableError, match="showed 'Severe', which confounds 'Drug'"):
            effect(model)
    shown = client.learn_parameters("next", recorded, like="confounded").model
    assert (shown.describe().hidden, effect(shown)) == ([], approx(0.1, abs=0.025))


def test_a_front_door_still_answers(client):
    random = np.random.default_rng(1)
    severe = coins(random, 0.5)
    drug = coins(random, 0.2 + 0.6 * severe)
    level = coins(random, 0.1 + 0.8 * drug)
    data = named(Drug=drug, Level=level, Recover=coins(random, 0.6 - 0.4 * severe + 0.25 * level))
    edges = [*EDGES[:2], ("Drug", "Level"), ("Level", "Recover")]
    model = client.learn_parameters("door", data, edges=edges, latent={"Severe": 2}).model
    assert effect(model) == approx(0.8 * 0.25, abs=0.025)
    assert len(model.sample(5, do=TREATED)) == 5


PAYOFFS = {"act": {"no": 0, "yes": 1}}
CALLS = {
    "posterior": lambda m, target, case: m.posterior(target, case, do=TREATED),
    "estimate": lambda m, target, case: m.posterior(target, case, do=TREATED, method="sampling"),
    "joint": lambda m, target, case: m.joint([target, "Rain"], case, do=TREATED),
    "marginal map": lambda m, target, case: m.marginal_map([target], case, do=TREATED),
    "sample": lambda m, target, case: m.sample(2, case, variables=[target], do=TREATED),
    "decide": lambda m, target, case: m.decide(target, PAYOFFS, case, do=TREATED),
    "next test": lambda m, target, case: m.value_of_information(
        target, case, candidates=["Rain"], do=TREATED
    ),
    "batch": lambda m, target, case: m.posterior_batch([target], [case], do=TREATED),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_call_is_refused_or_answered_by_its_own_question(confounded, call):
    with pytest.raises(NotIdentifiableError, match=r"effect on .*'Home'"):
        call(confounded, "Home", {"Rain": "no"})
    assert call(confounded, "Home", {"Recover": "yes"}).version == 1


def test_calls_about_every_variable_and_explanations_are_refused(confounded):
    for call in (
        lambda: confounded.posterior(do=TREATED),
        lambda: confounded.mpe(do=TREATED),
        lambda: confounded.mpe_batch([{"Rain": "no"}], do=TREATED),
        lambda: confounded.value_of_information("Rain", do=TREATED),
        lambda: confounded.explain_evidence("Home", {"Recover": "yes"}, do=TREATED),
    ):
        with pytest.raises(NotIdentifiableError):
            call()


def test_a_chance_of_evidence_that_is_not_determined_is_not_given(confounded):
    answer = confounded.posterior("Home", {"Recover": "yes"}, do=TREATED)
    assert answer["Home"]["yes"] == approx(0.9, abs=0.02)
    assert math.isnan(answer.log_evidence)
    account = confounded.explain_evidence("Rain", {"Recover": "yes", "Home": "no"}, do=TREATED)
    assert (math.isnan(account.conflict), account.at_odds) == (True, None)

    rows = {"Recover": ["yes", None, {"no": 0.2, "yes": 0.8}], "Rain": ["no"] * 3}
    batch = confounded.posterior_batch(["Home"], rows, do=TREATED)
    assert batch["Home", "yes"][0] == approx(answer["Home"]["yes"])
    assert np.isnan(batch.log_evidence).all()
    assert {row: type(each) for row, each in batch.errors.items()} == {
        1: NotIdentifiableError,
        2: NotIdentifiableError,
    }


def test_describe_and_pictures_show_how_a_model_was_learned(client, confounded, tmp_path):
    (path := tmp_path / "model.json").write_bytes(confounded.export("json"))
    assert "Hidden, as no row showed them: Severe" in run("describe", path).out
    assert run("describe", path, "--json").json["hidden"] == ["Severe"]
    assert ">hidden<" in run("draw", path).out
    assert "showed 'Severe'" in run("posterior", path, "Recover", "--do", "Drug=yes").err
    path.write_bytes(client.learn_structure("found", trial()).model.export("json"))
    assert "could not direct: " in run("describe", path).out
    assert "without an arrowhead" in run("draw", path).out


def test_a_distribution_replaces_the_variables_table():
    checked = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        network = random_network(random, 7)
        old = network.variables[random.integers(7)]
        chances = random.dirichlet(np.ones(len(old.states)))
        root = Variable(old.name, old.states, (), Table(chances))
        cut = Network(root if each is old else each for each in network.variables)
        evidence = random_evidence(random, network)
        if (joint := full_joint(cut, evidence, {})).any():
            do = {old.name: dict(zip(old.states, chances, strict=True))}
            engine = Engine(network, NoOrders()).intervened(do)
            truth = np.concatenate([marginalise(joint, [at]) for at in range(7)]) / joint.sum()
            assert engine.posterior(None, evidence).probabilities == approx(truth)
            assert engine.mpe(evidence).log_joint == approx(math.log(joint.max()))
            checked += 1
    assert checked > 20


def test_a_randomised_noisy_variable_says_nothing_of_its_causes(client):
    net = beliefd.Network()
    for at in range(30):
        net.add(f"C{at}", NO_YES, table=[0.6, 0.4])
    net.add_noisy_or("Y", NO_YES, causes={f"C{at}": {"yes": 0.9} for at in range(30)})
    net.add("Z", NO_YES, parents=["Y"], table=[[0.9, 0.1], [0.3, 0.7]])
    model, do = client.register("noisy", net), {"Y": {"no": 0.25, "yes": 0.75}}
    answer = model.posterior(["C0", "Z"], {"Y": "no"}, do=do)
    assert (answer["C0"]["yes"], answer.log_evidence) == approx((0.4, math.log(0.25)))
    batch = model.posterior_batch(["Y"], [{"Z": "yes"}], do=do)
    assert batch["Y", "yes"] == approx([0.75 * 0.7 / (0.75 * 0.7 + 0.25 * 0.1)])
    assert (model.sample(4_000, do=do, seed=1)["Y"] == "yes").mean() == approx(0.75, abs=0.03)
    with pytest.raises(InvalidQueryError, match=r"gives 'Y' sum to 1\.2, not 1"):
        model.posterior("Z", do={"Y": {"no": 0.5, "yes": 0.7}})


def machine():
    net = beliefd.Network().add("Wear", NO_YES, table=[0.8, 0.2])
    net.add_transition("Wear", previous=["Wear"], table=[[0.9, 0.1], [0.2, 0.8]])
    net.add("Oil", NO_YES, parents=["Wear"], table=[[0.8, 0.2], [0.3, 0.7]])
    net.add("Lamp", NO_YES, parents=["Oil"], table=[[0.9, 0.1], [0.2, 0.8]])
    table = [[[0.8, 0.2], [0.9, 0.1]], [[0.2, 0.8], [0.5, 0.5]]]
    return net.add("Noise", NO_YES, parents=["Wear", "Oil"], table=table)


def test_sequences(client):
    written, half = client.register("machine", machine()), {"Oil": {"no": 0.5, "yes": 0.5}}
    assert written.filter("Lamp", [{}, {}], do=half)["Lamp"][:, 1] == approx([0.45, 0.45])
    steps = {name: trial()[old][:300] for name, old in [("Oil", "Drug"), ("Noise", "Recover")]}
    steps["Lamp"] = steps["Oil"]
    model = client.learn_sequences("learned", steps, like="machine", restarts=0).model
    assert model.describe().hidden == ["Wear"]
    for call in model.filter, model.smooth:
        with pytest.raises(NotIdentifiableError, match="showed 'Wear', which confounds 'Oil'"):
            call("Noise", [{}], do={"Oil": "yes"})
        with pytest.raises(NotIdentifiableError):
            call("Wear", [{"Noise": "yes"}], do={"Oil": "yes"})
        assert call("Wear", [{"Noise": "yes"}], do={"Lamp": "yes"})["Wear"].shape == (1, 2)
