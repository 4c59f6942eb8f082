"""The side panel's answers in a browser, held against the client's."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from beliefd.display.picture import draw
from beliefd.text.formatting import percentage
from tests.explorer.models import HOSTILE, lamp

pytestmark = pytest.mark.slow

CASE = {"Fever": "high", "Sneezing": "yes"}
LINK = "model=flu&see.Fever=high&see.Sneezing=yes"


def words(text):
    return " ".join(text.split())


def test_what_is_said_of_a_variable(explorer, client):
    flu = client.model("flu")
    explorer.open(LINK)
    explorer.click("Flu")

    def odds(case):
        states = flu.posterior("Flu", case)["Flu"]
        return states["yes"] / states["no"]

    gain, loss = odds(CASE) / odds({"Sneezing": "yes"}), odds({"Fever": "high"}) / odds(CASE)
    reasons = words(explorer.unfold("For and against"))
    assert f"For Flu = yes Fever = high odds × {gain:.3g}" in reasons
    assert f"Against Flu = yes Sneezing = yes odds ÷ {loss:.3g}" in reasons

    best = flu.value_of_information("Flu", CASE)[0]
    after = percentage(flu.posterior("Flu", CASE | {"Swab": "negative"})["Flu"]["yes"])
    tests = words(explorer.unfold("Best next test"))
    assert tests.startswith(f"Best next test Swab {best.bits:.2g} bits")
    assert f"negative → {after}" in tests

    assert "winter no 0.15 0.85 summer yes 0.005 0.995" in words(explorer.unfold("Table"))

    steepest = flu.sensitivity("Flu", "yes", CASE, top=1)[0]
    explorer.unfold("Numbers that matter most")
    explorer.page.get_by_role("slider").first.fill("0.5")
    assert explorer.text("output") == f"0.5 gives {percentage(steepest.at(0.5))}"


def test_why_two_variables_are_dependent(explorer):
    explorer.open("model=burglary&variable=Burglary")
    explorer.unfold("Does it depend on")
    explorer.page.get_by_role("combobox", name="Another variable").fill("earth")
    explorer.press("Enter")
    assert "No. In this case, learning Earthquake tells nothing" in explorer.text("#answers")
    explorer.click_state("LeftCalls", "yes")
    assert "Burglary → Alarm ← Earthquake Alarm is a common effect" in explorer.text("#answers")
    assert explorer.page.locator("[data-stroke=highlighted]").count() == 2


def test_the_most_probable_explanation(explorer, client):
    explorer.open(f"{LINK}&tab=explanation")
    rows = [row.split("\t") for row in explorer.page.locator("tbody tr").all_inner_texts()]
    expected = client.model("flu").mpe(CASE)
    assert {name: state for name, state, *_ in rows} | CASE == dict(expected.assignment)
    assert percentage(math.exp(expected.log_joint - expected.log_evidence)) in explorer.text(
        "aside"
    )


def test_a_diagrams_best_decision(explorer):
    explorer.open("model=umbrella")
    assert "best strategy: 86.1" in explorer.text("#answers")  # 18.9 + 11.2 if grey, 56 if blue
    assert "grey take blue leave" in explorer.text("#answers")
    explorer.click_state("Sky", "blue")
    assert "Best: leave" in explorer.text("#answers")


def test_the_picture_is_saved_as_draw_would_write_it(explorer, client):
    explorer.open(LINK)
    explorer.click("Share")
    with explorer.page.expect_download() as download:
        explorer.click("Save as SVG")
    assert Path(download.value.path()).read_text("utf-8") == draw(client.model("flu"), CASE).svg


def test_names_are_text_in_the_page_the_link_and_the_code(explorer, site):
    explorer.open("model=hostile")
    explorer.page.locator("[data-variable]").last.locator("[data-index='0']").click()
    explorer.click("<b>title</b>", within="#picture")
    explorer.page.reload()
    explorer.settle()
    assert explorer.probability("__proto__", "a") == pytest.approx(0.75)
    assert f"{HOSTILE} = {HOSTILE}" in explorer.text("#findings")
    assert "<script>x</script>" in explorer.text("#answers")
    assert explorer.page.locator("main img, main script").count() == 0

    explorer.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    explorer.click("Share")

    def output_of(kind, *program):
        explorer.click(f"Copy {kind}")
        code = explorer.page.evaluate("() => navigator.clipboard.readText()")
        environment = os.environ | {"BELIEFD_ADDRESS": site.address, "no_proxy": "*"}
        return subprocess.check_output([*program, "-c", code], text=True, env=environment)

    assert "0.75" in output_of("Python", sys.executable)
    [marginal] = json.loads(output_of("curl", "sh"))["marginals"]
    assert marginal["probabilities"] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("fragment", "section", "advice"),
    [
        ("model=umbrella&variable=Rain&other=Sky", "Does it depend on", "depends on the policy"),
        ("model=umbrella&variable=Umbrella", "For and against", "See the Decision tab"),
        ("model=umbrella&variable=Rain", "Numbers that matter", "a model with decisions"),
        ("model=mixed&variable=Flu", "Best next test", "a model with continuous variables"),
        ("model=moving_robot&variable=X&other=B", "Does it depend on", "beliefd track"),
    ],
)
def test_a_section_without_an_answer_says_why_and_spares_the_picture(
    explorer, fragment, section, advice
):
    explorer.open(fragment)
    assert advice in explorer.unfold(section)
    assert explorer.page.locator(".problem:visible").count() == 0


def test_a_diagram_is_explained_under_its_best_policy(explorer):
    explorer.open("model=umbrella&see.Sky=grey")
    explorer.click("Explanation")
    assert "Rain yes no Umbrella take leave" in explorer.text("#answers")


def test_a_dynamic_network_invites_no_click_on_a_state(explorer):
    explorer.open("model=moving_robot")
    assert "Observe" not in explorer.text("#workspace")
    explorer.click("Explanation")
    assert "beliefd track" in explorer.text("#answers")


def test_an_edge_that_the_data_could_not_direct_is_given_no_direction(explorer):
    explorer.open("model=undirected&variable=A&other=C")
    assert explorer.text("#answers dl") == "Cause or effect B"
    assert "A — B — C B links them" in explorer.text("#answers")


def test_of_two_states_the_affirmative_is_asked_about(explorer):
    explorer.open("model=undirected&variable=A&see.B=yes")  # its states are no, yes
    assert "For A = yes B = yes odds × 8" in words(explorer.unfold("For and against"))


def test_an_answer_below_the_fold_comes_into_sight(explorer):
    explorer.open(f"{LINK}&variable=Flu")
    explorer.unfold("Does it depend on")
    explorer.page.get_by_role("combobox", name="Another variable").fill("cold")
    explorer.press("Enter")
    path = explorer.page.locator(".path").bounding_box()
    assert 0 < path["y"] < explorer.page.viewport_size["height"] - path["height"]


def test_variables_of_one_title_are_told_apart(explorer, client):
    client.register("alike", lamp().annotate("Power", title="On").annotate("Lamp", title="On"))
    explorer.open("model=alike&tab=explanation")
    assert "On (Power) on On (Lamp) lit" in explorer.text("#answers")
