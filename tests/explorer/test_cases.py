"""Entering a case in a browser, and what the picture makes of it."""

import pytest
from pytest import approx

from tests.explorer import models

pytestmark = pytest.mark.slow


def test_a_click_moves_every_bar_and_the_back_button_takes_it_back(explorer, client):
    explorer.open()
    explorer.click("flu version", role="link")
    prior = explorer.probability("Flu", "yes")
    explorer.click_state("Fever", "high")
    for name, states in client.model("flu").posterior(None, {"Fever": "high"}).items():
        assert {state: explorer.probability(name, state) for state in states} == approx(states)
    assert explorer.fragment == "model=flu@1&see.Fever=high"
    track, mark = (
        float(explorer.row("Flu", "yes").locator(f"[data-part={part}]").get_attribute("width"))
        for part in ("track", "rise")
    )
    assert mark / track == approx(explorer.probability("Flu", "yes") - prior)
    assert explorer.row("Flu", "no").locator("[data-part=fall]").count() == 1
    assert "Flu = yes 6.0% → 68.7%" in explorer.text("#answers")

    explorer.page.go_back()
    explorer.settle()
    assert explorer.probability("Flu", "yes") == prior


def test_interventions_and_sets_of_states_survive_a_reload(explorer, client):
    explorer.open("model=flu")
    explorer.click_state("Fever", "high")
    explorer.click_state("Fever", "mild", modifiers=["Shift"])
    explorer.click("Intervene", role="radio")
    explorer.click_state("Flu", "yes")
    explorer.page.reload()
    explorer.settle()
    expected = client.model("flu").posterior(None, {"Fever": {"mild", "high"}}, do={"Flu": "yes"})
    assert explorer.probability("Season", "winter") == approx(expected["Season"]["winter"])
    assert explorer.text("#findings") == "Fever = high or mild × set Flu = yes ×"


def test_impossible_evidence_is_explained_and_undone(explorer):
    explorer.open("model=lamp&see.Power=off")
    explorer.click_state("Lamp", "lit")
    assert "Power = off and Lamp = lit never occur together" in explorer.text("#notice")
    assert not explorer.row("Lamp", "dark").get_by_text("100%", exact=True).is_visible()
    explorer.click("Undo", within="#notice")
    assert (explorer.text("#notice"), explorer.probability("Lamp", "dark")) == ("", 1)

    explorer.page.goto("about:blank")  # a link has no earlier case to go back to
    explorer.open("model=lamp&see.Power=off&see.Lamp=lit")
    explorer.click("Remove Power", within="#notice")
    assert explorer.probability("Power", "on") == 1


def test_measurements_are_typed(explorer, client):
    explorer.open("model=mixed")
    explorer.click("Temp")
    explorer.page.keyboard.type("38,2")
    explorer.press("Enter")
    assert "Temp=" not in explorer.fragment
    explorer.page.get_by_label("Measurement").fill("38.6")
    explorer.press("Enter")
    expected = client.model("mixed").posterior("Flu", {"Temp": 38.6})["Flu"]["yes"]
    assert explorer.probability("Flu", "yes") == approx(expected)

    explorer.click("Age")
    explorer.page.get_by_label("Measurement").fill("64")
    explorer.press("Enter")
    assert explorer.probability("Age", "old") == 1
    explorer.click("Explanation")
    assert "Without evidence Flu yes no" in explorer.text("#answers")


@pytest.mark.parametrize(
    ("fragment", "words"),
    [
        ("model=nothing", "The server has no such model"),
        ("model=flu&see.Fever=warm", "has no state 'warm'"),
        ("model=mixed&see-number.Temp=warm", "This case has no answer"),
    ],
)
def test_a_wrong_link_says_what_is_wrong(explorer, fragment, words):
    explorer.open(fragment)
    assert words in explorer.text("body")


def test_a_large_network_is_seen_by_neighbourhoods(explorer):
    explorer.open("model=chain")
    explorer.click_state("V1", "b")
    explorer.press("/", *"v999", "Enter")
    assert "3 of 1,000 variables" in explorer.text("#remark")
    assert explorer.probability("V999", "b") == 1


def test_an_authors_layout_can_be_changed_for_layers(explorer, client):
    upside_down = models.lamp().annotate("Power", position=(0, 90))
    client.register("placed", upside_down.annotate("Lamp", position=(0, 0)))

    def is_power_on_top():
        power, lamp = explorer.row("Power", "on"), explorer.row("Lamp", "lit")
        return power.bounding_box()["y"] < lamp.bounding_box()["y"]

    explorer.open("model=placed")
    assert not is_power_on_top()
    explorer.click("Arrange in layers")
    assert is_power_on_top()


def test_the_keyboard_is_enough_in_a_narrow_dark_window(explorer):
    explorer.page.set_viewport_size({"width": 360, "height": 700})
    explorer.page.emulate_media(color_scheme="dark")
    explorer.open("model=lamp")
    explorer.press("/", *"pow", "Enter", *["ArrowDown"] * 5, "Enter")
    assert explorer.text("#findings") == "Lamp = dark ×"
    explorer.press("ArrowUp", "Space")
    assert explorer.text("#findings") == "Lamp = lit ×"
    explorer.press("Control+z")
    assert explorer.text("#findings") == "Lamp = dark ×"
    assert explorer.page.evaluate("() => document.documentElement.scrollWidth") == 360
    card = explorer.page.locator("[data-part=body]").first
    assert card.evaluate("(it) => getComputedStyle(it).fill") == "rgb(26, 32, 41)"


def test_dragging_pans_and_observes_nothing(explorer):
    explorer.open("model=flu")
    row, mouse = explorer.row("Flu", "yes"), explorer.page.mouse
    before = row.bounding_box()
    mouse.move(before["x"] + 9, before["y"] + 9)
    mouse.down()
    mouse.move(before["x"] + 109, before["y"] + 9, steps=4)
    mouse.up()
    explorer.press("+")
    assert row.bounding_box()["width"] == approx(1.3 * before["width"], rel=0.02)
    explorer.press("-")
    assert row.bounding_box()["x"] == approx(before["x"] + 100, abs=2)
    assert explorer.fragment == "model=flu@1"


def test_an_effect_that_the_data_left_open_is_explained_once_and_taken_back(explorer):
    explorer.open("model=undirected&see.C=yes&do.B=yes&variable=A")
    assert "cannot tell what acting would do" in explorer.text("#notice")
    assert explorer.text("body").count("could not direct the edge") == 1
    explorer.click("Remove B", within="#notice")
    assert explorer.probability("A", "yes") == approx(0.66 / 0.83)


def test_a_narrow_window_opens_on_the_chosen_variable_and_has_room_to_search(explorer, client):
    client.register("a-model-with-a-long-name", models.star(40))
    explorer.page.set_viewport_size({"width": 360, "height": 700})
    explorer.open("model=a-model-with-a-long-name&variable=Ray7")
    row = explorer.row("Ray7", "a").bounding_box()
    assert row["height"] > 12
    assert 0 < row["x"] < 360 - row["width"]
    assert explorer.page.locator("#search input").bounding_box()["width"] > 300
    assert explorer.page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_link_may_spell_a_finding_as_loosely_as_a_query(explorer):
    explorer.open("model=flu&see.fever=HIGH")
    assert explorer.fragment == "model=flu@1&see.Fever=high"
    explorer.click_state("Fever", "mild")
    assert explorer.text("#findings") == "Fever = mild ×"
