"""The commands, the notebook and the asyncio client."""

import asyncio
from xml.etree import ElementTree

import pytest

import beliefd
from beliefd_server.examples import FLU
from tests.cli.running import run

MARKUP = "<b>&"


@pytest.fixture
def cases(local, tmp_path):
    local.register("flu", FLU).sample(400, seed=1).to_pandas().to_csv(
        tmp_path / "c.csv", index=False
    )
    return tmp_path / "c.csv"


def test_commands_give_the_clients_answers(local, cases, tmp_path):
    model, changed, chart = local.model("flu"), tmp_path / "new.json", tmp_path / "chart.svg"
    assert (
        run("table", FLU, "Fever", "--json").json["values"] == model.table("Fever").values.tolist()
    )
    ranked = run("sensitivity", FLU, "Flu=yes", "-e", "Cough=yes", "--chart", chart, "--json").json
    first = model.sensitivity("Flu", "yes", {"Cough": "yes"})[0]
    assert abs(ranked["parameters"][0]["derivative"]) == pytest.approx(abs(first.derivative))
    assert "parameter raised" in chart.read_text()
    net = model.network().set_probability(first.variable, first.state, first.given, first.value / 2)
    changed.write_bytes(local.register("new", net).export())
    found = run("diff", FLU, changed, "--rows", cases, "-t", "Flu", "--top", 2, "--json").json
    assert found["changed_tables"] == pytest.approx({first.variable: first.value / 2})
    assert len(found["cases"]) == 2
    scored = run("evaluate", FLU, "Flu", cases, "--json").json
    assert scored["log_loss"] == pytest.approx(model.evaluate("Flu", cases).log_loss)
    folded = run("cross-validate", cases, "Flu", "--method", "tan", "--json").json
    assert folded["auc"] == pytest.approx(local.cross_validate(cases, "Flu", method="tan").auc)
    assert "method: " in run("learn", cases, "--target", "Flu", "-o", changed).out
    assert "(strength 1.00" in run("learn", cases, "--bootstrap", 3, "-o", changed).out


def test_next_test_follows_roles_and_costs(local, tmp_path):
    net = local.register("flu", FLU).network().annotate("Flu", role="fault", faults="yes")
    net.annotate("Swab", role="observation", cost=50).annotate("Aches", role="observation")
    (path := tmp_path / "m.xdsl").write_bytes(local.register("m", net).export("xdsl"))
    found = run("next-test", path, "--json").json
    assert [(test["variable"], test["cost"]) for test in found["tests"]] == [
        ("Aches", 1),
        ("Swab", 50),
    ]
    assert [(fault["variable"], fault["state"]) for fault in found["faults"]] == [("Flu", "yes")]
    assert (
        run("next-test", path, "--cost", "Swab=0", "--json").json["tests"][0]["variable"] == "Swab"
    )
    assert "fault if yes" in run("describe", path).out
    assert "marks no fault" in run("next-test", FLU).err


def test_everything_shows_itself_with_names_as_text(local):
    data = {MARKUP: [MARKUP, "b"] * 20, "X": ["u", "v", "u", MARKUP] * 10}
    fit = local.learn_classifier("m", data, MARKUP)
    model, net = fit.model, fit.model.network().annotate(MARKUP, title=MARKUP, comment=MARKUP)
    drawn = [fit, net, local.learn_structure("n", data, bootstrap=2), model.evaluate(MARKUP, data)]
    drawn += [model.sensitivity(MARKUP, "b", {"X": "v"}), local.cross_validate(data, MARKUP)]
    listed = [model.table(MARKUP), local.diff(model, local.register("m", net))]
    listed += [model.value_of_information(MARKUP), model.explain_evidence(MARKUP, {"X": "u"})]
    for result in (*drawn, *listed):
        page = ElementTree.fromstring(result._repr_html_())
        assert MARKUP in "".join(page.itertext())
        assert (page.find(".//{*}svg") is not None) == any(result is each for each in drawn)
    assert "outcome" in listed[2]._repr_html_()
    assert "at odds" in listed[3]._repr_html_()


@pytest.mark.slow
def test_the_asyncio_client(shared_server, cases):
    async def review():
        async with beliefd.AsyncClient(shared_server.address) as client:
            model = (await client.learn_classifier("review", cases, "Flu", method="naive")).model
            [first] = await model.sensitivity("Flu", "yes", top=1)
            net = (await model.network()).set_probability("Flu", "yes", {}, 0.5)
            found = await client.diff(
                model, await client.register("review", net), cases, targets="Flu"
            )
            assert (first.variable, list(found.changed_tables)) == ("Flu", ["Flu"])
            assert (await model.table("Flu")).states == ("no", "yes")
            assert (await model.evaluate("Flu", cases)).rows == 400
            assert (await client.cross_validate(cases, "Flu", method="naive")).rows == 400

    asyncio.run(review())
