from xml.etree import ElementTree

import pytest

import beliefd
from beliefd.drawing import svg as drawing

NAME, STATE = "<b>&", "<img src=x>"


@pytest.fixture
def model(local):
    network = beliefd.Network()
    network.add(NAME, [STATE, "other"], table=[0.75, 0.25])
    network.add("Y", ["no", "yes"], parents=[NAME], table=[[0.5, 0.5], [0.5, 0.5]])
    return local.register("odd", network)


def shown(value):
    return list(ElementTree.fromstring(value._repr_html_()).itertext())


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda model: model, {NAME, STATE, "75.0%"}),
        (lambda model: model.posterior(), {NAME, STATE, "0.750000"}),
        (lambda model: model.mpe(), {NAME, STATE, "0.375"}),
        (lambda model: model.joint([NAME, "Y"]), {NAME, STATE, "0.125"}),
        (lambda model: model.describe(), {NAME, f"{STATE}, other"}),
        (lambda model: model.independence(NAME, "Y"), {f"odd@1: open path {NAME} - Y"}),
        (lambda model: model.posterior_batch(NAME, {"Y": ["no"]}), {f"{NAME}={STATE}", "0.75"}),
        (lambda model: model.mpe_batch({"Y": ["no"]}), {NAME, STATE}),
    ],
)
def test_results_show_their_values_and_names_as_text(model, ask, expected):
    assert expected <= set(shown(ask(model)))


def test_a_long_table_is_cut_short(model):
    texts = shown(model.posterior_batch(NAME, {"Y": ["no"] * 5_000}))
    assert len(texts) < 100
    assert texts[-1] == "odd@1: 5,000 rows, 3 columns"


def test_without_the_layout_library_a_model_is_a_table(model, monkeypatch):
    monkeypatch.setattr(drawing, "find_spec", lambda name: None)
    assert shown(model)[:3] == ["variable", "states", "parents"]


def test_a_missing_model_says_so(local):
    assert "absent" in shown(local.model("absent"))[0]


def test_an_asyncio_handle_makes_no_call():
    assert beliefd.AsyncClient().model("any")._repr_html_() is None
