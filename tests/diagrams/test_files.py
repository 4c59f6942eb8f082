"""Influence diagrams in each file format."""

import json
import os
from pathlib import Path

import pytest

from beliefd.errors import InvalidModelError, InvalidQueryError
from tests.diagrams.samples import DNE, FILES, NET, XDSL, XMLBIF, orchard

CORPUS = Path(os.environ.get("BELIEFD_CORPUS", "")) / "decisions"
VERDICTS = CORPUS / "expected.json"
EXPECTED = json.loads(VERDICTS.read_text()) if VERDICTS.exists() else {}
CAUSES = {"no tables": "no table", "maux": "expression", "temporal": "temporal plate"}


def register(client, text):
    return client.register("m", text.encode())


def with_sums(*sums):
    nodes = (
        f'<mau id="{name}"><parents>{parents}</parents><weights>{weights}</weights></mau>'
        for name, parents, weights in sums
    )
    return XDSL.replace("</nodes>", "".join(nodes) + "</nodes>")


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_every_format_gives_the_diagram_that_the_builder_does(local, text):
    assert register(local, text).solve().digest == local.register("b", orchard()).solve().digest


@pytest.mark.parametrize("format", ["json", "xdsl", "net"])
def test_an_export_reads_back_the_same(local, format):
    model = local.register("m", orchard().add_utility("Grant", table=2.5))
    assert local.register("n", model.export(format)).solve().digest == model.solve().digest


def test_a_format_refuses_what_it_cannot_hold(local):
    model = register(local, DNE.replace("(-3, 0)", "(@imposs, 0)"))
    assert model.solve().options == {"yes": -float("inf"), "no": pytest.approx(80)}
    assert local.register("n", model.export("json")).solve().digest == model.solve().digest
    for format, cause in ("bif", "which is a"), ("net", "forbidden"), ("xdsl", "forbidden"):
        with pytest.raises(InvalidQueryError, match=cause):
            model.export(format)


def test_weighted_sums_nest_and_count_each_path_once(local):
    text = with_sums(("All", "Half Fee Crop", "3 0 0.5"), ("Half", "Crop Fee", "0.5 2"))
    assert register(local, text).solve().options == pytest.approx(
        {"yes": 2 * 85.8 + 6 * -3, "no": 2 * 80}
    )


def test_a_table_in_per_cent_is_read_as_such(local):
    text = XMLBIF.replace("0.2 0.8", "20 80")
    assert register(local, text).solve().digest == register(local, XMLBIF).solve().digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_sums(("All", "Crop Buy", "1 2")), "'All': its weights depend on 'Buy'"),
        (with_sums(("All", "Crop Fee", "1")), "'All': it must have 2 weights, not 1"),
        (with_sums(("All", "Crop Tax", "1 1")), "'All': its parent 'Tax' is not declared"),
        (with_sums(("A", "B", "1"), ("B", "A", "1")), "a sum that includes itself"),
        (XDSL.replace("</nodes>", '<maux id="X"/></nodes>'), "'X' is a utility given by an expr"),
        (XDSL.replace('id="Heat"', 'id="Heat" dynamic="plate"'), "'Heat': it is in a temporal"),
        (XDSL.replace("-3 0", "-3"), "line 9: variable 'Fee': its table must have 2 numbers"),
        (XDSL.replace("-3 0", "nan 0"), "line 9: variable 'Fee': its table holds nan"),
        (XDSL.replace(">Forecast<", ">Fee<"), "'Heat': its parent 'Fee' has no states"),
        (NET.replace("data = (-3 0);", ""), "'Fee': its potential has no `data`"),
        (NET.replace("data = (-3 0);", "model_data = (1);"), "'Fee': it has expressions"),
        (DNE.replace("functable = (-3, 0);", ""), "'Fee': it has no table of utilities"),
        (DNE.replace("functable = (-3, 0);", 'equation = "1";'), "'Fee': it has an equation"),
        (XMLBIF.replace("0.2 0.8", "20 70"), "'Frost': the row sums to 90"),
        (XMLBIF.replace("0 0 1<", "0 0 0<"), r"the row \(Buy=no, Frost=no\) sums to 0"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(local, text, message):
    with pytest.raises(InvalidModelError, match=message):
        register(local, text)


def test_a_row_of_zeros_that_only_a_forbidden_option_leads_to_is_never_used(local):
    text = DNE.replace("(0, 0, 1))", "(@imposs, @imposs, @imposs))")
    model = register(local, text.replace("(-3, 0)", "(-3, @imposs)"))
    assert model.solve().options == {"yes": pytest.approx(82.8), "no": -float("inf")}
    with pytest.raises(InvalidQueryError, match="forbids"):
        model.posterior("Forecast", {"Buy": "no"})
    with pytest.raises(InvalidQueryError, match="'Forecast' has no probabilities"):
        model.solve(do={"Frost": "no"})


@pytest.mark.skipif(not EXPECTED, reason="BELIEFD_CORPUS has no decisions")
@pytest.mark.parametrize("name", EXPECTED or [""])
def test_a_saved_diagram_gets_its_verdict_and_values(name, shared_server):
    expected, client = EXPECTED[name], shared_server.client()
    if expected["verdict"] != "solve":
        cause = next(cause for word, cause in CAUSES.items() if word in expected["note"])
        with pytest.raises(InvalidModelError, match=cause):
            client.register("saved-diagram", CORPUS / name)
        return
    model, first = client.register("saved-diagram", CORPUS / name), expected["first_decision"]
    strategy = model.solve()
    assert strategy.expected_utility == pytest.approx(expected["meu"], rel=1e-6, abs=1e-6)
    assert (strategy.order, strategy.decision) == (expected["order"], first["node"])
    for row in first["rows"]:
        given = model.solve(row["given"])
        assert given.options == pytest.approx(row["expected_utility"], rel=1e-6, abs=1e-6)
        assert given.best in row["best"]
        assert strategy.policy[first["node"]][row["given"]] in row["best"]
