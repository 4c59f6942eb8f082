"""Every curve is compared with the full joint of a network in which that number was changed."""

from itertools import product

import numpy as np
import pytest

import beliefd
from beliefd_server.formats.message import from_message, to_message
from beliefd_server.network import Deterministic
from tests.oracle import full_joint, marginalise, random_evidence, random_network


def posterior_of(network, target, state, evidence, do=None):
    joint = marginalise(full_joint(network, evidence, do), [network.index[target]])
    variable = network.variables[network.index[target]]
    return joint[variable.states.index(state)] / joint.sum() if joint.sum() else np.nan


def changed(model, parameter, value):
    net = model.network().set_probability(
        parameter.variable, parameter.state, parameter.given, value
    )
    return from_message(net.to_message())


def registered(local, network):
    return local.register("m", beliefd.Network.from_message(to_message(network)))


@pytest.mark.parametrize("seed", range(24))
def test_each_curve_is_that_of_the_changed_network(local, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 6, most_states=3, most_parents=2, zeros=0.3)
    model, evidence = registered(local, network), random_evidence(rng, network, 0.45)
    target = max(network.variables, key=lambda each: (each.name not in evidence, len(each.states)))
    acted = next(each for each in network.variables if each is not target)
    do = {acted.name: acted.states[0]} if seed % 4 == 0 and acted.name not in evidence else None
    question = target.name, target.states[0], evidence
    if np.isnan(now := posterior_of(network, *question, do)):
        with pytest.raises(beliefd.ImpossibleEvidenceError):
            model.sensitivity(*question, do=do)
        return
    found = model.sensitivity(*question, top=None, do=do)
    assert found.posterior == pytest.approx(now, abs=1e-12)
    assert len(found) == sum(
        array.size
        for each in network.variables
        for array in each.probability_arrays()
        if len(each.states) > 1 and not isinstance(each.distribution, Deterministic)
    )
    slopes = [abs(each.derivative) for each in found]
    assert slopes == sorted(slopes, reverse=True)
    for each in [*found[:8], *found[8:][::5]]:
        assert each.at(each.value) == pytest.approx(now, abs=1e-12)
        expected = posterior_of(changed(model, each, 0.37), *question, do)
        assert each.at(0.37) == pytest.approx(expected, abs=1e-12)
        step = 1e-7 if each.value < 0.5 else -1e-7
        slope = (each.at(each.value + step) - now) / step
        assert each.derivative == pytest.approx(slope, rel=1e-3, abs=1e-6)
        assert each.at(each.reaching(expected)) == pytest.approx(expected, abs=1e-9)


def test_zeros_in_large_tables_have_their_gradients(local):
    """Larger steps skip the entries that are zero, unless they are told not to."""
    network = random_network(np.random.default_rng(3), 6, 7, 3, zeros=0.6, kinds=False)
    model = registered(local, network)
    sample = model.sample(1, seed=1)
    evidence = {name: sample[name][0] for name in ("V4", "V5")}
    for target in "V0", "V1", "V2":
        found = model.sensitivity(target, "s0", evidence, top=None)
        zeros = [each for each in found if each.value == 0]
        for each in zeros[:: len(zeros) // 12]:
            expected = posterior_of(changed(model, each, 0.5), target, "s0", evidence)
            assert each.at(0.5) == pytest.approx(expected, abs=1e-12)


@pytest.fixture
def screening(local):
    net = beliefd.Network().add("Ill", ["yes", "no"], table=[0.0, 1.0])
    return local.register("m", net.add("Test", ["+", "-"], "Ill", [[0.9, 0.1], [0.2, 0.8]]))


def test_a_posterior_of_zero_is_moved_by_the_zero_behind_it(screening):
    found = screening.sensitivity("Ill", "yes", {"Test": "+"})
    first = next(each for each in found if (each.variable, each.state) == ("Ill", "yes"))
    assert (found.posterior, first.derivative) == (0, pytest.approx(4.5))
    assert first.reaching(0.5) == pytest.approx(2 / 11)
    assert found[-1].reaching(0.5) is None


def test_a_value_that_makes_the_evidence_impossible_has_no_posterior(screening):
    [only] = [
        each
        for each in screening.sensitivity("Ill", "yes", {"Test": "+"})
        if (each.state, each.given) == ("+", {"Ill": "no"})
    ]
    assert np.isnan(only.at(0))


def test_evidence_too_improbable_for_plain_numbers(local):
    net = beliefd.Network().add("A", ["a", "b"], table=[0.3, 0.7])
    for at in range(400):
        net.add(f"B{at}", ["x", "y"], "A", [[0.1, 0.9], [0.1, 0.9]])
    found = local.register("m", net).sensitivity("A", "a", {f"B{at}": "x" for at in range(400)})
    assert found.posterior == pytest.approx(0.3)
    assert abs(found[0].derivative) == pytest.approx(0.3 * 0.7 / 0.1)


def test_a_noisy_variable_with_a_hundred_causes(local):
    net, causes = beliefd.Network(), [f"C{at}" for at in range(100)]
    for name in causes:
        net.add(name, ["no", "yes"], table=[0.99, 0.01])
    net.add_noisy_or("E", ["no", "yes"], {name: {"yes": 0.5} for name in causes}, leak=0.1)
    model = local.register("m", net)
    found = model.sensitivity("C0", "yes", {"E": "yes"}, top=None)
    for kind, state in product(("strength", "leak"), ("no", "yes")):
        each = next(each for each in found if (each.kind, each.state) == (kind, state))
        other = model.network().set_probability("E", state, each.given, 0.25)
        expected = local.register("n", other).posterior("C0", {"E": "yes"})["C0"]["yes"]
        assert each.at(0.25) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("Sick", "yes"), {}, "unknown variable 'Sick'"),
        (("Ill", "maybe"), {}, "no state 'maybe'"),
        (("Ill", "yes"), {"top": 0}, "top must be"),
    ],
)
def test_refusals(screening, arguments, options, message):
    with pytest.raises(beliefd.InvalidQueryError, match=message):
        screening.sensitivity(*arguments, **options)
