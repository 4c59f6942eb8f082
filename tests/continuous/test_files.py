"""Continuous variables in Hugin and GeNIe files, and the corpus's verdicts and answers."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import beliefd
from beliefd_server.formats import parse_network, write_network
from beliefd_server.formats.message import from_message
from tests.continuous.reference import Reference

HUGIN = """net { }
node Flu { states = ("no" "yes"); }
continuous node Age { }
continuous node Temp { }
potential (Flu) { data = (0.9 0.1); }
potential (Age) { data = normal ( 40, 1E+02 ); }
potential (Temp | Age Flu) {
    data = ( normal ( 36.6, 0.1 )  % Flu=no
             normal ( 38 - 0.01 * Age + Age, 0.5 ) );
}
"""
XDSL = """<smile version="1.0" id="n"><nodes>
<equation id="Y"><parents>X Z</parents><definition lower="0">Y={}</definition></equation>
<equation id="X"><definition>X=Normal(0,1)</definition></equation>
<equation id="Z"><definition>Z=0.7</definition></equation>
</nodes></smile>"""


def parameters(text, name):
    network = parse_network(text.encode())
    gaussian = network.variables[network.index[name]].distribution
    return [array.tolist() for array in gaussian.other_arrays()]


def test_hugin_gives_variances_and_may_leave_terms_out():
    assert parameters(HUGIN, "Age") == [40, [], 100]
    assert parameters(HUGIN, "Temp") == [[36.6, 38], [[0], [0.99]], [0.1, 0.5]]


@pytest.mark.parametrize(
    "equation",
    [
        "1.5*X+Normal(0.5,3)-Z*2",
        "Normal(0.5 + X*1.5 - 2*Z, 3)",
        "-(4*Z - 3*X - 1)/2 + 3*Normal(0,1)",
        "1.5*X + -2*Z + Normal(0.5, Sqrt(5)) - Normal(0, 2)",
    ],
)
def test_genie_gives_standard_deviations_in_any_arrangement(equation):
    assert parameters(XDSL.format(equation), "Y") == [0.5, [1.5, -2], approx(9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XDSL.format("X*Z"), "line 2: .*'Y'.*not linear.*bins"),
        (XDSL.format("Uniform(0,X)"), "'Y'.*'Uniform'.*bins"),
        (XDSL.format("X^2"), r"'Y'.*'\^'.*bins"),
        (XDSL.format("(X&gt;0 ? 1 : 2)"), "'Y'.*'>'.*bins"),
        (XDSL.format("Normal(0,X)"), "'Y'.*not a constant"),
        (XDSL.format("Normal(0,-1)"), "'Y'.*negative"),
        (XDSL.format("X+W"), "'Y'.*'W'.*no continuous parent"),
        (XDSL.format("X/0"), "divides by zero"),
        (XDSL.format("X+"), "ends too early"),
        (XDSL.format("(" * 5000), "nests deeper"),
        (XDSL.format("1e999"), "'Y'.*finite"),
        (
            XDSL.format("X").replace("</nodes>", '<cpt id="D"><state id="a"/></cpt></nodes>'),
            "'Y'.*continuous.*'D'",
        ),
        (HUGIN.replace("normal ( 36.6, 0.1 )", ""), "line 8: .*needs 2 normal.*not 1"),
        (HUGIN.replace("40, 1E+02", "0, 0"), "'Age'.*never filled in"),
        (HUGIN.replace("normal ( 40, 1E+02 )", "(0.5 0.5)"), "'Age'.*'0.5'"),
        (HUGIN.replace("(Flu)", "(Flu | Age)"), "'Flu'.*'Age'.*bins"),
    ],
)
def test_what_is_not_linear_and_normal_is_refused_by_name(text, message):
    with pytest.raises(beliefd.InvalidModelError, match=message):
        parse_network(text.encode())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("format", "discrete"), [("net", 3), ("xdsl", 0), ("json", 3)])
def test_an_export_reads_back_as_the_same_content(format, discrete, seed):
    net = Reference(seed, discrete).network().add_gaussian("Zero", variance=0)
    net.add_gaussian("pm2.5 (µg)", ["X0"], 1e-30, [-1e30], 0)
    network = from_message(net.add_gaussian("Normal", ["pm2.5 (µg)"], 0, [1], 2).to_message())
    assert parse_network(write_network(network, format)).digest == network.digest


def test_xdsl_refuses_a_mixed_network():
    with pytest.raises(beliefd.InvalidQueryError, match=r"XDSL cannot hold.*'Age'.*'Flu'"):
        write_network(parse_network(HUGIN.encode()), "xdsl")


CORPUS = Path(os.environ.get("BELIEFD_CORPUS", "absent")) / "continuous"
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}


def source(name):
    if not name.startswith("json/"):
        return CORPUS / name
    data, net = (CORPUS / name).read_bytes(), beliefd.Network()
    for node in json.loads(gzip.decompress(data) if name.endswith(".gz") else data)["nodes"]:
        if node["type"] == "discrete":
            net.add(node["name"], node["states"], node["parents"], node["table"])
        else:
            parents = [*node["discrete_parents"], *node["continuous_parents"]]
            weights = np.array(node["weights"], float)
            net.add_gaussian(node["name"], parents, node["intercept"], weights, node["variance"])
    return net


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_the_corpus_through_the_rpc(shared_server, name):
    entry, tolerance = EXPECTED[name], 1e-4 if "mehra" in name else 1e-6
    with beliefd.Client(shared_server.address) as client:
        if entry["verdict"] != "solve":
            with pytest.raises(beliefd.InvalidModelError):
                client.register("continuous", source(name))
            return
        for path in filter(None, [name, entry.get("original")]):
            model = client.register("continuous", source(path))
            for query in entry["queries"]:
                found = model.posterior(list(query["posteriors"]), query["evidence"])
                assert found.log_evidence == approx(query["log_evidence"], abs=tolerance)
                for variable, expected in query["posteriors"].items():
                    check(found[variable], expected, tolerance)


def check(found, expected, tolerance):
    if "probabilities" in expected:
        assert list(found.values()) == approx(expected["probabilities"], abs=tolerance)
        return
    assert found.mean == approx(expected["mean"], abs=tolerance * expected["variance"] ** 0.5)
    assert found.variance == approx(expected["variance"], rel=tolerance, abs=0)
    if "cdf" in expected:
        assert found.cdf(expected["cdf"][0]) == approx(expected["cdf"][1], abs=tolerance)
