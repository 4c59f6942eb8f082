import numpy as np
import pytest
from pytest import approx

import beliefd
from beliefd import Network

BINARY = ["no", "yes"]


def with_cause():
    return Network().add("A", ["a", "b", "c"], table=[0.2, 0.3, 0.5])


def test_a_parent_may_follow_its_child_and_tables_are_copied(local):
    table = np.array([[0.8, 0.2], [0.1, 0.9]])
    network = Network().add("Cough", BINARY, parents=["Flu"], table=table)
    network.add("Flu", BINARY, table=[0.9, 0.1])
    table[:] = 0.5
    assert local.register("m", network).posterior("Cough")["Cough"]["yes"] == approx(0.27)


def test_a_noisy_or_of_forty_causes(local):
    causes = {f"C{at}": {"yes": 0.5} for at in range(40)}
    network = Network().add_noisy_or("Effect", BINARY, causes)
    for cause in causes:
        network.add(cause, BINARY, table=[0.99, 0.01])
    model = local.register("m", network)
    assert model.posterior("Effect")["Effect"]["yes"] == approx(1 - 0.995**40)
    assert model.posterior("C3", {"Effect": "yes"})["C3"]["yes"] == approx(0.032408, abs=1e-6)


def test_a_leak_acts_beside_the_causes(local):
    network = with_cause().add_noisy_or("Or", BINARY, {"A": {"b": 0.8}}, leak=0.1)
    network.add_noisy_max("Max", [0, 1, 2], {"A": {"b": [0.2, 0.3, 0.5]}}, leak=[0.5, 0.5, 0])
    model = local.register("m", network)
    assert model.posterior("Or", {"A": "a"})["Or"]["yes"] == approx(0.1)
    posterior = model.posterior(None, {"A": "b"})
    assert posterior["Or"]["yes"] == approx(0.82)
    assert posterior["Max"] == approx({"0": 0.1, "1": 0.4, "2": 0.5})


def test_outcomes_are_an_array_or_a_function(local):
    def build(outcomes):
        network = with_cause().add("B", BINARY, table=[0.5, 0.5])
        return network.add_deterministic("D", [False, True], ["A", "B"], outcomes)

    model = local.register("m", build(lambda a, b: a == "c" and b == "no"))
    assert model.posterior("D")["D"]["True"] == approx(0.25)
    assert local.register("m", build([[False, False], [False, False], [True, False]])).version == 1


def test_a_transition_makes_the_model_dynamic(local):
    network = Network().add_transition("Rain", ["Rain"], [[0.7, 0.3], [0.3, 0.7]])
    model = local.register("m", network.add("Rain", BINARY, table=[0.5, 0.5]))
    assert (model.describe().previous, model.describe().cost) == ({"Rain": ("Rain",)}, None)
    with pytest.raises(beliefd.InvalidQueryError, match="filter"):
        model.posterior_batch(None, [{"Rain": "no"}])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net: net.add("B", BINARY, "A", np.full((2, 3), 0.5)), r"\(A, B\) need \(3, 2\)"),
        (lambda net: net.add("B", BINARY, "Z", [[1, 0]]), "'Z' was never added"),
        (lambda net: net.add("B", BINARY, "A", [[1, 0], [1]]), "equal length"),
        (lambda net: net.add("B", BINARY), "needs a table"),
        (lambda net: net.add("B", "no", table=[1, 0]), "list of names"),
        (lambda net: net.add("B", BINARY, table=[0.5, 0.6]), "'B'"),
        (lambda net: net.add("A", BINARY, table=[1, 0]), "added twice"),
        (lambda net: net.add_noisy_or("B", BINARY, {"A": {"z": 0.5}}), "no state 'z'"),
        (lambda net: net.add_noisy_or("B", BINARY, {"A": 0.5}), "which state"),
        (lambda net: net.add_noisy_or("B", BINARY, {"A": {"a": 1.5}}), "'B'"),
        (lambda net: net.add_noisy_or("B", [0, 1, 2], {}), "add_noisy_max"),
        (lambda net: net.add_deterministic("B", BINARY, "A", str), "'a'"),
        (lambda net: net.add_transition("B", "A", [[1]]), "never added"),
    ],
)
def test_mistakes_are_named(local, mistake, message):
    with pytest.raises(beliefd.InvalidModelError, match=message):
        local.register("m", mistake(with_cause()))


def test_from_pgmpy_follows_each_tables_own_order_of_states(local):
    models = pytest.importorskip("pgmpy.models")
    from pgmpy.factors.discrete import TabularCPD

    source = models.DiscreteBayesianNetwork([("A", "C"), ("B", "C")])
    with pytest.raises(beliefd.InvalidModelError, match="no discrete table"):
        Network.from_pgmpy(source)
    yes = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    states = {"C": BINARY, "B": [0, 1, 2], "A": ["y", "x"]}
    source.add_cpds(
        TabularCPD("A", 2, [[0.5], [0.5]], state_names={"A": ["x", "y"]}),
        TabularCPD("B", 3, [[0.2], [0.3], [0.5]]),
        TabularCPD("C", 2, [1 - yes, yes], ["B", "A"], [3, 2], state_names=states),
    )
    model = local.register("m", Network.from_pgmpy(source))
    assert model.posterior("C", {"A": "y", "B": 1})["C"]["yes"] == approx(0.3)


def test_from_pyagrum_keeps_numbers_and_intervals(local):
    gum = pytest.importorskip("pyagrum")
    source = gum.fastBN("A[3]->C{x|y}<-B[0,1.5,4,9,10];D[1,3]->C")
    model = local.register("m", Network.from_pyagrum(source))
    expected = source.cpt("C")[{"A": 2, "B": 1, "D": 0}]
    assert list(model.posterior("C", {"A": 2, "B": 2.5, "D": 1})["C"].values()) == approx(expected)
    with pytest.raises(beliefd.InvalidModelError, match="InfluenceDiagram"):
        Network.from_pyagrum(gum.fastID("A->*D->$U"))
