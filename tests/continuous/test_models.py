"""Continuous variables in the builder, the proto and JSON, and the calls that refuse them."""

import numpy as np
import pytest

import beliefd
from beliefd_server import local_client
from beliefd_server.formats.message import from_message


def fever():
    net = beliefd.Network().add("Flu", ["no", "yes"], table=[0.9, 0.1])
    net.add_gaussian("Age", intercept=40, variance=100)
    return net.add_gaussian("Temp", ["Flu", "Age"], [36.6, 38.0], [[0.0], [0.01]], [0.1, 0.5])


def test_json_holds_the_same_content():
    with local_client() as client:
        model = client.register("fever", fever())
        exported = model.export("json")
    from beliefd_server.formats import parse_network

    network = parse_network(exported if isinstance(exported, bytes) else exported.encode())
    assert network.digest == from_message(fever().to_message()).digest
    assert network.variables[2].distribution.weights.tolist() == [[0.0], [0.01]]


def test_a_parameter_without_the_discrete_axes_is_shared():
    net = fever().add_gaussian("Pulse", ["Temp", "Flu", "Age"], 70, [2, -0.1], 9)
    pulse = from_message(net.to_message()).variables[3].distribution
    assert pulse.weights.tolist() == [[2, -0.1]] * 2
    assert pulse.variance.tolist() == [9, 9]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda net: net.add("Hot", ["a", "b"], ["Temp"], [0.5, 0.5]), "'Hot'.*'Temp'.*bins"),
        (lambda net: net.add_transition("Temp", ["Flu"], [1, 2]), "'Temp'.*transition"),
        (lambda net: net.add_transition("Flu", ["Temp"], [0.5, 0.5]), "'Flu'.*'Temp'.*bins"),
        (lambda net: net.add_gaussian("X", variance=-1), "'X'.*negative"),
        (lambda net: net.add_gaussian("X", intercept=np.nan, variance=1), "'X'.*finite"),
        (lambda net: net.add_gaussian("X", ["Age"], variance=1), "'X'.*weights"),
        (lambda net: net.add_gaussian("X", ["Flu"], [1, 2, 3], variance=1), "'X'.*intercept"),
        (lambda net: net.add_gaussian("X"), "'X' needs a variance"),
    ],
)
def test_a_faulty_model_is_refused_by_name(change, message):
    with pytest.raises(beliefd.InvalidModelError, match=message):
        from_message(change(fever()).to_message())


def test_a_call_for_discrete_variables_refuses_by_name():
    with local_client() as client:
        model = client.register("fever", fever())
        assert model.describe().free_parameters == 1 + 2 + 6
        with pytest.raises(beliefd.InvalidQueryError, match=r"'Age' is continuous.*bins"):
            model.value_of_information("Flu")
        with pytest.raises(beliefd.InvalidQueryError, match="cannot hold 'Age'"):
            model.export("bif")
